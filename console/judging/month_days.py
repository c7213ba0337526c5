"""Days that are unusual every month: its end, its start, or a date such as pay day."""

from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from console.judging.calendar import Calendar, shifted
from console.judging.pattern import middle

_LAST = frozenset({-1, "last working day"})
_FIRST = frozenset({1, "first working day"})
_EDGES = _LAST | _FIRST | {-2, -3}


def monthly_effect(
    day: date, earlier: Sequence[date], errors: Sequence[float], reach: float, calendar: Calendar
) -> tuple[float, float]:
    """How far to move the band's lower and upper edge, given how such days differed in the last three months."""
    strays = [other for other, error in zip(earlier, errors, strict=True) if abs(error) > reach / 2]
    own = _names(day, calendar)
    effects = {}
    for name in own & frozenset().union(*(_names(other, calendar) for other in strays)):
        seen = [error for other, error in zip(earlier, errors, strict=True) if name in _names(other, calendar)][-3:]
        effect = middle(seen)
        agreeing = sum(error * effect > 0 and abs(error) > reach / 2 for error in seen)
        if agreeing >= 2 or (len(seen) == 1 and name in _EDGES):
            effects[name] = effect, agreeing == len(seen) > 1 and abs(effect) > reach
    # The peak is demanded only where it is due however the business reckons its months. Elsewhere it is allowed.
    due = any(all(name in effects and effects[name][1] for name in names) for names in (_LAST, _FIRST))
    moves = [effect for effect, _ in effects.values()] + ([] if due else [0])
    return min(moves), max(moves)


@lru_cache(maxsize=20_000)
def _names(day: date, calendar: Calendar) -> frozenset[int | str]:
    """The day of the month from its start and, near its end, from there."""
    names: set[int | str] = {day.day}
    names.update([-days for days in (1, 2, 3) if shifted(day, days).day == 1])
    if calendar.is_working_day(day):
        for name, step in (("last working day", 1), ("first working day", -1)):
            beyond = (shifted(day, step * days) for days in range(1, 32))
            if next((other for other in beyond if calendar.is_working_day(other)), day).month != day.month:
                names.add(name)
    return frozenset(names)
