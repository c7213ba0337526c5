"""Runs: listed, counted, and those that are incomplete."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import func, or_, select

from console.context import Context
from console.model.clock import iso, parse_time
from console.model.errors import Refused
from console.model.outcomes import Outcome, State
from console.model.people import Actor
from console.model.results import Result
from console.permissions import Permission, require
from console.store import results
from console.store.tables import IS_INCOMPLETE, IS_LIVE, IS_NOT_PASSED, IS_SKIPPED, qpis, runs
from console.views.conditions import Condition, as_sql
from console.views.filters import Filter


@dataclass(frozen=True)
class RunList:
    results: tuple[Result, ...]
    """Newest first."""
    next_page: str | None
    """Set where the limit cut the list. Pass it as `page` for the runs that follow."""


@dataclass(frozen=True)
class Incomplete:
    """A live run, or all of one QPI's Failed runs."""

    newest: Result
    runs: int
    since: datetime
    """When the oldest of them started, or was due."""


def run_list(
    context: Context,
    actor: Actor,
    narrowed: Filter | None = None,
    *,
    limit: int | None = 500,
    conditions: Sequence[Condition] = (),
    incomplete: bool = False,
    in_full: bool = False,
    page: str | None = None,
) -> RunList:
    """`in_full` adds each result's rules and SQL."""
    require(context, actor, Permission.READ)
    narrowed = narrowed or Filter()
    where = [*_of_qpis(narrowed), *narrowed.on_time(), *map(as_sql, conditions), *_before(page)]
    where += [runs.c.outcome.in_(narrowed.outcomes)] if narrowed.outcomes else []
    where += [IS_NOT_PASSED] if narrowed.outcomes and Outcome.PASS not in narrowed.outcomes else []  # for its index
    where += [IS_INCOMPLETE] if incomplete else []
    query = results.RESULTS.where(*where).order_by(runs.c.run_time.desc(), runs.c.id.desc())
    with context.store.read() as connection:
        rows = connection.execute(query.limit(limit and limit + 1)).all()
        shown = rows[:limit]
        found = results.in_full(connection, shown) if in_full else map(results.outline, shown)
    return RunList(tuple(found), f"{iso(shown[-1].run_time)}_{shown[-1].id}" if len(rows) > len(shown) else None)


def state_counts(context: Context, actor: Actor, narrowed: Filter | None = None) -> dict[State, int]:
    """Of all runs in the range, whatever their outcome and however few are listed."""
    require(context, actor, Permission.READ)
    narrowed = narrowed or Filter()
    tally = select(func.count()).select_from(runs).where(*_of_qpis(narrowed), *narrowed.on_time())
    # Each of these reads an index alone. Grouping all runs by state would read every row.
    by_state = tally.add_columns(runs.c.state).where(IS_INCOMPLETE).group_by(runs.c.state)
    with context.store.read() as connection:
        counts = dict.fromkeys(State, 0) | {State(state): n for n, state in connection.execute(by_state)}
        counts[State.SKIPPED] = connection.execute(tally.where(IS_SKIPPED)).scalar_one()
        counts[State.COMPLETED] = connection.execute(tally).scalar_one() - sum(counts.values())
    return counts


def incomplete_runs(context: Context, actor: Actor, narrowed: Filter | None = None) -> list[Incomplete]:
    """Whatever the range. Live runs come first, oldest first; then Failed ones, newest first."""
    require(context, actor, Permission.READ)
    of_qpis = _of_qpis(narrowed or Filter())
    times = (func.min(runs.c.run_time).label("since"), func.max(runs.c.run_time).label("newest"))
    failed = select(runs.c.qpi_id.label("failed_qpi"), func.count().label("runs"), *times)
    groups = failed.where(IS_INCOMPLETE, runs.c.state == State.FAILED, *of_qpis).group_by(runs.c.qpi_id).subquery()
    newest = results.RESULTS.add_columns(groups.c.runs, groups.c.since).join(
        groups, (groups.c.failed_qpi == runs.c.qpi_id) & (groups.c.newest == runs.c.run_time)
    )
    with context.store.read() as connection:
        live = connection.execute(results.RESULTS.add_columns(runs.c.queued_at).where(IS_LIVE, *of_qpis)).all()
        failures = sorted(connection.execute(newest), key=lambda row: row.run_time, reverse=True)
    in_flight = [Incomplete(results.outline(row), 1, row.started_at or row.queued_at) for row in live]
    return [
        *sorted(in_flight, key=lambda each: each.since),
        *(Incomplete(results.outline(row), row.runs, row.since) for row in failures),
    ]


def _of_qpis(narrowed: Filter) -> list[Any]:
    conditions = narrowed.on_qpis()
    return [runs.c.qpi_id.in_(select(qpis.c.id).where(*conditions).correlate(None))] if conditions else []


def _before(page: str | None) -> list[Any]:
    if page is None:
        return []
    text, _, run_id = page.partition("_")
    if not (run_id.isdecimal() and len(run_id) < 18):
        raise Refused("That is not a page of this list. Start again without one.")
    time = parse_time(text)
    return [runs.c.run_time <= time, or_(runs.c.run_time < time, runs.c.id < int(run_id))]
