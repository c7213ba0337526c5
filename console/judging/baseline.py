"""Learned bands: the median for this weekday and hour, at the recent level, give or take the usual noise."""

import math
import statistics
from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import date

from console.judging import cadence
from console.judging.calendar import Calendar, DayKind, day_kind, shifted
from console.judging.learning import Learning, Point, Scale, Sensitivity
from console.judging.month_days import monthly_effect
from console.judging.pattern import Pattern, fit, middle
from console.judging.scales import axis_for, count_noise, percent_noise
from console.judging.seasons import MINIMUM, WEEKDAYS, WINDOW, Cycle, comparable, in_days
from console.model.history import Grain
from console.model.results import Band

__all__ = ["Learning", "Point", "Scale", "Sensitivity", "depth", "learn_bands", "zscore_band"]

_DEPTHS = {Grain.HOUR: 24 * 42, Grain.DAY: WINDOW, Grain.WEEK: 52, Grain.MONTH: 48, None: 24 * 21}
IDLE_ROWS = 3
HOLIDAY_DROP = 1.5
NEAR_DROP = 0.1
NEAR_SHARE = 0.5
UP = 0.1


def depth(grain: Grain | None) -> int:
    """The most earlier points that a band depends on."""
    return _DEPTHS[grain]


def learn_bands(
    points: Sequence[Point],
    start: int,
    *,
    grain: Grain | None,
    scale: Scale,
    sensitivity: Sensitivity,
    calendar: Calendar,
) -> list[Band | Learning]:
    """A band for each of `points[start:]`, from the `depth(grain)` points before it. Points ascend in time."""
    days = [in_days(point.at) for point in points]

    def band(index: int) -> Band | Learning:
        need = MINIMUM[grain]
        if index < need:
            return Learning(index, need)
        positions, cycle = comparable(days, index, depth(grain), grain)
        positions = [position for position in positions if math.isfinite(points[position].value)]
        if len(positions) < min(need, 8):
            return Learning(len(positions), need)
        if scale is Scale.AGE:
            end = cadence.stall_start(points, max(0, index - depth(grain)), index)
            history = [points[position] for position in positions if position < end]
            if len(history) < 7:
                return Learning(len(history), need)
            return Band(None, cadence.oldest_allowed(history, points[index].at, cycle, sensitivity.stretch, calendar))
        history = [points[position] for position in positions]
        times = [days[position] - days[index] for position in positions]
        return _band(history, times, points[index], cycle, grain, scale, sensitivity.stretch, calendar)

    return [band(index) for index in range(start, len(points))]


def zscore_band(values: Sequence[float], k: float, last: int) -> Band | Learning:
    """The mean of the `last` values, give or take `k` sample standard deviations."""
    recent = [value for value in values if math.isfinite(value)][-last:]
    need = max(last, 2)
    if len(recent) < need:
        return Learning(len(recent), need)
    mean, reach = statistics.mean(recent), k * statistics.stdev(recent)
    return Band(mean - reach, mean + reach)


def _kind(calendar: Calendar, day: date, grain: Grain | None) -> DayKind:
    if grain is Grain.WEEK and any(calendar.is_holiday(shifted(day, days)) for days in range(7)):
        return DayKind.NEAR_HOLIDAY
    return DayKind.ORDINARY if grain in (Grain.WEEK, Grain.MONTH) else day_kind(calendar, day)


def _band(
    history: Sequence[Point],
    times: Sequence[float],
    point: Point,
    cycle: Cycle,
    grain: Grain | None,
    scale: Scale,
    stretch: float,
    calendar: Calendar,
) -> Band:
    values = [earlier.value for earlier in history]
    dates = [earlier.at.date() for earlier in history]
    slots = [cycle.slot(earlier.at) for earlier in history]
    slot = cycle.slot(point.at)
    usable = [_kind(calendar, day, grain) is DayKind.ORDINARY for day in dates]
    if sum(usable) < 14:
        usable = [True] * len(history)
    idle: set[Hashable] = set()
    if scale is Scale.COUNT:
        groups = defaultdict(list)
        for own, value in zip(slots, values, strict=True):
            groups[own].append(value)
        idle = {own for own, group in groups.items() if middle(group) <= IDLE_ROWS}
        alike = [use and (own in idle) == (slot in idle) for use, own in zip(usable, slots, strict=True)]
        usable = alike if any(alike) else usable
    axis = axis_for(scale, values)
    places = [axis.to(value) for value in values]
    pattern = fit(times, places, slots, usable, slot=slot, block=cycle.length, margin=axis.margin, stretch=stretch)
    low, high = _centres(pattern, slot, _kind(calendar, point.at.date(), grain))
    if cycle is WEEKDAYS:
        down, up = monthly_effect(point.at.date(), dates, pattern.errors, pattern.reach, calendar)
        low, high = low + down, high + up
    lowest, highest = axis.back(low - pattern.reach), axis.back(high + pattern.reach)
    if scale is Scale.COUNT:
        lowest = max(0, min(lowest, count_noise(axis.back(low), pattern.spread, stretch)[0]))
        highest = max(highest, count_noise(axis.back(high), pattern.spread, stretch)[1])
        return Band(math.floor(lowest), math.ceil(highest))
    if scale is Scale.PERCENT:
        if point.rows:
            lowest = min(lowest, percent_noise(axis.back(low), point.rows, stretch)[0])
            highest = max(highest, percent_noise(axis.back(high), point.rows, stretch)[1])
        return Band(max(lowest, 0), min(highest, 100))
    return Band(lowest, highest)


def _centres(pattern: Pattern, slot: Hashable, kind: DayKind) -> tuple[float, float]:
    quiet, busy = min(pattern.offsets.values()), max(pattern.offsets.values())
    low, high = pattern.offsets.get(slot, quiet), pattern.offsets.get(slot, busy)
    if kind is DayKind.HOLIDAY:
        low, high = quiet - HOLIDAY_DROP, high + UP
    elif kind is DayKind.NEAR_HOLIDAY:
        low, high = low + NEAR_SHARE * (quiet - low) - NEAR_DROP, high + UP
    return pattern.level + low, pattern.level + high
