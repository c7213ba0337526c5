"""The channels, the delivery log, and the checks that do not earn their place. No secret is in any of them."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import Row, func, select

from console.alerts import channels, routing
from console.context import Context
from console.definitions.qpi import Qpi
from console.model.people import Actor
from console.model.wording import listed
from console.permissions import Permission, require
from console.store import incidents, qpis, tables
from console.store.outbox import channel_key
from console.store.tables import IS_UNRESOLVED, IS_WAITING, alerts, incident_events

UNATTENDED = timedelta(days=14)


class Progress(StrEnum):
    SENT = "Sent"
    WAITING = "Waiting"
    NOT_SENT = "Not sent"


@dataclass(frozen=True)
class Channel:
    name: str
    service: str | None
    """None for one that QPIs name, and the settings do not."""
    problem: str | None
    qpis: tuple[str, ...]
    waiting: int
    last_sent_at: datetime | None


@dataclass(frozen=True)
class Delivery:
    created_at: datetime
    channel: str
    qpi: str
    event: str
    progress: Progress
    attempts: int
    sent_at: datetime | None
    error: str | None


@dataclass(frozen=True)
class IdleCheck:
    qpi: str
    owner: str | None
    reasons: tuple[str, ...]


def channel_list(context: Context, actor: Actor) -> list[Channel]:
    """The configured ones, trouble first, and then those that are only named."""
    require(context, actor, Permission.MANAGE_INCIDENTS)
    settings, users = context.settings, defaultdict(list)
    with context.store.read() as connection:
        stored = qpis.every(connection, ~tables.qpis.c.retired)
        counted = select(alerts.c.channel, func.count()).where(IS_WAITING).group_by(alerts.c.channel)
        waiting = dict(connection.execute(counted).all())
        newest = select(alerts.c.channel, func.max(alerts.c.sent_at)).group_by(alerts.c.channel)
        sent = dict(connection.execute(newest).all())
        stuck = select(func.min(alerts.c.id)).where(IS_WAITING, alerts.c.attempts > 0).group_by(alerts.c.channel)
        errors = dict(connection.execute(select(alerts.c.channel, alerts.c.error).where(alerts.c.id.in_(stuck))).all())
    for qpi in filter(None, (each.readable for each in stored)):
        for key in {*routing.everyone(qpi), *routing.for_warnings(qpi)}:
            users[key].append(qpi.name)
    names = {key: key for key in (*users, *waiting)} | {channel_key(name): name for name in settings.channels}
    found = [
        Channel(
            name,
            channels.service(configured) if (configured := channels.find(settings, key)) else None,
            channels.problem(settings, key) or errors.get(key),
            tuple(users[key]),
            waiting.get(key, 0),
            sent.get(key),
        )
        for key, name in names.items()
    ]
    return sorted(found, key=lambda each: (each.service is None, each.problem is None, each.name.casefold()))


def delivery_log(context: Context, actor: Actor, *, unsent: bool = False, limit: int = 500) -> list[Delivery]:
    """Newest first."""
    require(context, actor, Permission.MANAGE_INCIDENTS)
    return _deliveries(context, limit, *([alerts.c.sent_at.is_(None)] if unsent else []))


def incident_alerts(context: Context, actor: Actor, incident_id: int, limit: int = 100) -> list[Delivery]:
    """Who was told of an incident, newest first. Only the log says what went wrong."""
    require(context, actor, Permission.READ)
    found = _deliveries(context, limit, alerts.c.incident_id == incident_id)
    return [replace(each, error=None) for each in found]


def idle_checks(context: Context, actor: Actor) -> list[IdleCheck]:
    """The QPIs in use that have no owner, tell nobody when they fail, or have failed for weeks unattended."""
    require(context, actor, Permission.MANAGE_INCIDENTS)
    now, incident = context.clock(), tables.incidents.c
    touched = select(incident_events.c.incident_id).where(
        incident_events.c.incident_id == incident.id,
        incident_events.c.actor.is_not(None),
        incident_events.c.time > now - UNATTENDED,
    )
    with context.store.read() as connection:
        stored = qpis.every(connection, ~tables.qpis.c.retired)
        old = incidents.every(connection, IS_UNRESOLVED, incident.opened_at <= now - UNATTENDED, ~touched.exists())
    days = {each.qpi: (now - each.opened_at).days for each in old if not each.is_snoozed(now)}
    found = [
        IdleCheck(qpi.name, qpi.owner, reasons)
        for qpi in filter(None, (each.readable for each in stored))
        if (reasons := _reasons(context, qpi, days.get(qpi.name)))
    ]
    return sorted(found, key=lambda check: (-days.get(check.qpi, 0), -len(check.reasons)))


def _reasons(context: Context, qpi: Qpi, days: int | None) -> tuple[str, ...]:
    reasons = [f"In trouble for {days:,} days, unattended."] if days else []
    if not qpi.owner:
        reasons.append("No owner.")
    usable = {key for key in routing.everyone(qpi) if not channels.problem(context.settings, key)}
    if usable.isdisjoint(keepers := routing.keepers(qpi)):
        who = "Only its consumers are told, and not of every failure" if usable else "Nobody is told when it fails"
        reasons.append(f"{who}: no working channel {listed(keepers, last='or')}." if keepers else f"{who}.")
    return tuple(reasons)


def _deliveries(context: Context, limit: int, *conditions: Any) -> list[Delivery]:
    columns = alerts.c["created_at", "channel", "qpi", "event", "next_attempt_at", "attempts", "sent_at", "error"]
    with context.store.read() as connection:
        rows = connection.execute(select(*columns).where(*conditions).order_by(alerts.c.id.desc()).limit(limit))
        return [
            Delivery(
                row.created_at, row.channel, row.qpi, row.event, _progress(row), row.attempts, row.sent_at, row.error
            )
            for row in rows
        ]


def _progress(row: Row[Any]) -> Progress:
    return Progress.SENT if row.sent_at else Progress.WAITING if row.next_attempt_at else Progress.NOT_SENT
