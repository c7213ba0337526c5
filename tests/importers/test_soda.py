import pytest

from console.importers.soda.sections import import_soda
from console.model.errors import Invalid
from tests.support.imports import SHOP, load_shop, notes, results, unlike_their_names


@pytest.mark.parametrize(
    ("engine", "unlike"),
    [
        ("duckdb", []),
        ("postgres", []),
        ("sqlite", ["pass_percentile_is_a_value"]),  # it has no PERCENTILE_DISC, so that is an Error
    ],
)
def test_the_shop_gets_the_outcomes_that_soda_gave_it(engine_url, unlike):
    imported = import_soda(SHOP / "soda.yml")
    rules = results(imported, load_shop(engine_url))
    assert len(rules) == (SHOP / "soda.yml").read_text().count("name: ")
    assert list(unlike_their_names(rules)) == unlike
    assert "Left out" not in notes(imported)


@pytest.mark.parametrize(
    ("check", "reason"),
    [
        ("anomaly detection for row_count", "history"),
        ("change for row_count < 50", "history"),
        ("row_count", "no threshold"),
        ("row_count > ${MINIMUM}", "variable"),
        ("row_count > 0: {filter: \"day = '{{ today }}'\"}", "Jinja"),
        ("row_count > many", "not a threshold"),
        ("avg(amount) != 5", "not one range"),
        ("missing_count(id) < 0", "no value could meet"),
        ("rowcount > 0", "not known"),
        ("missing_count(id) = 0: {missing regex: x}", "`missing regex` has no counterpart"),
        ("invalid_count(id) = 0", "does not say what is valid"),
        ("invalid_count(id) = 0: {valid regex: '(?!x)'}", "RE2"),
        ("invalid_count(id) = 0: {valid format: credit card number}", "no counterpart"),
        ("failed rows: {fail query: DELETE FROM orders RETURNING id}", "SQL is refused"),
        ("schema: {fail: {when forbidden column present: [ssn]}}", "when forbidden column present"),
        ("row_count same as orders in other_source", "not a check that is known"),
        ("group by: {query: SELECT 1}", "not a check that is known"),
    ],
)
def test_a_check_that_cannot_keep_its_meaning_is_named_and_the_others_go_on(saved, check, reason):
    imported = import_soda(saved(f"checks for orders:\n  - {check}\n  - duplicate_count(id) = 0\n"))
    assert imported.qpis[0].rule_names == ("unique_id",)
    assert imported.notes[0].line == 2
    assert reason in imported.notes[0].message


def test_a_folder_shares_its_filters_and_keeps_its_secrets(saved):
    saved("data_source dwh:\n  password: hunter2\n", "configuration.yml")
    saved("filter orders [eu]:\n  where: region = 'EU'\n", "filters.yaml")
    saved("for each dataset T:\n  datasets: [a, b, 'c%', exclude b]\n  checks: [row_count > 0]\n", "each.yml")
    path = saved("checks for orders [eu]:\n  - row_count > 0\nchecks for orders [us]:\n  - row_count > 1\n")
    imported = import_soda(path.parent, schema="dwh")
    assert {qpi.table: [rule.where for rule in qpi.rules] for qpi in imported.qpis} == {
        "dwh.orders": ["region = 'EU'"],
        "dwh.a": [None],
    }
    assert all(left_out in notes(imported) for left_out in ("orders [us]", "data_source dwh", "c%"))
    assert "hunter2" not in notes(imported)


def test_two_checks_of_one_name_are_both_kept(saved):
    imported = import_soda(saved("checks for t:\n  - row_count > 0: {name: Size}\n  - row_count < 9: {name: Size}"))
    assert imported.qpis[0].rule_names == ("Size", "Size_2")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("- row_count > 0", "line 1: Not SodaCL"),
        ("dataset: dwh/orders\nchecks: []", "line 1: This is a Soda data contract"),
        ("checks for t: row_count > 0", "line 1: `checks for t` must be a list"),
        ("checks for t:\n  - row_count:\n    warn: when < 1", "line 2: .*Indent"),
        ("checks for t:\n\t- row_count > 0", "line 2: .*Indent with spaces"),
    ],
)
def test_a_file_of_the_wrong_shape_is_refused_with_its_place(saved, content, message):
    with pytest.raises(Invalid, match=f"checks.yml.*{message}"):
        import_soda(saved(content))
