"""How old a dataset was at earlier times, worked out from its own timestamps, for freshness to learn its cadence."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from sqlglot import exp

from console.checking.history import Timelines, depth_of
from console.checking.reader import Reader
from console.checking.scans import group_of
from console.checking.targets import Bound
from console.dialects import syntax
from console.judging.periods import period_start, periods_before, shifted
from console.model.columns import Family
from console.model.history import Grain
from console.rules.kinds.freshness import Freshness
from console.rules.measuring import Rows, grouped
from console.rules.rule import Reading
from console.rules.times import TimeColumn, just_after

_LOOK_BACK = {Grain.HOUR: 24 * 21, Grain.DAY: 56, Grain.WEEK: 26, Grain.MONTH: 24}


def step_of(bound: Bound) -> Grain:
    return (bound.scope.batch.grain if bound.scope.batch else None) or Grain.DAY


def earlier_times(bound: Bound) -> list[datetime]:
    """The run's time of day, in each of the periods before it."""
    now, step = bound.scope.now, step_of(bound)
    start = period_start(now, step)
    return [each + (now - start) for each in periods_before(start, step, min(depth_of(bound), _LOOK_BACK[step]))]


def _column(bound: Bound) -> TimeColumn:
    assert isinstance(bound.rule, Freshness)
    return bound.rule.time_column(bound.scope)


def _seen_until(bound: Bound, time: datetime) -> datetime:
    """Rows often carry times from before they were loaded. All that is sure is that the run's own batch was there."""
    batch = bound.scope.batch
    if batch and batch.grain and batch.lag:
        return shifted(period_start(time, batch.grain), batch.grain, 1 - batch.lag)
    return just_after(time)


def _rows(bound: Bound, times: Sequence[datetime]) -> Rows:
    column, batch = _column(bound), bound.scope.batch
    is_date = column.column.family is Family.DATE
    grain = Grain.DAY if is_date else batch.grain if batch and batch.grain and batch.lag else Grain.HOUR
    since = shifted(period_start(_seen_until(bound, times[0]), step_of(bound)), step_of(bound), -7)
    window = bound.rule.only(bound.scope, column.within(since, _seen_until(bound, times[-1])))
    return grouped(bound.scope, window, column.period(grain))


def arrivals_query(bound: Bound, times: Sequence[datetime]) -> exp.Select:
    return _rows(bound, times).select([syntax.named(syntax.call("MAX", _column(bound).value), "newest")])


def ages_at(reader: Reader, bound: Bound, times: Sequence[datetime]) -> Timelines:
    rows, column = _rows(bound, times), _column(bound)
    arrivals: dict[str, list[float]] = defaultdict(list)
    for row in reader.rows(arrivals_query(bound, times)):
        arrivals[group_of(rows, row)[1]].append(column.read(row[-1]).timestamp())
    cutoffs = [_seen_until(bound, time).timestamp() for time in times]
    ages: Timelines = {}
    for segment, moments in arrivals.items():
        moments.sort()
        ages[segment] = [
            (time, Reading((time.timestamp() - moments[index - 1]) / 3600, rows=1))
            for time, cutoff in zip(times, cutoffs, strict=True)
            if (index := bisect_left(moments, cutoff))
        ]
    return ages
