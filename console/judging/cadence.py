"""How old a table's newest row may be, learned from how old it has been."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import datetime

from console.judging.calendar import Calendar, shifted
from console.judging.learning import Point
from console.judging.pattern import middle, quantile
from console.judging.seasons import Cycle

MARGIN = 0.25
LEAST_HOURS = 0.25


def stall_start(points: Sequence[Point], first: int, index: int) -> int:
    """The first of the points just before `index` that saw nothing new. A stall must not teach its own age."""
    while index - 1 > first and _saw_nothing_new(points[index - 2], points[index - 1]):
        index -= 1
    return index


def oldest_allowed(history: Sequence[Point], at: datetime, cycle: Cycle, stretch: float, calendar: Calendar) -> float:
    ages: dict[Hashable, list[float]] = defaultdict(list)
    for point in history:
        ages[cycle.slot(point.at)].append(max(point.value, 0))
    usual = {slot: middle(group) for slot, group in ages.items()}
    spread = quantile([abs(age - usual[slot]) for slot, group in ages.items() for age in group], 0.75)
    peers = ages.get(cycle.slot(at))
    high = quantile(peers, 0.8) if peers else max(usual.values())
    allowed = high + stretch * max(MARGIN * high, 5 * spread, LEAST_HOURS)
    if max(usual.values()) - min(usual.values()) >= 20:  # it rests on some days, so it may on holidays
        allowed += _holiday_hours(at, allowed, calendar)
    return allowed


def _saw_nothing_new(before: Point, after: Point) -> bool:
    elapsed = (after.at - before.at).total_seconds() / 3600
    # Wall time jumps by an hour when the clocks change.
    return after.value > before.value and any(
        abs(after.value - before.value - elapsed - jump) <= 0.01 * abs(elapsed) for jump in (0, -1, 1)
    )


def _holiday_hours(at: datetime, allowed: float, calendar: Calendar) -> float:
    """A day for each holiday that the wait spans, and for each weekend day that a holiday joins to it."""
    extra = 0
    for back in range(31):
        day = shifted(at.date(), -back)
        if 24 * (back - 1) > allowed + extra:
            break
        if calendar.is_holiday(day) or (extra and day.weekday() >= 5):
            extra += 24
    return extra
