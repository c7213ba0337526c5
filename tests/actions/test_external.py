import pytest

from console.actions.external import post_results
from console.model.errors import Refused
from tests.support.runs import define, probe, recorded, run
from tests.support.stores import PIPELINE

SCAN = {"name": "scan", "external": True, "max_age_hours": 24}
LIMITS = {"pass": {"at_least": 95}, "warn": {"at_least": 90}}


def post(context, **keys):
    return post_results(context, PIPELINE, {"qpi": "scan", **keys})[0]


def test_the_outcome_is_the_worst_of_all_that_was_posted(sqlite_context):
    define(sqlite_context, SCAN)
    for keys, outcome in [
        ({"outcome": "PASS"}, "pass"),
        ({"score": 99}, "info"),
        ({"score": 94.99, **LIMITS}, "warning"),
        ({"outcome": "pass", "score": 3, **LIMITS}, "fail"),
        ({"outcome": "pass", "rules": [{"name": "a", "outcome": "pass"}, {"name": "b", "score": 1, **LIMITS}]}, "fail"),
        ({"outcome": "pass", "error": "the scan crashed"}, "error"),
    ]:
        assert post(sqlite_context, **keys).outcome == outcome, keys


def test_one_wrong_result_lands_none(sqlite_context):
    define(sqlite_context, SCAN, probe("ours"))
    for wrong, says in [
        ({"qpi": "ours", "outcome": "pass"}, "Only external"),
        ({"qpi": "scan"}, "needs an outcome"),
        ({"qpi": "scan", "scoer": 1}, "Did you mean score"),
        ({"qpi": "scan", "score": float("nan")}, "score"),
        ({"qpi": "scan", "score": 1, "run_time": "2999-01-01"}, "future"),
        ("pass", "must be an object"),
    ]:
        with pytest.raises(Refused, match=says):
            post_results(sqlite_context, PIPELINE, [{"qpi": "scan", "outcome": "pass"}, wrong])
    assert recorded(sqlite_context) == ()


def test_a_repeated_post_counts_once_and_a_correction_is_newer(context):
    define(context, SCAN)
    for outcome in ("pass", "pass", "fail"):
        post(context, outcome=outcome, run_time="2026-03-01T06:00:00Z", rules=[{"name": "nul\u2400", "value": 1}])
    assert [result.outcome for result in recorded(context)] == ["pass", "fail"]


def test_a_gate_takes_the_posted_result_only_while_it_is_fresh(sqlite_context):
    define(sqlite_context, SCAN)
    assert run(sqlite_context, "scan").outcome == "error"
    post(sqlite_context, outcome="pass")
    assert run(sqlite_context, "scan").outcome == "pass"
    sqlite_context.clock.advance(hours=25)
    assert run(sqlite_context, "scan").outcome == "error"
    assert len(recorded(sqlite_context)) == 1


def test_a_gate_does_not_pass_on_a_result_that_was_judged_by_earlier_limits(sqlite_context):
    define(sqlite_context, {**SCAN, "pass": {"at_least": 90}})
    post(sqlite_context, score=93)
    define(sqlite_context, {**SCAN, "pass": {"at_least": 90}, "description": "the same check"})
    assert run(sqlite_context, "scan").outcome == "pass"
    define(sqlite_context, {**SCAN, **LIMITS})
    assert "before the check was changed" in run(sqlite_context, "scan").error
