"""Check a QPI that has rules: judge each dataset, then fetch what a recorded run keeps."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from console.checking import samples
from console.checking.history import Past
from console.checking.inspection import Inspection
from console.checking.job import Job
from console.checking.profiles import take_profile
from console.checking.reader import Reader
from console.checking.targets import Source, is_rule_fault, sources
from console.checking.verdicts import verdict_of
from console.model.errors import Cancelled, CheckError
from console.model.limits import clipped
from console.model.outcomes import Outcome, worst
from console.model.results import RuleResult, Verdict


def check_rules(job: Job, reader: Reader) -> Verdict:
    past, looks, results = Past(job), list[Inspection](), list[RuleResult]()
    for source in sources(job, reader):
        try:
            if not isinstance(source, Source):
                raise source[1]
            look = Inspection.start(job, reader, source)
            results += look.judge(past)
            looks.append(look)
        except CheckError as error:
            if not job.qpi.tag or not is_rule_fault(error):
                raise
            results += all_broken(job, source, error)
    verdict = verdict_of(
        job.qpi, results, job.mode, " ".join(dict.fromkeys(look.remark for look in looks if look.remark))
    )
    verdict = replace(verdict, measurements=past.measurements)
    if len(looks) == 1:
        verdict = _with_records(_with_window(verdict, looks[0]), looks[0])
    for look in looks if job.sampling else ():
        verdict = _with_profile(_with_samples(verdict, look), look)
    return _with_marker(job, verdict, looks[0].window.marker if looks else None)


def all_broken(job: Job, source: Source | tuple[str, CheckError], error: CheckError) -> list[RuleResult]:
    table, column = (source.dataset.label, source.tagged_column) if isinstance(source, Source) else (source[0], None)
    rules = zip(job.qpi.rule_names, job.qpi.rules, strict=True)
    return [RuleResult(name, rule.kind, Outcome.ERROR, clipped(str(error)), table, column) for name, rule in rules]


def _with_window(verdict: Verdict, look: Inspection) -> Verdict:
    start = look.window.start
    return replace(
        verdict, bounds=look.window.bounds, batch=look.batches.label(start) if look.batches and start else None
    )


def _with_marker(job: Job, verdict: Verdict, marker: str | None) -> Verdict:
    """Only rows that every rule judged, in a run that counts, are let past it."""
    if not job.qpi.incremental or verdict.error or not job.selection.counts:
        return verdict
    is_held = verdict.outcome is Outcome.FAIL and job.qpi.incremental.on_fail == "hold"
    return replace(verdict, held_marker=marker) if is_held else replace(verdict, marker=marker)


def _with_records(verdict: Verdict, look: Inspection) -> Verdict:
    """A pipeline goes on with the good rows, so rows that were not written are no Pass."""
    if not look.job.qpi.records or not look.job.records or verdict.error:
        return verdict
    from console.checking.records import write_records  # pyarrow is slow to import

    try:
        folder, remark = write_records(look, verdict)
    except Cancelled:
        raise
    except CheckError as error:
        outcome = worst([verdict.outcome, Outcome.ERROR])
        return replace(verdict, outcome=outcome, error=clipped(f"The records were not written. {error}"))
    return replace(verdict, records=folder, message=clipped(f"{verdict.message} {remark}".strip()))


def _with_samples(verdict: Verdict, look: Inspection) -> Verdict:
    failed = {result.identity for result in verdict.rules if result.failed_rows and result.outcome is not Outcome.PASS}
    for bound in [bound for bound in look.target.rules if bound.identity in failed][: samples.MOST_RULES]:
        with _if_possible():
            if sample := samples.take_sample(look.job, look.reader, look.rows, bound):
                verdict = replace(verdict, samples=(*verdict.samples, sample))
    return verdict


def _with_profile(verdict: Verdict, look: Inspection) -> Verdict:
    if look.job.qpi.profile and look.job.selection.counts:
        with _if_possible():
            day = (look.window.start or look.job.now).date()
            return replace(verdict, profile=take_profile(look.job, look.reader, look.rows, day))
    return verdict


@contextmanager
def _if_possible() -> Iterator[None]:
    """A verdict is not given up for the sake of an extra."""
    try:
        yield
    except Cancelled:
        raise
    except CheckError:
        pass
