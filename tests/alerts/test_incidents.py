from datetime import timedelta

import pytest

from console.actions import definitions
from console.actions import incidents as actions
from console.model.errors import Conflict, NotFound, Refused
from console.views.audit import audit_list
from console.views.incidents import incident_list, timeline, unresolved
from tests.support.alerts import events, external, incident, post, raised, told, wait
from tests.support.runs import SWITCHED, define, load, probe, run, switch
from tests.support.stores import ADMIN


@pytest.fixture
def console(sqlite_context):
    define(sqlite_context, external())
    return sqlite_context


def steps(context):
    return [entry.step for entry in timeline(context, ADMIN, incident(context).id)]


def failing(*names, **segment):
    return [{"name": name, "outcome": "fail", "segment": segment or None} for name in names]


def test_the_first_fail_opens_one_later_ones_join_it_and_a_pass_resolves_it(context):
    define(context, probe("q", SWITCHED, owner="ops"))
    seen = []
    for test in (1, 0, 0, 2, 1, 1):
        switch(context, test)
        context.clock.advance(hours=1)
        run(context, "q")
        seen.append([(each.status, each.failed_runs) for each in incident_list(context, ADMIN)])
    assert seen == [[], [("open", 1)], [("open", 2)], [("open", 3)], [("resolved", 3)], [("resolved", 3)]]
    assert told(context) == [("opened", "ops"), ("resolved", "ops")]


@pytest.mark.parametrize(
    ("outcomes", "status", "cause", "expected"),
    [
        ("error", "open", "error", "opened"),
        ("fail warning", "resolved", "fail", "opened resolved"),
        ("fail info", "open", "fail", "opened"),
        ("fail error fail", "open", "fail", "opened"),
        ("error info", "open", "error", "opened"),
        ("error pass", "resolved", "error", "opened resolved"),
        ("error fail", "open", "fail", "opened reminder"),
        ("fail pass fail", "open", "fail", "opened resolved opened"),
    ],
)
def test_only_a_pass_or_a_warning_resolves(console, outcomes, status, cause, expected):
    post(console, *outcomes.split())
    assert (incident(console).status, incident(console).cause, events(console)) == (status, cause, expected.split())


def test_an_error_leaves_a_data_incident_its_words(console):
    post(console, "fail", message="12 orders lack a customer")
    post(console, "error", message="the warehouse is down")
    assert incident(console).summary == "12 orders lack a customer"


def test_a_further_rule_or_segment_is_news_even_once_acknowledged(console):
    post(console, "fail", rules=failing("ids", region="EU"))
    actions.acknowledge(console, ADMIN, incident(console).id)
    post(console, "fail", rules=failing("ids", region="EU"))
    assert (incident(console).status, events(console)) == ("acknowledged", ["opened"])

    post(console, "fail", rules=failing("ids", region="EU") + failing("ids", region="US"))
    post(console, "fail", rules=failing("mail"))
    post(console, "fail", rules=failing("ids", region="EU"))
    _, segment, rule = (" ".join(alert.payload["details"]) for alert in raised(console))
    assert "US" in segment and "EU" not in segment and "mail" in rule
    assert (incident(console).status, steps(console)) == ("open", ["opened", "acknowledged", "worsened", "worsened"])


def test_ad_hoc_and_backdated_runs_touch_no_incident(sqlite_context):
    context = sqlite_context
    load(context, "CREATE TABLE t (id INTEGER, mail TEXT); INSERT INTO t VALUES (1, 'a'), (2, NULL)")
    define(context, {"name": "q", "table": "t", "owner": "ops", "rules": [{"kind": "not_null", "column": "mail"}]})
    assert run(context, "q", skip_scoring=True).outcome == "fail"
    assert incident_list(context, ADMIN) == []
    run(context, "q")
    load(context, "DELETE FROM t WHERE id = 2")
    assert run(context, "q", skip_scoring=True).outcome == "pass"
    assert run(context, "q", at=context.clock() - timedelta(days=1)).outcome == "pass"
    assert (incident(context).status, events(context)) == ("open", ["opened"])


def test_a_qpi_whose_flow_stopped_firing_opens_one_until_it_runs_again(context):
    define(context, probe("q", owner="ops", consumers=["ml"], depends_on=["load"], max_age_hours=26))
    run(context, "q")
    wait(context, hours=25)
    assert incident_list(context, ADMIN) == []
    wait(context, hours=2)
    wait(context, hours=2)
    [stale] = incident_list(context, ADMIN)
    assert (stale.cause, stale.summary) == ("stale", "No result since 2026-03-02 12:00 UTC. It waits for load.")
    run(context, "q")
    assert told(context) == [("opened", "ops"), ("resolved", "ops")]


def test_a_stale_incident_that_an_admin_resolved_stays_resolved(sqlite_context):
    define(sqlite_context, {**external(), "max_age_hours": 1})
    wait(sqlite_context, hours=2)
    actions.resolve(sqlite_context, ADMIN, incident(sqlite_context).id)
    wait(sqlite_context, hours=2)
    assert events(sqlite_context) == ["opened", "resolved"]


def test_a_paused_qpi_is_not_stale(sqlite_context):
    define(sqlite_context, probe("q", max_age_hours=2, schedule={"frequency": "daily", "paused_until": "2026-03-09"}))
    run(sqlite_context, "q")
    wait(sqlite_context, days=3)
    assert incident_list(sqlite_context, ADMIN) == []


