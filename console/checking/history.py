"""Each rule's earlier readings: from the warehouse's batches or, without those, from earlier runs."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, partial

from console.checking.batches import Batches
from console.checking.job import Job
from console.checking.reader import Reader
from console.checking.scans import Scan, empty_reading, scan
from console.checking.targets import Bound
from console.checking.windows import Window
from console.definitions.qpi import digest
from console.model.errors import CheckError
from console.model.history import Measurement
from console.model.limits import SEGMENTS
from console.rules.baselines import Background, history_depth
from console.rules.kinds.freshness import Freshness
from console.rules.kinds.schema import Schema
from console.rules.row_rule import RowRule
from console.rules.rule import Reading

Timeline = list[tuple[datetime, Reading]]
Timelines = dict[str, Timeline]
"""By segment."""
Cells = dict[str, dict[float, Reading]]
"""By segment, and then by the batch's start as a POSIX time."""

MAY_STILL_CHANGE = 3
"""The latest earlier batches, which a learned rule measures again each run in case rows came late."""


def background(job: Job) -> Background:
    qpi, memory = job.qpi, job.memory
    given = {"calendar": qpi.calendar.calendar} if qpi.calendar else {}
    grain = qpi.batch.grain if qpi.batch else None
    return Background(grain, normal_since=memory.normal_since, expected_days=memory.expected_days, **given)


def depth_of(bound: Bound) -> int:
    return history_depth(bound.rule, bound.scope.batch.grain if bound.scope.batch else None)


def learns_from_batches(bound: Bound) -> bool:
    return bool(bound.scope.batch and depth_of(bound)) and not isinstance(bound.rule, Freshness | Schema)


def series_of(job: Job, bound: Bound) -> str:
    qpi, rule = job.qpi, bound.rule
    dataset: list[object] = [qpi.warehouse, bound.table, qpi.query, bound.column]
    if not isinstance(rule, Schema):
        batch = qpi.batch and [qpi.batch.column, qpi.batch.grain, qpi.timezone]
        dataset += [qpi.where, qpi.segment_by, batch, job.mode]
    return f"{rule.name or rule.default_name}#{digest([dataset, rule.what_it_measures])}"


class Past:
    """What is remembered, and what this run adds to it."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._stored: dict[str, list[Measurement]] = defaultdict(list)
        for measurement in job.memory.measurements:
            self._stored[measurement.series].append(measurement)
        self._new: dict[tuple[str, str, datetime], Measurement] = {}

    @property
    def measurements(self) -> tuple[Measurement, ...]:
        return tuple(self._new.values())

    def remember(self, bound: Bound, cells: Cells) -> None:
        series = series_of(self._job, bound)
        for segment, readings in cells.items():
            for moment, reading in readings.items():
                at, detail = datetime.fromtimestamp(moment, UTC), [reading.rows, reading.detail]
                self._new[series, segment, at] = Measurement(series, segment, at, reading.value, detail)

    def cells(self, bound: Bound) -> Cells:
        cells: Cells = defaultdict(dict)
        for each in self._stored[series_of(self._job, bound)]:
            rows, detail = each.detail
            total = rows if isinstance(bound.rule, RowRule) else None
            cells[each.segment][each.at.timestamp()] = Reading(each.value, rows, total=total, detail=detail)
        return cells

    def earlier_runs(self, bound: Bound) -> Timelines:
        now, depth = self._job.now, depth_of(bound)
        timelines = {
            segment: [
                (datetime.fromtimestamp(at, now.tzinfo), each)
                for at, each in sorted(runs.items())
                if at < now.timestamp()
            ]
            for segment, runs in self.cells(bound).items()
        }
        return {segment: timeline[-depth:] for segment, timeline in timelines.items()}

    def earlier_batches(
        self, reader: Reader, batches: Batches, window: Window, rules: Sequence[Bound], present: Scan
    ) -> dict[str, Timelines | CheckError]:
        """One grouped query for all the rules, reaching back only as far as one of them has nothing remembered."""
        if not window.start or not window.earlier:
            return {bound.name: {} for bound in rules}
        wanted = {bound.name: window.earlier[-depth_of(bound) :] for bound in rules}
        known = {bound.name: {} if bound.rule.compare else self.cells(bound) for bound in rules}
        since = min(_first_unknown(wanted[name], cells) for name, cells in known.items())
        again = [start for start in window.earlier if start >= since]
        found = scan(reader, batches.rows_between(since, window.start), rules, batches=len(again))
        started = cache(partial(batches.started, reader, window.start))
        histories: dict[str, Timelines | CheckError] = {}
        for bound in rules:
            if error := history_error(found, bound):
                histories[bound.name] = error
                continue
            cells, fresh, empty = known[bound.name], cells_of(found, bound, batches), empty_reading(bound)
            segments = {*fresh, *(segment for segment, each in cells.items() if _has_rows(each))}
            segments |= {segment for _, segment in present.readings[bound.name]}  # it may be back after a long gap
            # Every batch gets a reading without a segment, which is how the next run knows that it was measured.
            filled = {
                segment: {start.timestamp(): fresh.get(segment, {}).get(start.timestamp(), empty) for start in again}
                for segment in {"", *segments}
            }
            if not bound.rule.compare:
                self.remember(bound, filled)
            merged = {segment: cells.get(segment, {}) | readings for segment, readings in filled.items()}
            histories[bound.name] = timelines(merged, wanted[bound.name], empty, started)
        return histories


def _has_rows(readings: Mapping[float, Reading]) -> bool:
    return any(reading.rows for reading in readings.values())


def _first_unknown(wanted: Sequence[datetime], cells: Cells) -> datetime:
    settled = wanted[:-MAY_STILL_CHANGE]
    return next((start for start in settled if start.timestamp() not in cells.get("", {})), wanted[len(settled)])


def history_error(found: Scan, bound: Bound) -> CheckError | None:
    if found.is_cut:
        return CheckError(f"The batches have more than {SEGMENTS:,} segments each. Use fewer columns in segment_by.")
    return found.errors.get(bound.name)


def cells_of(found: Scan, bound: Bound, batches: Batches) -> Cells:
    cells: Cells = defaultdict(dict)
    moment = cache(lambda batch: batches.column.read(batch).timestamp())
    for (batch, segment), reading in found.readings[bound.name].items():
        cells[segment][moment(batch)] = reading
    return cells


def timelines(
    cells: Cells, starts: Sequence[datetime], empty: Reading, started: Callable[[], Mapping[str, float]]
) -> Timelines:
    """A segment's history starts at its first row, and from then on a batch without it has 0 rows."""
    moments = [start.timestamp() for start in starts]
    found = {}
    for segment, readings in cells.items():
        line = [(start, readings.get(moment, empty)) for start, moment in zip(starts, moments, strict=True)]
        first = next((index for index, (_, reading) in enumerate(line) if reading.rows), len(line))
        is_placeholder = not segment and len(cells) > 1
        if first and not is_placeholder:  # a rule's own filter may leave it none of the segment's first rows
            line = line[min(first, bisect_left(moments, started().get(segment, math.inf))) :]
        found[segment] = [] if is_placeholder else line
    return found
