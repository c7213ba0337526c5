import csv
import io

from pyarrow import parquet

from console.views.exports import csv_bytes, export_signals
from tests.support.runs import define, load, run
from tests.support.stores import VIEWER


def read(content):
    return list(csv.DictReader(io.StringIO(content.decode(), newline="")))


def test_text_never_becomes_a_formula_and_numbers_stay_numbers():
    risky = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1", "\r=1"]
    safe = ["-5", "-1.5e3", "a=b", 'say "x";=1', -7]
    cells = [row["text"] for row in read(csv_bytes(["text"], ([each] for each in risky + safe)))]
    assert cells == [f"'{each}" for each in risky] + list(map(str, safe))


def test_quality_signals_has_a_row_for_each_rule_result(context):
    load(context, "CREATE TABLE t (x INT); INSERT INTO t VALUES (1), (NULL)")
    rules = [{"name": "=filled", "kind": "not_null", "column": "x", "pass": {"at_least": 99.5}}, {"kind": "row_count"}]
    define(context, {"name": "q", "table": "t", "rules": rules})
    run(context, "q")
    as_csv, as_parquet = io.BytesIO(), io.BytesIO()
    assert export_signals(context, VIEWER, as_csv, "csv") == export_signals(context, VIEWER, as_parquet, "parquet") == 2
    signals = {row["signal"]: row for row in parquet.read_table(as_parquet).to_pylist()}
    wanted = {"dataset": "t", "value": 50, "threshold": "at least 99.5", "status": "fail", "batch": None}
    assert signals["=filled"].items() >= {**wanted, "checked_at": context.clock(), "scored": True}.items()
    assert {(row["signal"], row["checked_at"]) for row in read(as_csv.getvalue())} == {
        ("'=filled", "2026-03-02T12:00:00Z"),
        ("row_count", "2026-03-02T12:00:00Z"),
    }
