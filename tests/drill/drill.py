"""Workers in processes of their own, the mishaps that befall them, and what must hold afterwards."""

import json
import signal
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path

from sqlalchemy import func, select

from console.context import open_context
from console.settings import load_settings
from console.store import tables
from console.worker.worker import Duty, Worker
from tests.drill.worker_process import QuickClock
from tests.support.runs import BRISK, define, eventually, probe, recorded

MINUTE = timedelta(minutes=1)
PATIENCE = 600


def should_pass(number, run_time):
    """Each QPI fails for four minutes in every sixteen."""
    return (int(run_time.timestamp()) // 240 + number) % 4 > 0


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


class Drill(ExitStack):
    """`seconds_sql` is the warehouse's spelling of the run time in seconds since 1970."""

    def __init__(self, folder, store, warehouse, seconds_sql, *, qpis, seconds_a_slot, silence):
        super().__init__()
        self.folder, self.silence, self.workers = folder, silence, []
        self.hook = self.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Webhook))
        self.hook.received = []
        threading.Thread(target=self.hook.serve_forever, args=(0.05,), daemon=True).start()
        self.callback(self.hook.shutdown)
        (folder / "qpi.toml").write_text(
            f'store = "{store}"\n[warehouses.default]\nurl = "{warehouse}"\nmax_concurrent = 12\n'
            f'[channels.ops]\nwebhook = "http://127.0.0.1:{self.hook.server_port}"\n'
        )
        self.clock = QuickClock(time.time(), 60 / seconds_a_slot)
        self.context = open_context(load_settings(folder / "qpi.toml", environ={}), self.clock)
        self.callback(self.context.store.close)
        sql = "SELECT ({} / 240 + {}) % 4 > 0 AS test, 'drill' AS message, 1 AS value;"
        common = {"owner": "ops", "schedule": {"frequency": "minutely"}}
        define(self.context, *(probe(f"q{n}", sql.format(seconds_sql, n), **common) for n in range(qpis)))

    def hire(self):
        numbers = map(str, (self.clock.started, self.clock.speed, self.silence))
        with (self.folder / "workers.log").open("ab") as log:
            command = [sys.executable, "-m", "tests.drill.worker_process", self.folder, *numbers]
            worker = subprocess.Popen(command, cwd=Path(__file__).parents[2], stderr=log)
        self.callback(worker.wait)
        self.callback(worker.kill)
        self.workers.append(worker)

    def count(self, *conditions):
        with self.context.store.read() as connection:
            return connection.scalar(select(func.count()).select_from(tables.runs).where(*conditions))

    def let_run(self, more):
        completed = tables.runs.c.state == "completed"
        wanted = self.count(completed) + more
        eventually(lambda: time.sleep(0.1) or self.count(completed) >= wanted, PATIENCE)

    def kill_one(self):
        worker = self._frozen_mid_run()
        worker.kill()
        self.workers.remove(worker)
        self.hire()
        eventually(lambda: not self._running(worker), PATIENCE)

    def freeze_one(self):
        """Until the others have given its runs up for lost."""
        worker = self._frozen_mid_run()
        eventually(lambda: not self._running(worker), PATIENCE)
        worker.send_signal(signal.SIGCONT)

    def _running(self, worker):
        own = select(tables.workers.c.id).where(tables.workers.c.name.like(f"%:{worker.pid}"))
        return self.count(tables.IS_LIVE, tables.runs.c.worker_id.in_(own))

    def _frozen_mid_run(self):
        while True:
            worker = eventually(lambda: next(filter(self._running, self.workers), None), PATIENCE)
            with ExitStack() as turn:
                if self.context.store.dialect == "sqlite":  # frozen in its turn to write, it would stop the rest too
                    turn.enter_context(self.context.store.write())
                worker.send_signal(signal.SIGSTOP)
                time.sleep(0.05)
            if self._running(worker):
                return worker
            worker.send_signal(signal.SIGCONT)

    def end(self):
        """Stop the workers politely, work off what is left, check it all, and return the figures."""
        self._await_recovery()
        for worker in self.workers:
            worker.terminate()
        assert [worker.wait(PATIENCE) for worker in self.workers] == [0] * len(self.workers)
        with self.context.store.read() as connection:
            just_before = connection.scalar(select(func.min(tables.qpis.c.next_run_at))) - timedelta(seconds=1)
        queued_at_the_end = {(run.qpi, run.run_time) for run in recorded(self.context) if run.state == "queued"}
        Worker(replace(self.context, clock=lambda: just_before), Duty.ONCE, BRISK).run()
        runs = recorded(self.context)
        assert not self.count(tables.IS_LIVE)
        assert "Traceback" not in (self.folder / "workers.log").read_text()
        folded = self._check_slots(runs)
        self._check_verdicts([run for run in runs if (run.qpi, run.run_time) not in queued_at_the_end])
        lost = sum("worker stopped" in (run.error or "") for run in runs)
        figures = Counter(str(run.outcome or run.state) for run in runs)
        return {"runs": len(runs), **figures, "lost": lost, "folded": folded, **self._check_alerts(runs)}

    def _await_recovery(self):
        """No QPI is left blocked: each reaches a further verdict. And every worker is at work."""
        since, run = self.clock(), tables.runs.c
        judged = select(run.qpi_id).where(run.state == "completed", run.run_time > since)

        def recovered():
            with self.context.store.read() as connection:
                blocked = connection.scalars(select(tables.qpis.c.name).where(tables.qpis.c.id.not_in(judged))).all()
                pids = {int(name.rpartition(":")[2]) for name in connection.scalars(select(tables.workers.c.name))}
            return not blocked and pids >= {worker.pid for worker in self.workers}

        eventually(lambda: time.sleep(0.1) or recovered(), PATIENCE)

    def _check_slots(self, runs):
        """Each slot has one run, or passed while nobody could queue it and went into the next one's catch-up."""
        slots = defaultdict(list)
        for run in runs:
            slots[run.qpi].append(run.run_time)
        [times] = set(map(tuple, slots.values()))
        assert len(set(times)) == len(times) and not any(each.second or each.microsecond for each in times)
        with self.context.store.read() as connection:
            queued = connection.execute(select(tables.runs.c.run_time, tables.runs.c.queued_at).distinct()).all()
        assert all(slot <= when < slot + MINUTE for slot, when in queued)
        return sum((later - earlier) // MINUTE - 1 for earlier, later in pairwise(times)) * len(slots)

    def _check_verdicts(self, runs):
        notes = Counter(tuple(json.loads(line)) for line in (self.folder / "checks.jsonl").read_text().splitlines())
        assert max(notes.values()) == 1
        for run in runs:
            if run.state == "completed":
                assert (run.qpi, run.run_time.isoformat(), run.outcome) in notes
                assert (run.outcome == "pass") == should_pass(int(run.qpi[1:]), run.run_time)

    def _check_alerts(self, runs):
        with self.context.store.read() as connection:
            alerts = set(connection.scalars(select(tables.alerts.c.uid)))
            failed_runs = connection.scalars(select(tables.incidents.c.failed_runs)).all()
        received = {alert["id"]: alert for alert in self.hook.received}
        assert set(received) == alerts
        assert sum(alert["event"] == "opened" for alert in received.values()) == len(failed_runs)
        assert sum(failed_runs) == sum(run.outcome in ("fail", "error") for run in runs)
        return {
            "incidents": len(failed_runs),
            "alerts": len(alerts),
            "sent twice": len(self.hook.received) - len(alerts),
        }
