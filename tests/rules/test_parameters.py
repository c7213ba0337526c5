"""What a rule refuses to be, what it is called, and what it says."""

import pytest

from console.rules.registry import parse_rule
from tests.support.checks import verdict_of
from tests.support.engines import execute

V = {"column": "v"}


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ({"kind": "not_nul", **V}, "Did you mean not_null"),
        ({"kind": "not_null", **V, "nulls": "fail"}, "takes no nulls"),
        ({"kind": "not_null", **V, "pass": {"at_least": 101}}, "is never at least 101"),
        ({"kind": "not_null", **V, "pass": {"at_least": 90}, "warn": {"at_least": 95}}, "stricter"),
        ({"kind": "unique", **V, "columns": ["w"]}, "not both"),
        ({"kind": "accepted_values", **V, "values": []}, "at least 1"),
        ({"kind": "range", **V}, "checks nothing"),
        ({"kind": "range", **V, "min": 2, "max": 1}, "swap them"),
        ({"kind": "range", **V, "min": "2026-07-02", "max": "2026-07-01"}, "swap them"),
        ({"kind": "range", **V, "min": "2026-07-01 12:00", "max": "2026-07-01T11:00"}, "swap them"),
        ({"kind": "range", **V, "min": 1, "max": "today"}, "both be numbers"),
        ({"kind": "range", **V, "max": "yesterday"}, "not a number, an ISO date"),
        ({"kind": "length", **V, "min": 0}, "checks nothing"),
        ({"kind": "pattern", **V, "regex": "(?=a)"}, "RE2"),
        ({"kind": "precision", **V, "digits": 2, "scale": 3}, "scale is more than digits"),
        ({"kind": "references", **V, "to": {"table": "t", "columns": ["a", "b"]}}, "same number of columns"),
        ({"kind": "expression"}, "give either sql"),
        ({"kind": "metric", **V}, "give a function"),
        ({"kind": "metric", **V, "function": "percentile"}, "go together"),
        ({"kind": "freshness", **V, "due": "25:00"}, "not a time of day"),
    ],
)
def test_rule_that_makes_no_sense_is_refused(rule, reason):
    with pytest.raises(ValueError, match=reason):
        parse_rule(rule)


@pytest.mark.parametrize(
    ("low", "high"),
    [("2026-07-01 12:00", "2026-07-01"), ("2026-07-02T01:00+02:00", "2026-07-01T23:30Z"), ("2999-01-01", "now")],
)
def test_times_that_only_look_reversed_are_taken(low, high):
    assert parse_rule({"kind": "range", **V, "min": low, "max": high}).min == low


def test_limits_are_no_part_of_what_a_rule_measures():
    plain = parse_rule({"kind": "range", **V, "min": 0})
    judged = parse_rule({"kind": "range", **V, "min": 0, "pass": {"at_least": 9}, "weight": 2, "name": "x"})
    assert plain.what_it_measures == judged.what_it_measures
    assert plain.what_it_measures != parse_rule({"kind": "range", **V, "min": 1}).what_it_measures


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"kind": "not_null", **V}, "1 of 100,000 rows (0.001%) has no v; none may."),
        (
            {"kind": "range", **V, "max": 1, "nulls": "fail", "pass": {"at_least": 99}},
            "99,999 of 100,000 rows (99.999%) have v above 1, or NULL; at most 1% may.",
        ),
        ({"kind": "row_count", "pass": {"at_most": 5}}, "The row count is 100,000; it must be at most 5."),
        ({"kind": "not_null", "column": "labl"}, "t has no column labl. Did you mean label?"),
        (
            {"kind": "range", "column": "label", "min": 0},
            "'0' does not fit label, which is VARCHAR. Change the value, or cast the column in a query.",
        ),
    ],
)
def test_message_needs_no_look_up(duckdb_url, rule, message):
    execute(duckdb_url, "CREATE VIEW t AS SELECT NULLIF(range, 0) AS v, 'x' AS label FROM range(100000)")
    assert verdict_of(duckdb_url, table="t", rules=[rule], sampling=False).rules[0].message == message
