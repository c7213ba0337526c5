from dataclasses import replace

from sqlalchemy import func, select

from console.actions.runs import Request, start_runs
from console.store import tables
from console.views.history import bad_records
from console.worker.retention import prune
from console.worker.worker import Duty, Worker
from tests.support.runs import BRISK, define, load, probe, recorded, run, states
from tests.support.stores import ADMIN


def test_retention_keeps_last_results_live_runs_and_the_audit_log(context):
    define(context, probe("a"), probe("b"))
    last = [run(context, name) for name in "aab"][1:]
    run(context, "a", skip_scoring=True)
    start_runs(context, ADMIN, Request(["b"]))
    context.clock.advance(days=31)
    prune(context)
    assert len(recorded(context)) == 5
    prune(replace(context, settings=replace(context.settings, retention_days=30)))
    kept = [(result.qpi, result.run_time) for result in recorded(context) if result.outcome]
    assert sorted(kept) == [(result.qpi, result.run_time) for result in last]
    assert states(context).count("queued") == 1
    with context.store.read() as connection:
        counts = [connection.scalar(select(func.count()).select_from(t)) for t in (tables.run_sql, tables.audit_log)]
    assert counts == [2, 7]


def test_a_worker_prunes_old_samples_and_keeps_the_baseline(sqlite_context):
    context = replace(sqlite_context, settings=replace(sqlite_context.settings, retention_days=1))
    load(context, "CREATE TABLE t (x INT)")
    rules = [{"kind": "not_null", "column": "x"}, {"kind": "row_count", "compare": {"to": "mean", "last": 3}}]
    define(context, {"name": "q", "table": "t", "rules": rules})
    for _ in range(3):
        load(context, "INSERT INTO t VALUES (NULL)")
        run(context, "q")
        context.clock.advance(days=2)
    Worker(context, Duty.ONCE, BRISK).run()
    with context.store.read() as connection:
        assert connection.scalar(select(func.count()).select_from(tables.samples)) == 1
    assert len(bad_records(context, ADMIN, "q")[0].rows) == 3
    assert run(context, "q").rules[1].value == 50
