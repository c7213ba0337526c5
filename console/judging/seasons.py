"""Which earlier batches a batch is compared with, and which of them fall at the same place in the cycle."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from statistics import median

from console.model.history import Grain

WINDOW = 98
"""Fourteen weeks of days, which hold three month ends."""
MINIMUM = {Grain.HOUR: 28, Grain.DAY: 14, Grain.WEEK: 8, Grain.MONTH: 8, None: 14}
_FREQUENT = 4 / 1440
"""Runs closer than this, in days, leave too short a history to learn a daily cycle from."""


@dataclass(frozen=True, slots=True)
class Cycle:
    slot: Callable[[datetime], Hashable]
    length: int
    """How many batches in a row make a fair sample of the slots."""


WEEKDAYS = Cycle(datetime.weekday, 7)
HOURS = Cycle(lambda at: (at.weekday() >= 5, at.hour), 24)
MONTHS = Cycle(lambda at: at.month, 12)
NO_CYCLE = Cycle(lambda at: None, 7)


def in_days(at: datetime) -> float:
    return at.toordinal() + (at.hour * 3600 + at.minute * 60 + at.second + at.microsecond / 1e6) / 86_400


def comparable(days: Sequence[float], index: int, depth: int, grain: Grain | None) -> tuple[Sequence[int], Cycle]:
    """The positions that `index` learns from, among the `depth` before it. `days` are the times, from `in_days`."""
    earlier = range(max(0, index - depth), index)
    if grain is Grain.DAY:
        return earlier, WEEKDAYS
    if grain is Grain.WEEK:
        return earlier, NO_CYCLE
    if grain is Grain.MONTH:
        return earlier, MONTHS if len(earlier) >= 24 else NO_CYCLE
    gap = 1 / 24 if grain else median(days[b] - days[a] for a, b in pairwise(earlier[-29:]))
    if gap > 0.75:
        return earlier[-WINDOW:], WEEKDAYS if gap < 4 else NO_CYCLE
    same_time = _same_time_of_day(days, index, earlier.start, max(gap, 1 / 24) / 2)
    if len(same_time) >= MINIMUM[Grain.DAY]:
        return same_time, WEEKDAYS
    if gap < _FREQUENT or days[index] - days[earlier.start] < 1:
        return earlier[-WINDOW:], NO_CYCLE
    # Too young to know each weekday: working days learn from working days, and weekends from weekends.
    step = max(round(1 / 24 / gap), 1)
    hourly = range(index - step, earlier.start - 1, -step)[::-1] or earlier
    alike = [other for other in hourly if _is_weekend(days[other]) == _is_weekend(days[index])]
    others = [other for other in hourly if _is_weekend(days[other]) != _is_weekend(days[index])]
    return alike if not others or days[index] - days[(alike or [index])[0]] >= 1 else others, HOURS


def _is_weekend(day: float) -> bool:
    return (int(day) - 1) % 7 >= 5


def _same_time_of_day(days: Sequence[float], index: int, first: int, tolerance: float) -> list[int]:
    found: list[int] = []
    end = index
    for back in range(1, min(WINDOW, int(days[index] - days[first] + tolerance)) + 1):
        wanted = days[index] - back
        after = bisect_left(days, wanted, first, end)
        if after == end or (after > first and wanted - days[after - 1] < days[after] - wanted):
            after -= 1
        if after >= first and abs(days[after] - wanted) <= tolerance:
            found.append(after)
            end = after
    return found[::-1]
