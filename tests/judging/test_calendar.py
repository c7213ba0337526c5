from datetime import date

import pytest

from console.judging.calendar import Calendar, DayKind, check_country, day_kind


@pytest.mark.parametrize("code", ["US", "us", "DE-BY", "de-by", "GB-ENG"])
def test_known_countries_and_regions_are_accepted(code):
    assert check_country(code) is None
    assert Calendar(code).is_holiday(date(2025, 12, 25))


@pytest.mark.parametrize(("code", "hint"), [("Narnia", "ISO"), ("", "ISO"), ("DE-XX", "DE-BY"), ("US-", "US-AK")])
def test_an_unknown_code_says_what_to_use(code, hint):
    assert hint in check_country(code)


def test_a_region_adds_its_own_holidays():
    epiphany = date(2025, 1, 6)
    assert Calendar("DE-BY").is_holiday(epiphany)
    assert not Calendar("DE").is_holiday(epiphany)


def test_own_dates_are_holidays_without_a_country():
    assert Calendar(dates=frozenset({date(2025, 3, 5)})).is_holiday(date(2025, 3, 5))


@pytest.mark.parametrize(
    ("day", "kind"),
    [
        ("2025-11-25", DayKind.ORDINARY),
        ("2025-11-26", DayKind.NEAR_HOLIDAY),
        ("2025-11-27", DayKind.HOLIDAY),
        ("2025-11-28", DayKind.BRIDGE),
        ("2025-11-30", DayKind.LONG_WEEKEND),
        ("2025-12-29", DayKind.BRIDGE),
        ("0001-01-01", DayKind.ORDINARY),
        ("9999-12-31", DayKind.ORDINARY),
    ],
)
def test_days_around_a_holiday_are_told_apart(day, kind):
    assert day_kind(Calendar("US"), date.fromisoformat(day)) is kind
