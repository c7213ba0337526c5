"""Calendar periods on the wall clock of a zone. Times here are aware, in that zone."""

from datetime import UTC, datetime, timedelta

from console.model.history import Grain

_LENGTHS = {Grain.HOUR: timedelta(hours=1), Grain.DAY: timedelta(days=1), Grain.WEEK: timedelta(weeks=1)}


def period_start(time: datetime, grain: Grain) -> datetime:
    hour = time.replace(minute=0, second=0, microsecond=0, fold=0)
    day = hour.replace(hour=0)
    if grain is Grain.WEEK:
        return day - timedelta(days=day.weekday())
    return {Grain.HOUR: hour, Grain.DAY: day, Grain.MONTH: day.replace(day=1)}[grain]


def shifted(start: datetime, grain: Grain, periods: int) -> datetime:
    """An hour that the clocks skip is no period; one that they repeat is a single, longer one."""
    if grain is Grain.MONTH:
        year, month = divmod(start.year * 12 + start.month - 1 + periods, 12)
        return start.replace(year=year, month=month + 1)
    if grain is not Grain.HOUR:
        return start + _LENGTHS[grain] * periods
    step = _LENGTHS[grain] * (1 if periods > 0 else -1)
    for _ in range(abs(periods)):
        start += step
        if start.astimezone(UTC).astimezone(start.tzinfo).hour != start.hour:
            start += step
    return start


def periods_before(start: datetime, grain: Grain, count: int) -> list[datetime]:
    """Oldest first."""
    earlier = [start]
    for _ in range(count):
        earlier.append(shifted(earlier[-1], grain, -1))
    return earlier[:0:-1]
