"""When a QPI flips too often to tell of each flip, and when it has settled."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from console.store.tables import IS_RESULT, incidents, runs

RESULTS_LOOKED_AT = 8
INCIDENTS_ALLOWED = 2
PASSES_TO_SETTLE = 3
_LEAST_HOLD, _LONGEST_HOLD = timedelta(hours=1), timedelta(days=3)


def has_begun(connection: Connection, qpi_id: int) -> bool:
    """Whether an incident that opens now is one too many for the last few results."""
    if not (times := _recent_results(connection, qpi_id)):
        return False
    recent = select(func.count()).where(
        incidents.c.qpi_id == qpi_id, incidents.c.opened_at >= min(times), incidents.c.resolved_by.is_(None)
    )
    return connection.execute(recent).scalar_one() >= INCIDENTS_ALLOWED


def hold(connection: Connection, qpi_id: int) -> timedelta:
    """How long a recovery may go untold while the passes that would confirm it do not come."""
    times = _recent_results(connection, qpi_id)
    usual_gap = (max(times) - min(times)) / (len(times) - 1) if len(times) > 1 else timedelta()
    return min(max(usual_gap * PASSES_TO_SETTLE, _LEAST_HOLD), _LONGEST_HOLD)


def _recent_results(connection: Connection, qpi_id: int) -> list[datetime]:
    last = select(runs.c.finished_at).where(IS_RESULT, runs.c.qpi_id == qpi_id).order_by(runs.c.run_time.desc())
    return [time for time in connection.scalars(last.limit(RESULTS_LOOKED_AT)) if time]
