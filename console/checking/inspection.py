"""One run's look at one dataset: find its rows, measure them, and judge each rule."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from console.checking import arrivals, counterparts, increments, probe_form
from console.checking.batches import Batches
from console.checking.history import Past, Timelines, background, depth_of, learns_from_batches
from console.checking.job import Job
from console.checking.known_rows import without_known
from console.checking.reader import Reader
from console.checking.scans import Scan, Wrap, empty_reading, scan
from console.checking.targets import Bound, Source, Target, bind, is_rule_fault
from console.checking.verdicts import rule_result
from console.checking.windows import Window
from console.dialects.syntax import Expr
from console.model.errors import CheckError
from console.model.limits import SEGMENTS, clipped
from console.model.outcomes import Mode, Outcome
from console.model.results import RuleResult
from console.rules.baselines import Excused, baselines
from console.rules.kinds.freshness import Freshness
from console.rules.kinds.metrics import Reconcile
from console.rules.kinds.schema import Schema
from console.rules.measuring import Rows, grouped
from console.rules.row_rule import RowRule
from console.rules.rule import Reading
from console.rules.scope import Scope
from console.rules.times import When

_TOO_MANY = f"There are more than {SEGMENTS:,} segments, and the rest were not judged. Use fewer columns in segment_by."


def whole_target(job: Job, source: Source) -> Target:
    """With open bounds, whose type is known only once the columns are."""
    target = bind(job, source)
    axis = increments.marker_axis(job, target.scope)
    return bind(job, source, axis.bounds_sql()) if axis else target


def find_window(job: Job, reader: Reader, source: Source, whole: Target) -> Window:
    if job.mode is Mode.SELECTIVE:
        return increments.selective_window(job, whole.scope)
    if job.mode is Mode.INCREMENTAL:
        return increments.incremental_window(job, reader, beyond_marker(job, source, whole))
    if job.qpi.batch:
        return Batches(whole.scope, job.qpi.batch).window(reader, batch_depth(whole))
    return Window()


def batch_depth(target: Target) -> int:
    return max(map(depth_of, filter(learns_from_batches, target.rules)), default=0)


def beyond_marker(job: Job, source: Source, whole: Target) -> increments.Axis:
    """The incremental column, in a dataset whose own lower bound is the marker's."""
    axis = increments.marker_axis(job, whole.scope)
    assert axis, "an incremental run of another QPI is refused"
    return replace(axis, scope=bind(job, source, axis.bounds_sql(increments.lower_edge(job, axis))).scope)


