import threading
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from datetime import timedelta

import psycopg
import pytest
from sqlalchemy import exc, func, select

from console.actions.runs import Request, start_runs, terminate
from console.alerts import incidents
from console.checking.check import check
from console.context import open_context
from console.model.outcomes import Outcome, State, Trigger
from console.model.results import Verdict
from console.store import runs, tables, workers
from console.store.store import StoreUnavailable, store_time
from console.views.health import health
from console.worker import execution, recording
from console.worker.chores import Heartbeat
from console.worker.retention import prune
from console.worker.worker import Duty, Worker, working
from tests.support.runs import BRISK, ENDLESS, FAILS, define, eventually, probe, recorded, run, standing, states
from tests.support.stores import ADMIN


def with_settings(context, **changes):
    return open_context(replace(context.settings, **changes), context.clock)


def claim_by_hand(context, worker_id="other"):
    with context.store.write() as connection:
        workers.beat(connection, workers.Identity(worker_id, "elsewhere", resident=True))
        return runs.claim(
            connection, runs.next_queued(connection, context.clock(), (), None), worker_id, context.clock()
        )


def silence_all(context):
    with context.store.write() as connection:
        connection.execute(tables.workers.update().values(seen_at=store_time(connection) - timedelta(seconds=41)))


def test_workers_never_run_one_slot_twice_nor_exceed_a_warehouses_cap(context, monkeypatch):
    checked, at_once, busy = Counter(), [], set()

    def counted(job):
        checked[job.qpi.name, job.run_time] += 1
        busy.add(job.qpi.name)
        at_once.append(len(busy))
        try:
            return check(job)
        finally:
            busy.remove(job.qpi.name)

    monkeypatch.setattr(execution, "check", counted)
    define(context, *(probe(f"q{n}", schedule={"frequency": "minutely"}) for n in range(10)))
    capped = {"default": replace(context.settings.warehouses["default"], max_concurrent=2)}
    with ExitStack() as stack:
        for _ in range(3):
            own = with_settings(context, warehouses=capped)
            stack.callback(own.store.close)
            stack.enter_context(working(own, BRISK))
        for slots in (1, 2, 3):
            context.clock.advance(minutes=1)
            eventually(lambda slots=slots: states(context) == ["completed"] * 10 * slots)
        assert health(context).workers == 3
    assert list(checked.values()) == [1] * 30
    assert max(at_once) <= 2
    assert health(context).workers == 0


def test_the_schema_allows_one_live_run_and_no_pass_without_a_verdict(context):
    define(context, probe("q"))
    [ticket] = start_runs(context, ADMIN, Request(["q"]))
    with pytest.raises(exc.IntegrityError), context.store.write() as connection:
        runs.add(connection, ticket.qpi_id, context.clock() + timedelta(days=1), Trigger.MANUAL, context.clock())
    for wrong in ({}, {"state": "failed"}, {"state": "completed", "terminated_by": "ada"}):
        with pytest.raises(exc.IntegrityError), context.store.write() as connection:
            connection.execute(tables.runs.update().values(outcome="pass", **wrong))


def test_a_result_after_terminate_is_dropped(context):
    define(context, probe("q"))
    start_runs(context, ADMIN, Request(["q"]))
    claimed = claim_by_hand(context)
    terminate(context, ADMIN, "q")
    with context.store.write() as connection:
        assert not recording.record(connection, claimed, Verdict(Outcome.PASS, sql=("late",)), context.clock())
    [result] = recorded(context, in_full=True)
    assert (result.outcome, result.terminated, result.sql) == ("error", True, ())


