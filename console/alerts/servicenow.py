"""ServiceNow, through its Table API: one record for each incident, found again by its `correlation_id`."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from console.alerts import web
from console.alerts.failures import NotDelivered, Rejected
from console.alerts.letter import letter
from console.alerts.payload import Event
from console.settings import ChannelSettings

Record = Mapping[str, str]

# Impact and urgency, from which the standard look-up gives the priorities 1 to 4.
_LEVELS = {"critical": ("1", "1"), "high": ("2", "1"), "medium": ("2", "2"), "low": ("3", "2")}
_RESOLVED = "6"
_OVER = (_RESOLVED, "7", "8")
_FIELDS = "sys_id,state,correlation_id,correlation_display"


def send(channel: ChannelSettings, alert: Mapping[str, Any]) -> None:
    event, incident = alert["event"], alert["incident"]
    if event == Event.SUCCESS:
        return  # nothing for anyone to do, so no ticket
    key, mark = incident["key"] if incident else alert["id"], f"QPI Console {alert['id']}"
    records = _find(channel, key)
    if any(record.get("correlation_display") == mark for record in records):
        return  # an earlier attempt arrived, though its answer did not
    words = letter(alert)
    text = re.sub(r"\[(?=/?code\])", "[ ", f"{words.title}\n\n{words.text}", flags=re.I)  # [code] starts HTML
    impact, urgency = _LEVELS[alert["severity"] if incident else "low"]
    record = next((record for record in records if record.get("state") not in _OVER), None)
    if record is None and event != Event.RESOLVED:  # also where someone closed the ticket, and the trouble goes on
        said = {"short_description": words.title[:160], "description": text, "impact": impact, "urgency": urgency}
        record = _call(channel, "POST", json={"correlation_id": key, "correlation_display": mark, **said})
    elif record and event == Event.REMINDER:
        _change(channel, record, {"correlation_display": mark, "work_notes": text})
    if record and event in (Event.RESOLVED, Event.TEST):
        ending = {"state": _RESOLVED, "close_code": "Solution provided", "close_notes": text}
        _change(channel, record, {"correlation_display": mark, **ending})


def _find(channel: ChannelSettings, key: str) -> list[Record]:
    query = {"sysparm_query": f"correlation_id={key}^ORDERBYDESCsys_created_on", "sysparm_limit": "10"}
    records: list[Record] = _call(channel, "GET", params=query)
    # A condition on a field that the table lacks is dropped, and then other people's records come back.
    if any(record.get("correlation_id") != key for record in records):
        raise NotDelivered(f"The table {channel.table} has no correlation_id that this account may read.")
    return records


def _change(channel: ChannelSettings, record: Record, fields: Record) -> None:
    try:
        _call(channel, "PATCH", f"/{quote(record['sys_id'], safe='')}", json=fields)
    except NotDelivered as error:
        # The look-up has just worked, so this is about one ticket, and the others need not wait for it.
        raise Rejected(f"The ticket could not be updated. {error}") from None


def _call(channel: ChannelSettings, method: str, path: str = "", params: Record | None = None, **options: Any) -> Any:
    body = web.request(
        method,
        f"{str(channel.servicenow).rstrip('/')}/api/now/table/{quote(channel.table, safe='')}{path}",
        read=True,
        params={"sysparm_fields": _FIELDS, **(params or {})},
        headers={"Accept": "application/json"},
        auth=(channel.user, channel.password),
        **options,
    )
    try:
        return json.loads(body)["result"]
    except (ValueError, KeyError, TypeError):
        raise NotDelivered("Its answer is not the Table API's. Check its address, and that it is awake.") from None
