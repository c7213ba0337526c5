"""A QPI's holidays: a country's public ones, and the user's own dates."""

from dataclasses import dataclass
from datetime import date, timedelta
from enum import Enum, auto
from functools import lru_cache

from console.model.wording import did_you_mean, listed


class DayKind(Enum):
    ORDINARY = auto()
    NEAR_HOLIDAY = auto()
    HOLIDAY = auto()


@dataclass(frozen=True)
class Calendar:
    country: str | None = None
    """As "US", or "DE-BY" with a subdivision."""
    dates: frozenset[date] = frozenset()

    def is_holiday(self, day: date) -> bool:
        return day in self.dates or (self.country is not None and day in _public_holidays(self.country, day.year))

    def is_working_day(self, day: date) -> bool:
        return day.weekday() < 5 and not self.is_holiday(day)


@lru_cache(maxsize=20_000)
def day_kind(calendar: Calendar, day: date) -> DayKind:
    """Near a holiday is beside it, in the long weekend that it makes, or between two that are a week apart."""
    if calendar.is_holiday(day):
        return DayKind.HOLIDAY
    before, after = (_days_to_holiday(calendar, day, step) for step in (-1, 1))
    long_weekend = day.weekday() >= 5 and min(before, after) <= 3
    near = min(before, after) == 1 or long_weekend or before + after <= 7
    return DayKind.NEAR_HOLIDAY if near else DayKind.ORDINARY


def check_country(code: str) -> str | None:
    """What is wrong with a calendar's code, or None."""
    import holidays

    country, subdivision = _parts(code)
    known = holidays.list_supported_countries()
    if country not in known:
        return f"There is no holiday calendar {code!r}. Use a country's ISO code, such as US, or DE-BY for a region."
    if subdivision is not None and subdivision not in {name.upper() for name in known[country]}:
        choices = f"Use {listed([country, *(f'{country}-{name}' for name in known[country])], 20, 'or')}."
        return f"{country} has no region {subdivision!r}.{did_you_mean(subdivision, known[country])} {choices}"
    return None


def shifted(day: date, days: int) -> date:
    """Stops at the ends of time, which warehouses use as placeholders."""
    return date.min + timedelta(min(max(day.toordinal() + days, 1), date.max.toordinal()) - 1)


def _days_to_holiday(calendar: Calendar, day: date, step: int) -> int:
    return next((days for days in range(1, 7) if calendar.is_holiday(shifted(day, step * days))), 7)


def _parts(code: str) -> tuple[str, str | None]:
    country, dash, subdivision = code.strip().upper().partition("-")
    return country, subdivision if dash else None


@lru_cache(maxsize=1_000)
def _public_holidays(code: str, year: int) -> frozenset[date]:
    import holidays

    country, subdivision = _parts(code)
    spellings = {name.upper(): name for name in holidays.country_holidays(country).subdivisions}
    return frozenset(holidays.country_holidays(country, subdiv=subdivision and spellings[subdivision], years=year))
