"""`qpi worker` as a process, and what signals do to it."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from console.actions.runs import Request, start_runs
from tests.support.runs import ENDLESS, define, eventually, probe, recorded, run, silence_workers, states
from tests.support.stores import ADMIN


@contextmanager
def worker_mid_probe(context):
    define(context, probe("a"), probe("endless", ENDLESS))
    start_runs(context, ADMIN, Request(everything=True))
    places = ["--store", context.settings.store, "--warehouse", context.settings.warehouses["default"].url]
    command = [Path(sys.executable).with_name("qpi"), "worker", *places]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as worker:
        try:
            eventually(lambda: states(context) == ["completed", "running"])
            yield worker
        finally:
            worker.kill()


def test_a_killed_workers_run_becomes_failed_and_the_qpi_runs_again(sqlite_context):
    with worker_mid_probe(sqlite_context) as worker:
        worker.kill()
    define(sqlite_context, probe("endless"))
    silence_workers(sqlite_context)
    assert run(sqlite_context, "endless").outcome == "pass"
    lost = recorded(sqlite_context)[1]
    assert (lost.state, lost.outcome) == ("failed", "error") and "worker stopped answering" in lost.error


def test_a_second_sigterm_hands_the_run_back_without_waiting(sqlite_context):
    with worker_mid_probe(sqlite_context) as worker:
        assert any(line.endswith(": Pass\n") for line in worker.stderr)
        worker.terminate()
        assert any("Stopping" in line for line in worker.stderr)
        assert states(sqlite_context) == ["completed", "running"]
        worker.terminate()
        assert "Traceback" not in worker.stderr.read()
    assert states(sqlite_context) == ["completed", "queued"]
