from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from console.judging.limits import Limit, check_warn, percent_change
from console.judging.periods import period_start, shifted
from console.model.history import Grain
from console.model.wording import percent


@pytest.mark.parametrize(
    ("measured", "baseline", "change"), [(1.3, 1, 30), (-1, -2, 50), (0, 0, 0), (1, 0, None), (None, 1, None)]
)
def test_percent_change_is_exact(measured, baseline, change):
    assert percent_change(measured, baseline) == change


@pytest.mark.parametrize(
    ("pass_", "warn"),
    [
        ({"at_least": 90}, {"at_least": 95}),
        ({"at_least": 90}, {"more_than": 90}),
        ({"at_least": 90}, {"at_most": 95}),
        ({"between": [1, 5]}, {"between": [0, 4]}),
    ],
)
def test_warn_must_allow_what_pass_allows(pass_, warn):
    with pytest.raises(ValueError, match="stricter"):
        check_warn(Limit(**pass_), Limit(**warn))


@given(st.integers(2, 10**12), st.data())
def test_a_share_is_never_rounded_to_all_or_nothing(total, data):
    part = data.draw(st.sampled_from([1, total - 1]) | st.integers(1, total - 1))
    assert percent(100 * part / total) not in ("0%", "100%")


@given(
    st.datetimes(datetime(2024, 1, 1), datetime(2028, 1, 1)) | st.sampled_from([datetime(2026, 3, 29, 1, 30)]),
    st.sampled_from(["UTC", "Europe/Berlin", "America/Santiago", "Asia/Kolkata"]),
    st.sampled_from(Grain),
)
def test_periods_follow_each_other_without_a_gap(utc, zone, grain):
    time = utc.replace(tzinfo=ZoneInfo("UTC")).astimezone(ZoneInfo(zone))
    start = period_start(time, grain)
    end = shifted(start, grain, 1)
    assert start.timestamp() <= time.timestamp() < end.timestamp()
    assert shifted(end, grain, -1) == start
