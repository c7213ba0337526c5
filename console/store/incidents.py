"""Incidents and their timelines."""

from dataclasses import dataclass, fields, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Row, select

from console.model.clock import iso
from console.model.errors import NotFound
from console.model.limits import clipped
from console.store.tables import IS_UNRESOLVED, incident_events, incidents, qpis

SEVERITIES = ("critical", "high", "medium", "low")


class Status(StrEnum):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    RESOLVED = "resolved"


class Cause(StrEnum):
    """From the least known about the data to the most. An incident's cause only moves forward."""

    STALE = "stale"
    ERROR = "error"
    FAIL = "fail"

    @property
    def rank(self) -> int:
        return list(Cause).index(self)


class Step(StrEnum):
    """What an entry of the timeline records."""

    OPENED = "opened"
    WORSENED = "worsened"
    REOPENED = "reopened"
    ACKNOWLEDGED = "acknowledged"
    COMMENTED = "commented"
    SNOOZED = "snoozed"
    WOKEN = "woken"
    RESOLVED = "resolved"


@dataclass(frozen=True)
class Incident:
    id: int
    uid: str
    qpi_id: int
    qpi: str
    status: Status
    cause: Cause
    severity: str
    owner: str | None
    summary: str
    opened_at: datetime
    updated_at: datetime
    acknowledged_by: str | None
    snoozed_until: datetime | None
    resolved_at: datetime | None
    resolved_by: str | None
    """None where it resolved itself."""
    failed_runs: int
    notified_at_runs: int
    told: list[str]
    flapping: bool
    passes: int
    tell_at: datetime | None

    def is_snoozed(self, now: datetime) -> bool:
        return self.resolved_at is None and self.snoozed_until is not None and self.snoozed_until > now


INCIDENTS = select(
    *(qpis.c.name.label("qpi") if each.name == "qpi" else incidents.c[each.name] for each in fields(Incident))
).join_from(incidents, qpis)
_PUBLIC = "id qpi status cause severity owner summary failed_runs flapping acknowledged_by resolved_by"
_PUBLIC_TIMES = ("opened_at", "updated_at", "snoozed_until", "resolved_at")


def incident_json(incident: Incident) -> dict[str, Any]:
    """The one JSON form of an incident: on the command line, over HTTP and in webhooks."""
    times = {name: time and iso(time) for name in _PUBLIC_TIMES for time in [getattr(incident, name)]}
    return {**{name: getattr(incident, name) for name in _PUBLIC.split()}, **times}


def of_row(row: Row[Any]) -> Incident:
    return Incident(**{**row._asdict(), "status": Status(row.status), "cause": Cause(row.cause)})


def every(connection: Connection, *conditions: Any) -> list[Incident]:
    return [of_row(row) for row in connection.execute(INCIDENTS.where(*conditions).order_by(incidents.c.id))]


def by_id(connection: Connection, incident_id: int) -> Incident:
    if 0 < incident_id < 2**63 and (found := every(connection, incidents.c.id == incident_id)):
        return found[0]
    raise NotFound(f"There is no incident {incident_id}. Its QPI may have been deleted.")


def unresolved(connection: Connection, qpi_id: int) -> Incident | None:
    return next(iter(every(connection, IS_UNRESOLVED, incidents.c.qpi_id == qpi_id)), None)


def latest(connection: Connection, qpi_id: int) -> Incident | None:
    """The unresolved one, where there is one."""
    row = connection.execute(INCIDENTS.where(incidents.c.qpi_id == qpi_id).order_by(incidents.c.id.desc()).limit(1))
    return next(map(of_row, row.all()), None)


def add(connection: Connection, **values: Any) -> Incident:
    return by_id(connection, connection.execute(incidents.insert().returning(incidents.c.id), values).scalar_one())


def change(connection: Connection, incident: Incident, **values: Any) -> Incident:
    connection.execute(incidents.update().where(incidents.c.id == incident.id), values)
    return replace(incident, **values)


def learn_failing(connection: Connection, incident: Incident, keys: set[str]) -> set[str]:
    """Remember what fails, and return the part of it that had not failed before in this incident."""
    this = incidents.c.id == incident.id
    known = set(connection.execute(select(incidents.c.failing).where(this)).scalar_one())
    if new := keys - known:
        connection.execute(incidents.update().where(this), {"failing": sorted(known | new)})
    return new


def note(
    connection: Connection,
    incident: Incident,
    now: datetime,
    step: Step,
    text: str = "",
    *,
    actor: str | None = None,
    run_time: datetime | None = None,
) -> None:
    entry = {"time": now, "kind": step, "text": clipped(text), "actor": actor, "run_time": run_time}
    connection.execute(incident_events.insert(), {"incident_id": incident.id, **entry})
