"""Check one QPI. The command line, the worker and the builder's preview all come through here."""

import logging
import time
from dataclasses import replace
from datetime import datetime

from console.checking.job import Job
from console.checking.precheck import check_selection, refuse_blocked
from console.checking.probes import check_probe
from console.checking.reader import open_reader
from console.checking.rule_sets import check_rules
from console.definitions.qpi import Qpi
from console.model.errors import CheckError, QpiError
from console.model.limits import clipped
from console.model.outcomes import Outcome, State, Trigger
from console.model.results import Result, Verdict

_LONGEST_PAUSE = 30
_log = logging.getLogger(__name__)


def check(job: Job) -> Verdict:
    """Never raises: whatever goes wrong is an Error. After one, it tries again as often as the QPI allows."""
    qpi = job.qpi
    try:
        check_selection(qpi, job.selection)
        refuse_blocked(job)
    except QpiError as error:
        return _error(job, str(error))
    end = time.monotonic() + (qpi.total_timeout_seconds or float("inf"))
    seconds = min(qpi.timeout_seconds, qpi.total_timeout_seconds or qpi.timeout_seconds)
    for attempt in range(1, qpi.retries + 2):
        verdict, pause = _attempt(job, seconds), min(2 ** (attempt - 2), _LONGEST_PAUSE)
        seconds = min(qpi.timeout_seconds, end - time.monotonic() - pause)
        if (
            verdict.outcome is not Outcome.ERROR
            or attempt > qpi.retries
            or seconds <= 0
            or job.cancellation.wait(pause)
        ):
            break
    if verdict.outcome is Outcome.ERROR and attempt > 1:
        return replace(verdict, error=clipped(f"After {attempt} attempts: {verdict.error}"))
    return verdict


def _attempt(job: Job, seconds: float) -> Verdict:
    sent: list[str] = []
    try:
        with open_reader(job, seconds=seconds, sent=sent) as reader:
            verdict = check_rules(job, reader) if job.qpi.rules else check_probe(job, reader)
    except CheckError as error:
        verdict = _error(job, str(error))
    except Exception as error:  # one QPI must not stop the others, whatever it trips over
        _log.debug("%s could not be checked", job.qpi.name, exc_info=True)
        verdict = _error(job, f"The check broke unexpectedly ({type(error).__name__}: {error}).")
    return replace(verdict, sql=tuple(sent))


def _error(job: Job, message: str) -> Verdict:
    return Verdict(Outcome.ERROR, error=clipped(message), mode=job.mode)


def result_of(
    qpi: Qpi, verdict: Verdict, run_time: datetime, started: datetime | None = None, finished: datetime | None = None
) -> Result:
    """A verdict that no store holds, in the shape of one that it does."""
    state = State.FAILED if verdict.outcome is Outcome.ERROR else State.COMPLETED
    shared = {name: value for name, value in vars(verdict).items() if name in Result.__dataclass_fields__}
    shared |= {"run_time": run_time, "started_at": started, "finished_at": finished}
    return Result(qpi.name, qpi.type, qpi.description, trigger=Trigger.MANUAL, state=state, **shared)
