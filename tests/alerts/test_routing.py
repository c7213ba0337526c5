import json

import pytest

from console.actions import incidents as actions
from console.views.alerts import channel_list, idle_checks
from tests.support.alerts import events, external, incident, post, raised, told, wait, with_channel
from tests.support.runs import BROKEN, FAILS, define, load, probe, run
from tests.support.stores import ADMIN

TEAMS = {"owner": "ops", "consumers": ["ml"]}
LATE = {"kind": "freshness", "column": "day", "pass": {"at_most": 1}}
SMALL = {"kind": "row_count", "pass": {"at_least": 10}}
NULLS = {"kind": "not_null", "column": "mail"}
GONE = {"kind": "not_null", "column": "gone"}


@pytest.fixture
def console(sqlite_context):
    rows = "('2026-01-01', NULL, 'Ms Private'), ('2026-01-01', 'a', 'b')"
    load(sqlite_context, f"CREATE TABLE t (day DATE, mail TEXT, who TEXT); INSERT INTO t VALUES {rows}")
    return sqlite_context


def rules(name, *given, **keys):
    return {"name": name, "table": "t", "rules": list(given), **TEAMS, **keys}


def test_consumers_hear_of_bad_data_but_not_of_late_or_small_loads_or_broken_checks(console):
    qpis = [
        (rules("late", LATE), "ops"),
        (rules("small", SMALL), "ops"),
        (rules("nulls", NULLS), "ops ml"),
        (rules("late and nulls", LATE, NULLS), "ops ml"),
        (rules("late for both", {**LATE, "notify": "both"}), "ops ml"),
        (rules("nulls for the owner", {**NULLS, "notify": "owner"}), "ops"),
        (rules("broken rule", {**GONE, "notify": "both"}), "ops"),
        (rules("small and broken", SMALL, GONE), "ops"),
        (rules("small and warned", SMALL, {**NULLS, "on_fail": "warn"}), "ops"),
        (
            rules("low score", {**NULLS, "pass": {"at_least": 1}}, strategy="weighted", **{"pass": {"at_least": 90}}),
            "ops ml",
        ),
        (rules("named twice", NULLS, alerts={"channels": ["OPS", "pager", "ml"]}), "ops pager ml"),
        (probe("failing probe", FAILS, **TEAMS), "ops ml"),
        (probe("broken probe", BROKEN, **TEAMS, alerts={"channels": ["pager"]}), "ops pager"),
    ]
    define(console, *(qpi for qpi, _ in qpis))
    for qpi, expected in qpis:
        run(console, qpi["name"])
        assert [each.channel for each in raised(console) if each.qpi == qpi["name"]] == expected.split(), qpi["name"]


def test_consumers_are_told_once_it_concerns_them_and_then_of_its_end(sqlite_context):
    define(sqlite_context, external(consumers=["ml"]))
    post(sqlite_context, "error", "fail", "pass")
    assert told(sqlite_context) == [
        *[("opened", "ops"), ("opened", "ml"), ("reminder", "ops")],
        *[("resolved", "ops"), ("resolved", "ml")],
    ]


@pytest.mark.parametrize(("renotify", "runs"), [("never", [1]), ("every_time", [1, 2, 3, 4, 5]), (2, [1, 3, 5])])
def test_reminders_come_as_often_as_asked_until_it_is_acknowledged(sqlite_context, renotify, runs):
    define(sqlite_context, external(renotify=renotify))
    post(sqlite_context, *["fail"] * 5)
    actions.acknowledge(sqlite_context, ADMIN, incident(sqlite_context).id)
    post(sqlite_context, *["fail"] * 3)
    assert [alert.payload["incident"]["failed_runs"] for alert in raised(sqlite_context)] == runs
    assert events(sqlite_context) == ["opened", *["reminder"] * (len(runs) - 1)]


@pytest.mark.parametrize(
    ("options", "outcomes", "expected"),
    [
        ({"warning_channels": ["mail"]}, "warning pass info", []),
        ({"on_warning": True}, "warning warning pass warning", [("warning", "ops")] * 2),
        ({"on_warning": True, "warning_channels": ["mail"]}, "warning", [("warning", "mail")]),
        ({"on_warning": True, "renotify": 2}, "warning warning warning warning", [("warning", "ops")] * 2),
        ({"on_success": True}, "pass info warning pass", [("success", "ops")] * 2),
        ({"on_success": True}, "fail pass", [("opened", "ops"), ("resolved", "ops")]),
        (
            {"on_warning": True, "warning_channels": ["mail"]},
            "fail warning",
            [("opened", "ops"), ("resolved", "ops"), ("warning", "mail")],
        ),
    ],
)
def test_notices_of_warnings_and_passes_are_optional(sqlite_context, options, outcomes, expected):
    define(sqlite_context, external(**options))
    post(sqlite_context, *outcomes.split())
    assert told(sqlite_context) == expected


def test_an_alert_holds_no_bad_rows(console):
    define(console, rules("q", NULLS, key=["who"]))
    assert run(console, "q").rules[0].failed_rows == 1
    assert "Private" not in json.dumps([alert.payload for alert in raised(console)])


@pytest.mark.parametrize(
    "error",
    [
        "Conversion Error: Could not convert string 'Ms O'Private' to INT32",
        'invalid input syntax for type integer: "Ms Private"',
        "CSV Error on Line: 2\nOriginal Line: Ms Private,1",
    ],
)
def test_an_alert_leaves_out_the_value_that_an_engine_s_error_quotes(sqlite_context, error):
    define(sqlite_context, external())
    post(sqlite_context, "error", error=error, message=error)
    [alert] = raised(sqlite_context)
    assert error[:15] in alert.payload["details"][0] and "Private" not in json.dumps(alert.payload)


def test_checks_that_do_not_earn_their_place_are_listed_with_the_reason(sqlite_context):
    context = with_channel(sqlite_context, webhook="http://127.0.0.1:1/never-called")
    retired = probe("retired", schedule={"frequency": "never"})
    define(
        context, *map(external, ("fine", "ignored", "attended")), external("untold", "nobody"), probe("orphan"), retired
    )
    post(context, "fail", name="ignored")
    post(context, "fail", name="attended")
    wait(context, days=15)
    actions.comment(context, ADMIN, incident(context).id, "On it.")
    assert [(check.qpi, check.reasons) for check in idle_checks(context, ADMIN)] == [
        ("ignored", ("In trouble for 15 days, unattended.",)),
        ("orphan", ("No owner.", "Nobody is told when it fails.")),
        ("untold", ("Nobody is told when it fails: no working channel nobody.",)),
    ]
    channels = [(each.name, each.service, each.waiting) for each in channel_list(context, ADMIN)]
    assert channels == [("ops", "Webhook", 2), ("nobody", None, 0)]
