"""Since when a QPI has stood as it does."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select

from console.context import Context
from console.model.outcomes import Outcome
from console.model.people import Actor
from console.permissions import Permission, require
from console.store import qpis
from console.store.tables import IS_RESULT, runs


@dataclass(frozen=True)
class Streak:
    since: datetime
    results: int


def streak(context: Context, actor: Actor, name: str, outcome: Outcome, up_to: datetime) -> Streak | None:
    """The results in a row with that outcome, back from `up_to`. An Error says nothing of the data, so ends no Fail."""
    require(context, actor, Permission.READ, qpi=name)
    kept_up = [Outcome.FAIL, Outcome.ERROR] if outcome is Outcome.FAIL else [outcome]
    with context.store.read() as connection:
        earlier = (IS_RESULT, runs.c.qpi_id == qpis.named(connection, name).id, runs.c.run_time <= up_to)
        other = select(runs.c.run_time).where(*earlier, runs.c.outcome.not_in(kept_up))
        broken_at = connection.scalar(other.order_by(runs.c.run_time.desc()).limit(1))
        tally = select(func.min(runs.c.run_time), func.count()).where(*earlier, runs.c.outcome == outcome)
        since, results = connection.execute(tally.where(runs.c.run_time > broken_at) if broken_at else tally).one()
    return Streak(since, results) if results else None
