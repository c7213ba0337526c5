"""Pruning old history. The audit log, incidents, baselines and each QPI's last result always stay."""

from datetime import timedelta

from sqlalchemy import select

from console.context import Context
from console.store import results
from console.store.tables import IS_LIVE, IS_WAITING, alerts, lineage_events, qpis, runs

_AT_ONCE = 500  # few enough that other writers do not notice


def prune(context: Context) -> None:
    if context.settings.retention_days is None:
        return
    cutoff = context.clock() - timedelta(days=min(context.settings.retention_days, 36_500))
    last_result = results.newest(runs.c.id, qpis.c.id)
    kept = select(last_result).select_from(qpis).where(last_result.is_not(None))
    # A run made today for a time long past is as new as any other.
    old = select(runs.c.id).where(runs.c.run_time < cutoff, runs.c.queued_at < cutoff, ~IS_LIVE, runs.c.id.not_in(kept))
    while True:
        with context.store.read() as connection:
            ids = connection.scalars(old.limit(_AT_ONCE)).all()
        if not ids:
            break
        with context.store.write() as connection:
            connection.execute(runs.delete().where(runs.c.id.in_(ids)))
    with context.store.write() as connection:
        connection.execute(alerts.delete().where(~IS_WAITING, alerts.c.created_at < cutoff))
        connection.execute(lineage_events.delete().where(lineage_events.c.seen_at < cutoff))
