"""A worker on trivial probes, with its store on SQLite: its pace, how soon it starts a run, and what it costs idle."""

import gc
import random
import sys
import time

from sqlalchemy import select

from console.actions.applying import apply
from console.actions.gate import report
from console.actions.runs import Request, start_runs
from console.definitions.reading import read_data
from console.store import tables
from console.worker.worker import working
from tests.benchmarks.figures import Figure
from tests.benchmarks.large_store import ADMIN, empty_store
from tests.support.runs import run_by_a_worker

_QPIS = 1_000
_IDLE_SECONDS = 30


def _define(context):
    sql = "SELECT 1 AS test, 'Probe {}' AS message, count(*) AS value FROM table_0;"
    qpis = [{"name": f"probe_{n}", "schedule": {"frequency": "yearly"}, "sql": sql.format(n)} for n in range(_QPIS)]
    apply(context, ADMIN, read_data({"qpis": qpis}))


def _run_all(context):
    """Returns the seconds, and the seconds of CPU, from queueing the runs to the last result."""
    started, cpu = time.perf_counter(), time.process_time()
    tickets = start_runs(context, ADMIN, Request(everything=True))
    while True:
        with context.store.read() as connection:
            if not connection.scalar(select(tables.runs.c.id).where(tables.IS_LIVE).limit(1)):
                break
        time.sleep(0.1)
    taken = time.perf_counter() - started, time.process_time() - cpu
    assert {result.outcome for result in report(context, ADMIN, tickets)} == {"pass"}
    return taken


def _blocks():
    gc.collect()
    return sys.getallocatedblocks()


def busy_worker(folder):
    with empty_store(folder) as context:
        _define(context)
        with working(context):
            seconds, cpu = _run_all(context)
            measured = f"{_QPIS / seconds:.0f} runs a second, at {1000 * cpu / _QPIS:.1f} ms of CPU each"
            yield Figure("A worker on 1,000 trivial probes", measured, "50 runs a second", _QPIS / seconds >= 50)
            _run_all(context)
            before = _blocks()
            for _ in range(3):
                _run_all(context)
            after = _blocks()
    measured = f"{after - before:+,} memory blocks, on {before:,}"
    yield Figure("Its growth over a further 3,000 runs", measured, "under one block a run", after - before < 3 * _QPIS)


def idle_worker(folder):
    dice = random.Random(0)
    with empty_store(folder) as context:
        _define(context)
        with working(context):
            waits = []
            for number in range(20):
                time.sleep(dice.random())
                asked = context.clock()
                result = run_by_a_worker(context, f"probe_{number}")
                waits.append((result.started_at - asked).total_seconds())
            yield Figure("Run now, the slowest of 20", f"starts in {max(waits):.2f} s", "within 1 s", max(waits) <= 1)
            cpu = time.process_time()
            time.sleep(_IDLE_SECONDS)
            share = 100 * (time.process_time() - cpu) / _IDLE_SECONDS
    yield Figure("An idle worker with 1,000 QPIs", f"{share:.2f}% of a core", "under 1%", share < 1)
