import base64
import re

import pytest

from console.actions.alerts import send_test
from console.alerts.delivery import deliver
from console.views.alerts import delivery_log
from tests.support.alerts import external, post, with_channel
from tests.support.receivers import receiving
from tests.support.runs import define
from tests.support.stores import ADMIN


class Table:
    """The Table API's look-up, insert and update, with the standard rule that resolving needs a code and notes."""

    def __init__(self):
        self.records, self.ignores_conditions, self.loses_answers = [], False, False

    def __call__(self, call):
        if call.headers["Authorization"] != f"Basic {base64.b64encode(b'qpi:pass word').decode()}":
            return 401, {"error": {"message": "User Not Authenticated"}}
        [sys_id] = re.fullmatch(r"/api/now/table/incident/?(\d*)", call.path).groups()
        if call.method == "GET":
            key = re.match(r"correlation_id=([^^]*)", call.query["sysparm_query"])[1]
            found = [each for each in self.records if self.ignores_conditions or each["correlation_id"] == key]
            return 200, {"result": [self._shown(each, call) for each in reversed(found)]}
        if call.json.get("state") == "6" and not (call.json.get("close_code") and call.json.get("close_notes")):
            return 403, {"error": {"message": "Operation Failed"}}
        if call.method == "POST":
            self.records.append({"sys_id": str(len(self.records)), "state": "1"})
        record = self.records[int(sys_id or -1)]
        record |= call.json
        return None if self.loses_answers else (200 if sys_id else 201, {"result": self._shown(record, call)})

    def _shown(self, record, call):
        return {name: record.get(name, "") for name in call.query["sysparm_fields"].split(",")}


@pytest.fixture
def instance():
    with receiving(Table()) as receiver:
        yield receiver


@pytest.fixture
def console(sqlite_context, instance):
    define(sqlite_context, external(severity="critical", renotify="every_time", on_success=True))
    return with_channel(sqlite_context, servicenow=f"{instance.url}/", user="qpi", password="pass word")


def tell(context, *outcomes, **more):
    post(context, *outcomes, **more)
    deliver(context, everything=True)


def test_an_incident_is_one_ticket_which_reminders_annotate_and_recovery_resolves(console, instance):
    tell(console, "pass", "fail", "fail", message="[CODE]<b>40% too few</b>[/code]")
    [ticket] = instance.answer.records
    assert (ticket["short_description"], ticket["impact"], ticket["urgency"]) == ("[critical] q is failing", "1", "1")
    assert "2 failed runs" in ticket["work_notes"] and "40% too few" in ticket["description"]
    assert "[code]" not in str(ticket).lower()
    tell(console, "pass", "fail")
    assert [each["state"] for each in instance.answer.records] == ["6", "1"]


def test_a_retry_after_a_lost_answer_makes_no_second_ticket(console, instance):
    instance.answer.loses_answers = True
    tell(console, "fail")
    tell(console)
    [delivery] = delivery_log(console, ADMIN)
    assert (delivery.progress, delivery.attempts, len(instance.answer.records)) == ("Sent", 2, 1)


def test_trouble_that_outlasts_its_ticket_gets_a_new_one(console, instance):
    tell(console, "fail")
    instance.answer.records[0]["state"] = "7"
    tell(console, "fail", "pass")
    assert [each["state"] for each in instance.answer.records] == ["7", "6"]


def test_other_people_s_tickets_are_never_touched(console, instance):
    instance.answer.records.append(theirs := {"sys_id": "0", "state": "1"})
    instance.answer.ignores_conditions = True
    tell(console, "fail", "pass")
    assert "no correlation_id" in delivery_log(console, ADMIN)[-1].error
    assert instance.answer.records == [theirs] == [{"sys_id": "0", "state": "1"}]


def test_a_test_shows_whether_tickets_can_be_made_and_resolved(console, instance):
    assert (send_test(console, ADMIN, "ops"), instance.answer.records[0]["state"]) == (None, "6")
    wrong = with_channel(console, servicenow=instance.url, user="qpi", password="wrong")
    assert "Check its credentials" in send_test(wrong, ADMIN, "ops")
    instance.answer = lambda call: (200, "<html>This instance is asleep.</html>")
    assert "not the Table API's" in send_test(console, ADMIN, "ops")
