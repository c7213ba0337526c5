import pickle
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest

from console import ChecksFailed, Outcome, QpiError, check
from tests.support.engines import make_table

YAML = "qpis:\n  - {name: emails, table: people, rules: [{kind: not_null, column: email}]}\n"
QPI = {"name": "emails", "table": "people", "rules": [{"kind": "not_null", "column": "email"}]}
PEOPLE = {"people": pd.DataFrame({"id": [1, 2, 3], "email": ["a@example.com", None, "c@example.com"]})}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "qpis").mkdir()
    (tmp_path / "qpis" / "emails.yaml").write_text(YAML)


def rule_on(frame, at=None, **rule):
    [result] = check({"name": "q", "table": "t", "rules": [rule]}, {"t": frame}, at=at).results
    assert result.error is None
    return result.rules[0]


@pytest.mark.parametrize(
    "definitions", [YAML, QPI, [QPI], {"qpis": [QPI]}, "qpis/emails.yaml", Path("qpis"), ["qpis/emails.yaml"]]
)
def test_definitions_come_as_files_text_or_dicts(definitions):
    [result] = check(definitions, PEOPLE).results
    assert (result.qpi, result.outcome) == ("emails", Outcome.FAIL)
    assert (result.rules[0].failed_rows, result.rules[0].total_rows) == (1, 3)


def test_a_warehouse_comes_as_a_path_or_from_the_settings_and_nothing_is_recorded(sqlite_url, tmp_path):
    make_table(sqlite_url, "people", {"email": "text"}, [("a",)])
    assert check(QPI, Path(sqlite_url)).outcome is Outcome.PASS
    assert check(QPI).outcome is Outcome.ERROR
    (tmp_path / "qpi.toml").write_text('[warehouses.default]\nurl = "warehouse.sqlite"\n')
    assert check(QPI).outcome is Outcome.PASS
    assert check(QPI, PEOPLE).outcome is Outcome.FAIL
    assert not (tmp_path / "qpi.db").exists()


@pytest.mark.parametrize(
    ("rule", "stops"),
    [
        ({"kind": "not_null", "column": "id"}, False),
        ({"kind": "not_null", "column": "email", "on_fail": "warn"}, False),
        ({"kind": "not_null", "column": "email"}, True),
        ({"kind": "not_null", "column": "gone"}, True),
    ],
)
def test_a_fail_or_an_error_makes_the_report_false_and_raises(rule, stops):
    report = check(QPI | {"rules": [rule]}, PEOPLE)
    assert bool(report) is not stops
    if stops:
        with pytest.raises(ChecksFailed, match=rule["column"]) as raised:
            report.raise_for_failure()
        assert pickle.loads(pickle.dumps(raised.value)).report == report
    else:
        report.raise_for_failure()


def test_a_report_reads_trouble_first_and_becomes_a_frame():
    probe = {"name": "any", "sql": "SELECT 1 AS test, 'Fine' AS message, COUNT(*) AS value FROM people;"}
    report = check([probe, QPI], PEOPLE)
    assert repr(report).splitlines() == [
        "Fail: emails",
        "  Fail: not_null_email: 1 of 3 rows (33.33%) has no email; none may.",
        "Pass: any: Fine",
    ]
    frame = report.to_frame()
    assert frame[["qpi", "outcome"]].values.tolist() == [["any", "pass"], ["emails", "fail"]]
    assert frame.failed_rows[1] == 1


@pytest.mark.parametrize(
    "values",
    [
        [1.5, float("nan")],
        pd.array([1, None], dtype="Int64"),
        pd.Categorical(["a", None]),
        pd.to_datetime(["2026-01-01", None], utc=True),
        [Decimal("1.5"), None],
        [date(2026, 1, 1), None],
        pd.array(["a", None], dtype="string[pyarrow]"),
        pd.Series(["a", float("nan")], dtype=object),
    ],
    ids=lambda values: str(pd.Series(values).dtype),
)
def test_what_pandas_calls_missing_is_null(values):
    assert rule_on(pd.DataFrame({"x": values}), kind="not_null", column="x").failed_rows == 1


def test_categories_are_text():
    frame = pd.DataFrame({"x": pd.Categorical(["a", "b", "b"])})
    assert rule_on(frame, kind="accepted_values", column="x", values=["a", "z"]).failed_rows == 2


def test_a_late_fraction_among_whole_numbers_is_not_rounded():
    frame = pd.DataFrame({"x": pd.Series([1] * 5000 + [1.4] + [1] * 5000, dtype=object)})
    assert rule_on(frame, kind="range", column="x", max=1).failed_rows == 1


def test_a_named_index_is_a_column_and_the_frame_is_left_alone():
    frame = pd.DataFrame({"id": [1, 1], "x": [1, 2]}).set_index("id")
    assert rule_on(frame, kind="unique", column="id").failed_rows == 1
    assert list(frame.columns) == ["x"]


def test_frames_see_each_other_under_any_name():
    rule = {"kind": "references", "column": "id", "to": {"table": "crm.all people"}}
    report = check(QPI | {"rules": [rule]}, PEOPLE | {"crm.all people": pd.DataFrame({"id": [1]})})
    assert report.results[0].rules[0].failed_rows == 2


def test_python_dates_serve_as_bounds_and_as_the_time():
    frame = pd.DataFrame({"at": pd.to_datetime(["2026-01-01 00:00", "2026-01-02 06:00"])})
    assert rule_on(frame, kind="range", column="at", max=date(2026, 1, 1)).failed_rows == 1
    for at in ("2026-01-02T08:00Z", datetime(2026, 1, 2, 8), pd.Timestamp(2026, 1, 2, 8, tz=UTC)):
        assert rule_on(frame, at, kind="freshness", column="at").value == 2


@pytest.mark.parametrize(
    ("definitions", "warehouse", "message"),
    [
        (YAML.replace("column", "colum"), PEOPLE, "line 2.*column"),
        ({"name": "q", "sql": "DELETE FROM people;"}, PEOPLE, "DELETE"),
        ("missing.yaml", PEOPLE, "missing.yaml"),
        ([], PEOPLE, "no QPI to run"),
        (QPI | {"schedule": {"frequency": "never"}}, PEOPLE, "no QPI to run"),
        (PEOPLE["people"], QPI, "definitions first"),
        (QPI, PEOPLE["people"], "DataFrames by table name"),
        (QPI, {"people": [1]}, "people is a list"),
        (QPI, PEOPLE | {"PEOPLE": pd.DataFrame({"email": ["a"]})}, "letter case"),
    ],
)
def test_wrong_input_is_refused_before_anything_runs(definitions, warehouse, message):
    with pytest.raises(QpiError, match=message):
        check(definitions, warehouse)


def test_the_package_imports_nothing_until_used_and_never_streamlit(sqlite_url):
    make_table(sqlite_url, "people", {"email": "text"}, [("a",)])
    script = f"""
import sys, console
assert not {{"pydantic", "sqlglot", "console.notebook"}} & set(sys.modules)
assert console.check({QPI!r}, {sqlite_url!r})
print({{"streamlit", "pandas", "sqlalchemy", "typer"}} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
