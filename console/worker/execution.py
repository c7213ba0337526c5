"""One claimed run, from its definition to its recorded result."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from sqlalchemy import Connection

from console.checking.check import check
from console.checking.job import Job
from console.context import Context
from console.definitions.qpi import Qpi
from console.model.clock import iso
from console.model.errors import QpiError
from console.model.history import Memory
from console.model.outcomes import Outcome
from console.model.results import Verdict
from console.store import library, memory, qpis
from console.store.qpis import StoredQpi
from console.store.runs import Run
from console.store.store import StoreUnavailable
from console.warehouses.cancellation import Cancellation
from console.worker.recording import record

log = logging.getLogger(__name__)
T = TypeVar("T")

OUTAGE_SECONDS = 300
"""How long a result waits for the store to come back. After that its run is queued again."""


def execute(context: Context, run: Run, cancellation: Cancellation) -> None:
    """A cancelled run records nothing: whoever cancelled it has closed it or handed it back."""
    try:
        prepared = _patiently(lambda: _prepare(context, run, cancellation), cancellation)
        if not prepared:
            return
        stored, job = prepared
        verdict = check(job)
        _patiently(lambda: _record(context, run, verdict, stored), cancellation)
    except StoreUnavailable:
        raise
    except Exception as error:
        if not isinstance(error, QpiError):
            log.exception("Run %s broke down.", run.id)
        reason = context.settings.redact(str(error).strip().partition("\n")[0] or type(error).__name__)
        failure = Verdict(Outcome.ERROR, error=f"The run could not be carried out: {reason}")
        _patiently(lambda: _record(context, run, failure, None), cancellation)


def job_for(context: Context, connection: Connection, qpi: Qpi, stored: StoredQpi | None, run_time: datetime) -> Job:
    """`qpi` may be an unsaved edit of `stored`, and is then given only the memory that saving it would keep."""
    if not qpi.rules:
        return Job(qpi, context.warehouses, run_time)
    recalled = Memory()
    if stored and (saved := stored.readable):
        recalled = memory.recall(connection, stored.id, qpi, run_time, context.clock())
        if saved.marker_identity != qpi.marker_identity:
            recalled = replace(recalled, marker=None)
        if saved.key != qpi.key:
            recalled = replace(recalled, known_rows={})
    return Job(qpi, context.warehouses, run_time, library=library.load(connection), memory=recalled)


def _prepare(context: Context, run: Run, cancellation: Cancellation) -> tuple[StoredQpi, Job] | None:
    with context.store.read() as connection:
        stored = qpis.by_id(connection, run.qpi_id)
        if not stored:
            return None
        job = job_for(context, connection, stored.definition, stored, run.run_time)
    return stored, replace(job, selection=run.selection, cancellation=cancellation, records=context.settings)


def _record(context: Context, run: Run, verdict: Verdict, ran: StoredQpi | None) -> None:
    with context.store.write() as connection:
        kept = record(connection, run, verdict, context.clock(), ran)
    if ran:
        said = verdict.outcome.word if kept else "dropped, since the run had been closed"
        log.info("%s, %s run for %s: %s", ran.name, run.trigger, iso(run.run_time), said)


def _patiently(step: Callable[[], T], cancellation: Cancellation) -> T | None:
    deadline = time.monotonic() + OUTAGE_SECONDS
    while not cancellation.cancelled:
        try:
            return step()
        except StoreUnavailable:
            if time.monotonic() > deadline:
                raise
            cancellation.wait(0.5)
    return None