@dataclass
class Inspection:
    job: Job
    reader: Reader
    source: Source
    whole: Target
    window: Window
    remark: str = ""
    """Why there were no rows, if there were none."""
    _found: Scan = field(default_factory=Scan)

    @classmethod
    def start(cls, job: Job, reader: Reader, source: Source) -> "Inspection":
        whole = whole_target(job, source)
        return cls(job, reader, source, whole, find_window(job, reader, source, whole))

    @cached_property
    def target(self) -> Target:
        has_bounds = self.job.qpi.incremental and self.window.bounds_sql
        return bind(self.job, self.source, self.window.bounds_sql) if has_bounds else self.whole

    @cached_property
    def rows(self) -> Rows:
        return grouped(self.target.scope, self.window.condition)

    @cached_property
    def batches(self) -> Batches | None:
        batch = self.job.qpi.batch
        return Batches(self.whole.scope, batch) if batch and self.job.mode is not Mode.SELECTIVE else None

    @property
    def scanned_rules(self) -> list[Bound]:
        ageing = {bound.name for bound in self.ageing_rules}
        return [b for b in self.target.rules if not isinstance(b.rule, Schema) and b.name not in ageing]

    @property
    def ageing_rules(self) -> list[Bound]:
        """Freshness looks at the whole dataset, so it shares the scan only if that does too."""
        return [b for b in self.whole.rules if isinstance(b.rule, Freshness) and self.window.condition is not None]

    def ageing_rows(self, bound: Bound, start: When | None) -> list[Rows]:
        """Where to look for the newest value: first, if that is enough, no further back than the batch."""
        assert isinstance(bound.rule, Freshness)
        everything = [grouped(bound.scope, None)]
        if start is None or bound.scope.segments or bound.rule.due:
            return everything
        return [grouped(bound.scope, bound.rule.time_column(bound.scope).within(start, None)), *everything]

    @property
    def wrap(self) -> Wrap | None:
        """A single rule is sent as a probe."""
        qpi = self.job.qpi
        if len(qpi.rules) > 1 or probe_form.obstacle(qpi) or not self.scanned_rules:
            return None
        return partial(probe_form.as_probe_query, qpi, self.scanned_rules)

    def same_rows(self, other: Scope) -> Expr | None:
        if self.batches and self.window.start:
            return Batches(other, self.batches.batch).window_at(self.window.start).condition
        if bounds := self.window.bounds:
            axis = increments.Axis(other, other.column(bounds.column))
            return axis.between(*(None if edge is None else axis.parse(edge) for edge in (bounds.lower, bounds.upper)))
        return self.window.condition

    @property
    def total_rows(self) -> int:
        return self._found.rows

    def judge(self, past: Past) -> list[RuleResult]:
        self._measure()
        found = self._found
        learning = [b for b in self.target.rules if learns_from_batches(b) and b.name not in found.errors]
        histories = (
            past.earlier_batches(self.reader, self.batches, self.window, learning, found)
            if self.batches and learning
            else {}
        )
        results = list(self.target.broken)
        for bound in self.target.rules:
            try:
                if isinstance(history := found.errors.get(bound.name) or histories.get(bound.name), CheckError):
                    raise history
                results += self._judge_rule(bound, past, history)
            except CheckError as error:
                if not is_rule_fault(error):
                    raise
                results.append(bound.result(Outcome.ERROR, clipped(str(error))))
        if found.is_cut:
            results.append(RuleResult("segment_by", "segments", Outcome.ERROR, _TOO_MANY, self.target.rules[0].table))
        return results

    def _measure(self) -> None:
        self._found = found = scan(self.reader, self.rows, self.scanned_rules, wrap=self.wrap)
        if self.batches and found.readings and not found.rows:
            self.remark = self.batches.why_empty(self.reader, self.window.start)
        for bound in self.ageing_rules:
            for rows in self.ageing_rows(bound, self.window.start):
                ages = scan(self.reader, rows, [bound])
                if any(reading.value is not None for reading in ages.readings.get(bound.name, {}).values()):
                    break
            found.readings |= ages.readings
            found.errors |= ages.errors
            found.is_cut |= ages.is_cut

    def _judge_rule(self, bound: Bound, past: Past, history: Timelines | None) -> list[RuleResult]:
        job, rule = self.job, bound.rule
        readings = {segment: each for (_, segment), each in self._found.readings.get(bound.name, {}).items()}
        if isinstance(rule, RowRule) and bound.scope.row_key:
            readings = without_known(job, self.reader, self.rows, bound, readings)
        if isinstance(rule, Reconcile):
            figures, absent = counterparts.references(job, self.reader, bound, self.same_rows)
            readings = self._with_missing(bound, readings, list(figures))
            return [rule_result(bound, each, reading, figures.get(each, absent)) for each, reading in readings.items()]
        if job.mode is Mode.SELECTIVE and not isinstance(rule, Schema):
            excuse = Excused("a selective run is not held against history") if depth_of(bound) else None
            return [rule_result(bound, *each, excuse) for each in self._with_missing(bound, readings, []).items()]

        at, setting = self.window.start or job.now, background(job)
        if history is None and isinstance(rule, Freshness) and self.batches and depth_of(bound):
            at, setting = job.now, replace(setting, grain=arrivals.step_of(bound))
            history = arrivals.ages_at(self.reader, bound, arrivals.earlier_times(bound))
        by_run = history is None and (not self.batches or isinstance(rule, Schema))
        if by_run:
            at, history = job.now, past.earlier_runs(bound) if depth_of(bound) else {}
        earlier = history or {}
        active = [segment for segment, line in earlier.items() if any(reading.rows for _, reading in line)]
        readings = self._with_missing(bound, readings, active)
        if by_run:
            past.remember(bound, {segment: {at.timestamp(): reading} for segment, reading in readings.items()})
        lines = {segment: [*earlier.get(segment, ()), (at, reading)] for segment, reading in readings.items()}
        return [
            rule_result(bound, segment, line[-1][1], baselines(rule, line, len(line) - 1, setting)[0])
            for segment, line in lines.items()
        ]

    def _with_missing(self, bound: Bound, readings: dict[str, Reading], expected: Sequence[str]) -> dict[str, Reading]:
        """A segment that was expected and is not there has no rows. With none at all, the rule is judged once."""
        missing = [] if self._found.is_cut else sorted(segment for segment in expected if segment not in readings)
        return readings | {segment: empty_reading(bound) for segment in missing or ([] if readings else [""])}
