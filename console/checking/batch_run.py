"""Check several QPIs at once, with no store."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from console.checking.check import check, result_of
from console.checking.job import Job
from console.model.clock import Clock
from console.model.results import Result
from console.settings import Settings


def check_all(jobs: Sequence[Job], settings: Settings, clock: Clock) -> list[Result]:
    """They start in the order given, and their results come in it."""

    def timed(job: Job) -> Result:
        started = clock()
        return result_of(job.qpi, check(job), job.run_time, started, clock())

    used = {job.qpi.warehouse for job in jobs}
    caps = [each.max_concurrent for name, each in settings.warehouses.items() if name in used]
    with ThreadPoolExecutor(min([settings.concurrency, *caps])) as pool:
        try:
            return list(pool.map(timed, jobs))
        except KeyboardInterrupt:
            for job in jobs:
                job.cancellation.cancel()
            raise
