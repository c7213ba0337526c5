"""Judge each past batch from the ones before it, as a run just after it would have. Nothing is recorded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from functools import cache

from console.checking import arrivals, history
from console.checking.batches import Batches
from console.checking.check import result_of
from console.checking.inspection import Inspection, batch_depth
from console.checking.job import Job
from console.checking.precheck import refuse_blocked
from console.checking.reader import Reader, open_reader
from console.checking.rule_sets import all_broken
from console.checking.scans import empty_reading, scan
from console.checking.targets import Bound, Source, Target, bind, sources
from console.checking.verdicts import rule_result, verdict_of
from console.judging.periods import period_start, shifted
from console.model.errors import Refused
from console.model.limits import BACKTEST_BATCHES
from console.model.outcomes import Mode, Outcome
from console.model.results import Result, RuleResult
from console.rules.baselines import Background, baselines
from console.rules.kinds.freshness import Freshness
from console.rules.kinds.metrics import RowCount
from console.rules.kinds.schema import Schema
from console.rules.placeholders import TIMES, names_in
from console.rules.scope import Batch
from console.rules.times import just_after

Judged = Iterator[tuple[datetime, RuleResult]]


def backtest(job: Job, first: date | None = None, last: date | None = None) -> list[Result]:
    """By default from the first batch with rows to the last. Raises Refused or CheckError."""
    refuse_blocked(job)
    qpi = job.qpi
    if not qpi.batch:
        raise Refused(
            f"{qpi.name} has no batches to go back over. Give it one, as in batch: {{column: day, grain: day}}."
        )
    if first and last and first > last:
        raise Refused(f"The backtest would start ({first}) after it ends ({last}). Swap the two.")
    results: dict[datetime, list[RuleResult]] = defaultdict(list)
    labels, broken = dict[datetime, str](), list[RuleResult]()
    with open_reader(job) as reader:
        for source in sources(job, reader):
            if not isinstance(source, Source):
                broken += all_broken(job, source, source[1])
                continue
            replay = _Replay(job, reader, source, qpi.batch)
            for start, result in replay.judge(first, last):
                results[start].append(result)
            labels |= {start: replay.batches.label(start) for start in results}
        sql = tuple(reader.sent[:1])
    verdicts = {start: verdict_of(qpi, found + broken, Mode.FULL) for start, found in sorted(results.items())}
    return [
        result_of(qpi, replace(verdict, batch=labels[start], sql=sql), _run_time(qpi.batch, start).astimezone(UTC))
        for start, verdict in verdicts.items()
    ]


def _run_time(batch: Batch, start: datetime) -> datetime:
    """The first moment at which a run would take this batch or, with lag 0, the last."""
    if batch.grain is None:
        return start
    return shifted(start, batch.grain, max(batch.lag, 1)) - timedelta(microseconds=not batch.lag)


class _Replay:
    def __init__(self, job: Job, reader: Reader, source: Source, batch: Batch) -> None:
        self.job, self.reader, self.source, self.batch = job, reader, source, batch
        self.target = bind(job, source)
        self.batches = Batches(self.target.scope, batch)

    def judge(self, first: date | None, last: date | None) -> Judged:
        rules = [bound for bound in self.target.rules if self._can_be_grouped(bound)]
        counter = Bound("", RowCount(), self.target.scope, {}, None, None)
        since, until = self._reach(first, last)
        found = scan(self.reader, self.batches.rows_between(since, until), [counter, *rules], batches=BACKTEST_BATCHES)
        if error := history.history_error(found, counter):
            raise error
        seen = sorted({self.batches.column.read(batch) for batch, _ in found.readings[""]})
        if not seen:
            self.batches.why_empty(self.reader, None)  # raises if the column holds no times
        starts = self._starts(seen, since, until if last else None)
        is_wanted = [not first or self.batches.end_of(start) > self._midnight(first) for start in starts]
        judged = [start for start, wanted in zip(starts, is_wanted, strict=True) if wanted]
        if not judged:
            return
        started = cache(lambda: self.batches.started(self.reader, until))
        for bound in self.target.rules:
            if error := found.errors.get(bound.name):
                yield from ((start, bound.result(Outcome.ERROR, str(error))) for start in judged)
            elif bound.name in found.readings:
                cells = history.cells_of(found, bound, self.batches) or {"": {}}
                lines = history.timelines(cells, starts, empty_reading(bound), started)
                yield from self._judge_lines(bound, lines, judged, history.background(self.job))
            elif self._is_plain_age(bound):
                yield from self._judge_ages(bound, judged)
        yield from self._judge_one_by_one(starts, judged)
        yield from ((start, result) for start in judged for result in self.target.broken)

    def _can_be_grouped(self, bound: Bound) -> bool:
        qpi = self.job.qpi
        dataset_moves = names_in(f"{qpi.query} {qpi.where}") & set(TIMES)
        return not (dataset_moves or bound.rule.depends_on_time or isinstance(bound.rule, Schema))

    def _is_plain_age(self, bound: Bound) -> bool:
        return isinstance(bound.rule, Freshness) and not bound.rule.due

    def _midnight(self, day: date) -> datetime:
        return datetime.combine(day, time(), self.job.qpi.zone)

    def _reach(self, first: date | None, last: date | None) -> tuple[datetime | None, datetime]:
        """From as far before the first batch as its history goes, to the end of the last that a run could take."""
        grain, now = self.batch.grain, self.job.now
        until = shifted(period_start(now, grain), grain, 1 - self.batch.lag) if grain else just_after(now)
        if last and last < now.date():
            final = self._midnight(last + timedelta(days=1)) - timedelta(microseconds=1)
            until = min(until, self.batches.end_of(period_start(final, grain)) if grain else just_after(final))
        if not first or not grain:
            return None, until
        return shifted(period_start(self._midnight(first), grain), grain, -batch_depth(self.target)), until

    def _starts(self, seen: list[datetime], since: datetime | None, until: datetime | None) -> list[datetime]:
        starts, grain = seen, self.batch.grain
        if grain and (start := since or (seen[0] if seen else None)):
            starts, end = [], until or (self.batches.end_of(seen[-1]) if seen else start)
            while start < end and len(starts) <= BACKTEST_BATCHES:
                starts.append(start)
                start = shifted(start, grain, 1)
        if len(starts) > BACKTEST_BATCHES:
            raise Refused(
                f"From {starts[0].date()} there are more than {BACKTEST_BATCHES:,} batches. Start the backtest later."
            )
        return starts

    def _judge_lines(
        self, bound: Bound, lines: history.Timelines, judged: Sequence[datetime], setting: Background
    ) -> Judged:
        depth, silent = history.depth_of(bound), set(judged)
        for segment, line in lines.items():
            skipped = sum(start < judged[0] for start, _ in line)
            expected = [None] * skipped + baselines(bound.rule, line, skipped, setting)
            latest = -depth - 1
            for index, (start, reading) in enumerate(line):
                latest = index if reading.rows else latest
                # As in a run, a segment that has had no rows for all of its history is forgotten.
                if index >= skipped and (not segment or index - latest <= depth):
                    silent.discard(start)
                    yield start, rule_result(bound, segment, reading, expected[index])
        for start in silent:
            line = [(start, empty_reading(bound))]
            yield start, rule_result(bound, "", line[0][1], baselines(bound.rule, line, 0, setting)[0])

    def _judge_ages(self, bound: Bound, judged: Sequence[datetime]) -> Judged:
        starts = {_run_time(self.batch, start): start for start in judged}
        at_first = replace(
            bound, scope=replace(bound.scope, placeholders=replace(bound.scope.placeholders, now=min(starts)))
        )
        lines = arrivals.ages_at(self.reader, bound, [*arrivals.earlier_times(at_first), *starts])
        setting = replace(history.background(self.job), grain=arrivals.step_of(bound))
        for at, result in self._judge_lines(bound, lines, list(starts), setting):
            yield starts[at], result

    def _judge_one_by_one(self, starts: Sequence[datetime], judged: Sequence[datetime]) -> Judged:
        """Rules whose SQL holds the run's time cannot share a grouped query, so each batch takes its own."""
        names = {b.name for b in self.target.rules if not self._can_be_grouped(b) and not self._is_plain_age(b)}
        if not names:
            return
        alone = [b for b in self.target.rules if b.name in names]
        if all(isinstance(bound.rule, Schema) for bound in alone):  # today's columns are all that can be known
            results = self._look(self.job, Target(self.target.scope, tuple(alone), ()), judged[0], ())
            yield from ((start, result) for start in judged for result in results)
            return
        for index, start in enumerate(starts[-len(judged) :], len(starts) - len(judged)):
            job = replace(self.job, run_time=_run_time(self.batch, start))
            target = bind(job, self.source)
            target = Target(target.scope, tuple(b for b in target.rules if b.name in names), ())
            yield from ((start, result) for result in self._look(job, target, start, tuple(starts[:index])))

    def _look(self, job: Job, target: Target, start: datetime, earlier: tuple[datetime, ...]) -> list[RuleResult]:
        window = self.batches.window_at(start, earlier)
        return Inspection(job, self.reader, self.source, target, window).judge(history.Past(job))
