"""Incidents as the doors show them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, case, func, select

from console.context import Context
from console.model.errors import Refused
from console.model.people import Actor
from console.permissions import Permission, require
from console.store import incidents, qpis, tables
from console.store.incidents import SEVERITIES, Incident, Status, Step
from console.store.tables import IS_UNRESOLVED, incident_events

UNRESOLVED = "unresolved"
STATUSES = (UNRESOLVED, *Status)
_INCIDENT = tables.incidents.c


@dataclass(frozen=True)
class Entry:
    time: datetime
    step: Step
    actor: str | None
    text: str


def incident_list(
    context: Context,
    actor: Actor,
    *,
    status: str | None = None,
    qpi: str | None = None,
    before: int | None = None,
    limit: int | None = None,
) -> list[Incident]:
    """Newest first. `before` is the id of the last incident of the page before."""
    require(context, actor, Permission.READ)
    query = incidents.INCIDENTS.order_by(_INCIDENT.id.desc()).limit(None if limit is None else min(limit, 2**31))
    if status is not None:
        if (status := status.strip().lower()) not in STATUSES:
            raise Refused("The status must be open, acknowledged, resolved or unresolved.")
        query = query.where(IS_UNRESOLVED if status == UNRESOLVED else _INCIDENT.status == status)
    if before is not None:
        query = query.where(_INCIDENT.id < max(0, min(before, 2**63 - 1)))
    with context.store.read() as connection:
        return [incidents.of_row(row) for row in connection.execute(query.where(*_of(connection, qpi)))]


def incidents_json(context: Context, actor: Actor, **filters: Any) -> list[dict[str, Any]]:
    """`incident_list`, for programs."""
    return [incidents.incident_json(incident) for incident in incident_list(context, actor, **filters)]


def open_incident(context: Context, actor: Actor, qpi: str) -> Incident | None:
    """The QPI's incident that is open or acknowledged."""
    return next(iter(incident_list(context, actor, status=UNRESOLVED, qpi=qpi)), None)


def unresolved(context: Context, actor: Actor, qpi: str | None = None) -> list[Incident]:
    """What nobody has taken on comes first, then the most severe, then the oldest."""
    require(context, actor, Permission.READ)
    attended = case((_INCIDENT.snoozed_until > context.clock(), 2), (_INCIDENT.status == Status.OPEN, 0), else_=1)
    urgency = case({severity: rank for rank, severity in enumerate(SEVERITIES)}, value=_INCIDENT.severity)
    query = incidents.INCIDENTS.where(IS_UNRESOLVED).order_by(attended, urgency, _INCIDENT.id)
    with context.store.read() as connection:
        return [incidents.of_row(row) for row in connection.execute(query.where(*_of(connection, qpi)))]


def recently_resolved(context: Context, actor: Actor, limit: int, qpi: str | None = None) -> tuple[list[Incident], int]:
    """The last ones to be resolved, and how many there are in all."""
    require(context, actor, Permission.READ)
    query = incidents.INCIDENTS.order_by(_INCIDENT.resolved_at.desc(), _INCIDENT.id.desc())
    with context.store.read() as connection:
        wanted = (~IS_UNRESOLVED, *_of(connection, qpi))
        total = connection.execute(select(func.count()).where(*wanted)).scalar_one()
        return [incidents.of_row(row) for row in connection.execute(query.where(*wanted).limit(limit))], total


def timeline(context: Context, actor: Actor, incident_id: int, limit: int = 100) -> list[Entry]:
    """Its latest entries, oldest first."""
    require(context, actor, Permission.READ)
    query = select(incident_events).where(incident_events.c.incident_id == incident_id)
    with context.store.read() as connection:
        rows = connection.execute(query.order_by(incident_events.c.id.desc()).limit(limit)).all()
    return [Entry(row.time, Step(row.kind), row.actor, row.text) for row in reversed(rows)]


def _of(connection: Connection, qpi: str | None) -> list[Any]:
    return [] if qpi is None else [_INCIDENT.qpi_id == qpis.named(connection, qpi).id]