def test_terminate_cancels_the_query_in_the_warehouse(sqlite_context, postgres_url):
    remote = {"default": replace(sqlite_context.settings.warehouses["default"], url=postgres_url)}
    context, url = with_settings(sqlite_context, warehouses=remote), postgres_url.replace("+psycopg", "")
    define(context, probe("q", "SELECT 1 AS test, 'x' AS message, count(*) AS value FROM t;"))
    with closing(context.store), psycopg.connect(url) as loader, working(context, BRISK):
        loader.execute("CREATE TABLE t (x INT)")
        loader.commit()
        loader.execute("LOCK TABLE t")

        def blocked():
            return loader.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone()[0]

        start_runs(context, ADMIN, Request(["q"]))
        eventually(blocked)
        terminate(context, ADMIN, "q")
        eventually(lambda: not blocked())
    assert standing(sqlite_context, "q").result.terminated


def test_a_silent_workers_run_fails_and_its_late_result_is_dropped(context):
    define(context, probe("q"))
    start_runs(context, ADMIN, Request(["q"]))
    claimed = claim_by_hand(context)
    Worker(context, Duty.ONCE, BRISK).run()
    assert states(context) == ["running"]
    silence_all(context)
    assert run(context, "q").outcome == "pass"
    with context.store.write() as connection:
        assert not recording.record(connection, claimed, Verdict(Outcome.PASS), context.clock())
    assert states(context) == ["failed", "completed"]


def test_a_worker_back_from_an_outage_gives_the_others_time_to_speak(sqlite_context, monkeypatch):
    context, seconds = sqlite_context, [0]
    monkeypatch.setattr("console.worker.chores.monotonic", lambda: seconds[0])
    define(context, probe("q"))
    start_runs(context, ADMIN, Request(["q"]))
    claim_by_hand(context)
    heartbeat = Heartbeat(context, workers.Identity("me", "here", resident=True), BRISK)
    heartbeat()
    silence_all(context)
    for seconds[0], state in [(100, "running"), (110, "running"), (121, "failed")]:
        heartbeat()
        assert states(context) == [state]


def test_a_stopped_worker_hands_its_run_back(sqlite_context):
    define(sqlite_context, probe("q", ENDLESS))
    with working(sqlite_context, BRISK):
        start_runs(sqlite_context, ADMIN, Request(["q"]))
        eventually(lambda: states(sqlite_context) == ["running"])
    assert states(sqlite_context) == ["queued"]
    eventually(lambda: not any(thread.name.startswith("qpi-run") for thread in threading.enumerate()))


def test_a_slow_warehouse_holds_up_no_other(sqlite_context):
    warehouses = {**sqlite_context.settings.warehouses, "other": sqlite_context.settings.warehouses["default"]}
    context = with_settings(sqlite_context, warehouses=warehouses, concurrency=1)
    define(context, probe("a", ENDLESS), probe("b", ENDLESS), probe("c", warehouse="other"))
    with closing(context.store), working(context, BRISK):
        start_runs(context, ADMIN, Request(everything=True))
        eventually(lambda: states(context) == ["running", "queued", "completed"])


def test_a_result_outlasts_an_outage_of_the_store(sqlite_context, monkeypatch):
    define(sqlite_context, probe("q", FAILS))
    write, refused, checked = sqlite_context.store.write, [], []

    @contextmanager
    def down_at_first():
        if checked and not refused and threading.current_thread().name.startswith("qpi-run"):
            refused.append(True)
            raise StoreUnavailable("down")
        with write() as connection:
            yield connection

    monkeypatch.setattr(sqlite_context.store, "write", down_at_first)
    monkeypatch.setattr(execution, "check", lambda job: checked.append(job) or check(job))
    assert run(sqlite_context, "q").outcome == "fail"
    assert (len(checked), len(refused)) == (1, 1)


def test_a_result_that_cannot_be_recorded_with_its_incident_is_an_error(context, monkeypatch):
    define(context, probe("q"))
    monkeypatch.setattr(incidents, "on_result", lambda *_: 1 / 0)
    result = run(context, "q")
    assert (result.state, result.outcome, result.sql) == (State.FAILED, Outcome.ERROR, ())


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
