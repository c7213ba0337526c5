"""Reading the audit log."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import select

from console.context import Context
from console.model.clock import iso
from console.model.people import Actor
from console.permissions import Permission, require
from console.store.audit import DEFINITION_ACTIONS
from console.store.differences import difference
from console.store.qpis import key
from console.store.tables import audit_log
from console.views.filters import Filter, holds

_QPI_NAMES = select(audit_log.c.qpi).where(audit_log.c.qpi.is_not(None)).distinct()


@dataclass(frozen=True)
class AuditFilter:
    since: datetime | None = None
    until: datetime | None = None
    actors: Sequence[str] = ()
    actions: Sequence[str] = ()
    qpi: str | None = None
    search: str = ""
    """Part of the name of the QPI or other subject."""


@dataclass(frozen=True)
class Entry:
    id: int
    time: datetime
    actor: str
    role: str
    action: str
    qpi: str | None
    subject: str | None
    before: Any
    after: Any

    @property
    def difference(self) -> str:
        """Lines that start with "-", "+" or a space."""
        return difference(self.before, self.after)

    @property
    def holds_definitions(self) -> bool:
        """Whether `before` and `after`, where there is one, can be restored."""
        return self.action in DEFINITION_ACTIONS


@dataclass(frozen=True)
class AuditList:
    entries: tuple[Entry, ...]
    """Newest first."""
    next_page: int | None


@dataclass(frozen=True)
class AuditChoices:
    actors: tuple[str, ...]
    actions: tuple[str, ...]


def audit_list(
    context: Context,
    actor: Actor,
    narrowed: AuditFilter | None = None,
    *,
    limit: int | None = 200,
    page: int | None = None,
) -> AuditList:
    require(context, actor, Permission.SEE_AUDIT)
    narrowed, log = narrowed or AuditFilter(), audit_log.c
    with context.store.read() as connection:
        # Names are compared here, once each, so that their entries can be found by the index.
        names = connection.scalars(_QPI_NAMES).all() if narrowed.qpi or narrowed.search else []
        named = [name for name in names if key(name) == key(narrowed.qpi or "")]
        found = [name for name in names if narrowed.search.lower() in name.lower()]
        optional = [
            (narrowed.actors, log.actor.in_(narrowed.actors)),
            (narrowed.actions, log.action.in_(narrowed.actions)),
            (narrowed.qpi, log.qpi.in_(named)),
            (narrowed.search, log.qpi.in_(found) | (log.subject.is_not(None) & holds(log.subject, narrowed.search))),
            (page, log.id < min(page or 0, 2**62)),
        ]
        where = [*Filter(narrowed.since, narrowed.until).on_time(log.time), *(sql for given, sql in optional if given)]
        rows = connection.execute(select(audit_log).where(*where).order_by(log.id.desc()).limit(limit and limit + 1))
        entries = [Entry(**row._asdict()) for row in rows]
    shown = entries[:limit]
    return AuditList(tuple(shown), shown[-1].id if len(entries) > len(shown) else None)


def audit_choices(context: Context, actor: Actor) -> AuditChoices:
    require(context, actor, Permission.SEE_AUDIT)
    with context.store.read() as connection:
        found = [connection.scalars(select(column).distinct()).all() for column in audit_log.c["actor", "action"]]
    return AuditChoices(*(tuple(sorted(values, key=str.casefold)) for values in found))


def entry_json(entry: Entry) -> dict[str, Any]:
    """The one JSON form of an entry: on the command line and over HTTP."""
    return {**vars(entry), "time": iso(entry.time)}
