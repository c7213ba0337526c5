from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from console.definitions.schedule import Schedule

BERLIN, GMT = ZoneInfo("Europe/Berlin"), ZoneInfo("UTC")


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def every(frequency, **more):
    return {"frequency": frequency, **more}


# fmt: off
SLOTS = [
    (every("daily", earliest="06:00"), BERLIN, "2026-10-24T00:00", "2026-10-24T04:00 2026-10-25T05:00"),
    (every("daily", earliest="02:30"), BERLIN, "2026-03-28T12:00", "2026-03-29T01:30 2026-03-30T00:30"),
    (every("daily", earliest="2:30"), BERLIN, "2026-10-24T12:00", "2026-10-25T00:30 2026-10-26T01:30"),
    (every("hourly"), BERLIN, "2026-10-24T23:30", "2026-10-25T00:00 2026-10-25T01:00 2026-10-25T02:00"),
    (every("hourly", interval=5, earliest="06:15"), GMT, "2026-01-01T16:15", "2026-01-01T21:15 2026-01-02T06:15"),
    (every("hourly", interval=24), BERLIN, "2026-10-24T12:00", "2026-10-24T22:00 2026-10-25T23:00"),
    (every("minutely", interval=20, earliest="23:30"), GMT, "2026-01-01T23:40", "2026-01-01T23:50 2026-01-02T23:30"),
    (every("weekly", weekdays=["Thursday", "mon"]), GMT, "2026-03-02T00:00", "2026-03-05T00:00 2026-03-09T00:00"),
    (every("monthly", days=[30, 31]), GMT, "2026-01-31T00:00", "2026-02-28T00:00 2026-03-30T00:00 2026-03-31T00:00"),
    (every("monthly", interval=3), GMT, "2026-02-10T00:00", "2026-04-01T00:00 2026-07-01T00:00"),
    (every("yearly", month=2, days=29), GMT, "2027-01-01T00:00", "2027-02-28T00:00 2028-02-29T00:00"),
    (every("daily", paused_until="2026-05-03"), BERLIN, "2026-05-01T00:00", "2026-05-02T22:00 2026-05-03T22:00"),
    ({"cron": "15,45 2 * * *"}, BERLIN, "2026-03-28T12:00", "2026-03-29T01:00 2026-03-30T00:15"),
    ({"cron": "30 2 * * *"}, BERLIN, "2026-10-25T01:10", "2026-10-26T01:30"),
    ({"cron": "@monthly"}, GMT, "2026-01-01T00:00", "2026-02-01T00:00"),
]
# fmt: on


@pytest.mark.parametrize(("keys", "zone", "after", "expected"), SLOTS)
def test_slots(keys, zone, after, expected):
    wanted = list(map(at, expected.split()))
    assert list(islice(Schedule(**keys).slots_after(at(after), zone), len(wanted))) == wanted


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ({}, "needs a frequency or cron"),
        (every("daily", cron="* * * * *"), "not both"),
        (every("daily", weekdays=["mon"]), "goes with frequency weekly"),
        (every("daily", earliest="25:00"), "not a time of day"),
        (every("daily", interval=0), "greater than or equal to 1"),
        (every("yearly", interval=500), "ten years"),
        (every("daily", paused_until="soon"), "not a date or time"),
        ({"cron": "* * * * * *"}, "five fields"),
        ({"cron": "0 0 30 2 *"}, "day-of-month"),
        ({"cron": "0 6 * * *", "earliest": "07:00"}, "go with a frequency"),
    ],
)
def test_a_schedule_that_makes_no_sense_is_refused(keys, says):
    with pytest.raises(ValidationError, match=says):
        Schedule(**keys)


def test_schedules_in_words():
    assert Schedule(**every("weekly", interval=2, weekdays=["thu", "mon"], earliest="6:00")).in_words() == (
        "Every 2 weeks on Monday and Thursday at 06:00"
    )
    assert Schedule(**every("minutely", interval=15)).in_words() == "Every 15 minutes"
    assert Schedule(**every("never", cron="0 6 * * *")).in_words() == "Retired"


def test_a_weekend_without_slots_makes_nothing_stale():
    friday = at("2026-03-06T06:00")
    assert Schedule(cron="0 6 * * 1-5").stale_at(friday, GMT) == at("2026-03-10T06:00")
    assert Schedule(**every("daily")).stale_at(friday, GMT) == friday + timedelta(days=2)


@settings(max_examples=150)
@given(
    st.sampled_from(["minutely", "hourly", "daily", "weekly", "monthly"]),
    st.sampled_from([1, 2, 7, 24, 36, 90]),
    st.sampled_from(["00:00", "02:30", "23:45"]),
    st.sampled_from(["UTC", "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"]).map(ZoneInfo),
    st.sampled_from(["2026-03-28", "2026-04-04", "2026-09-05", "2026-10-03", "2026-10-24"]).map(at),
    st.integers(0, 3 * 86_400),
)
def test_slots_do_not_depend_on_when_one_asks(frequency, interval, earliest, zone, day, seconds):
    schedule = Schedule(frequency=frequency, interval=interval, earliest=earliest)
    slots = list(islice(schedule.slots_after(day + timedelta(seconds=seconds), zone), 4))
    for earlier, later in pairwise(slots):
        assert next(schedule.slots_after(earlier + (later - earlier) / 2, zone)) == later
        assert schedule.latest_slot(slots[0], later - timedelta(seconds=1), zone) == earlier