def test_a_flapping_qpi_is_told_of_once_and_again_when_it_has_settled(console):
    post(console, *["fail", "pass"] * 8)
    assert events(console) == ["opened", "resolved", "opened", "resolved", "opened"]
    assert (incident(console).flapping, incident(console).status, incident(console).failed_runs) == (
        True,
        "resolved",
        6,
    )
    post(console, "pass", "pass", "pass")
    assert events(console)[5:] == ["resolved"]


def test_a_recovery_that_was_held_back_is_told_even_if_no_run_follows(console):
    post(console, *["fail", "pass"] * 3)
    wait(console, minutes=30)
    assert events(console)[-1] == "opened"
    wait(console, hours=1)
    wait(console, hours=1)
    assert events(console) == ["opened", "resolved"] * 3


def test_a_snooze_holds_reminders_back_and_ends_with_one(sqlite_context):
    context = sqlite_context
    define(context, external(renotify="every_time"))
    post(context, "fail")
    actions.snooze(context, ADMIN, incident(context).id, timedelta(hours=4))
    post(context, "fail", rules=failing("mail"))
    wait(context, hours=3)
    assert events(context) == ["opened"]
    wait(context, hours=1)
    assert "mail" in " ".join(raised(context)[1].payload["details"])

    actions.snooze(context, ADMIN, incident(context).id, timedelta(hours=4))
    post(context, "pass")
    wait(context, hours=5)
    assert events(context) == ["opened", "reminder", "resolved"]


def test_what_admins_do_is_on_the_timeline_and_in_the_audit_log(context):
    define(context, external())
    post(context, "fail")
    number = incident(context).id
    actions.acknowledge(context, ADMIN, number)
    actions.comment(context, ADMIN, number, " The loader is being mended. ")
    actions.snooze(context, ADMIN, number, timedelta(days=1))
    actions.end_snooze(context, ADMIN, number)
    actions.resolve(context, ADMIN, number, "Reloaded.")
    assert steps(context) == ["opened", "acknowledged", "commented", "snoozed", "woken", "resolved"]
    entries = [entry for entry in audit_list(context, ADMIN).entries[::-1] if entry.subject == f"incident {number}"]
    assert [entry.action for entry in entries] == ["acknowledge", "comment", "snooze", "end snooze", "resolve"]
    assert (entries[1].actor, entries[1].qpi, entries[1].after["comment"]) == (
        "ada",
        "q",
        "The loader is being mended.",
    )
    assert raised(context)[-1].payload["details"] == ["Resolved by ada. Reloaded."]

    post(context, "fail")
    assert [each.status for each in incident_list(context, ADMIN)] == ["open", "resolved"]


def test_a_step_that_makes_no_sense_is_refused(console):
    post(console, "fail", "pass", "fail")
    current, over = (each.id for each in incident_list(console, ADMIN))
    actions.acknowledge(console, ADMIN, current)
    for error, action, *arguments in [
        (Conflict, actions.acknowledge, current),
        (Conflict, actions.end_snooze, current),
        (Conflict, actions.resolve, over),
        (Conflict, actions.snooze, over, timedelta(hours=1)),
        (Refused, actions.snooze, current, timedelta(days=91)),
        (Refused, actions.comment, current, " "),
        (Refused, actions.comment, current, "x" * 2_001),
        (NotFound, actions.resolve, 10**30),
    ]:
        with pytest.raises(error):
            action(console, ADMIN, *arguments)
    assert steps(console) == ["opened", "acknowledged"]


@pytest.mark.parametrize("leave", [definitions.retire, definitions.delete])
def test_no_page_stays_open_for_a_qpi_that_is_gone(context, leave):
    define(context, probe("q", SWITCHED, owner="ops"))
    switch(context, 0)
    run(context, "q")
    leave(context, ADMIN, "q")
    assert (unresolved(context, ADMIN), events(context)) == ([], ["opened", "resolved"])


def test_what_nobody_has_taken_on_comes_first_and_then_the_most_severe(sqlite_context):
    severities = {"snoozed": "critical", "taken": "critical", "minor": "low", "major": "high"}
    define(sqlite_context, *(external(name, severity=severity) for name, severity in severities.items()))
    for name in severities:
        post(sqlite_context, "fail", name=name)
    numbers = {each.qpi: each.id for each in incident_list(sqlite_context, ADMIN)}
    actions.snooze(sqlite_context, ADMIN, numbers["snoozed"], timedelta(hours=1))
    actions.acknowledge(sqlite_context, ADMIN, numbers["taken"])
    assert [each.qpi for each in unresolved(sqlite_context, ADMIN)] == ["major", "minor", "taken", "snoozed"]


def test_any_text_can_be_said_of_an_incident(context):
    define(context, external())
    post(context, "fail", rules=[{"name": "r", "outcome": "fail", "message": "a\0b"}])
    actions.resolve(context, ADMIN, incident(context).id, "nul \0, half a pair \ud83d")
    assert [entry.text for entry in timeline(context, ADMIN, incident(context).id)] == [
        "r: a\ufffdb",
        "nul \ufffd, half a pair ?",
    ]
    assert events(context) == ["opened", "resolved"]
