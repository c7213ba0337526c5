from bisect import bisect_right
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from console.dialects.zones import offset_changes


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "Australia/Lord_Howe", "Asia/Kathmandu", "Pacific/Apia"])
def test_listed_offsets_are_the_zones_own_to_the_second(zone):
    changes, offsets = offset_changes(zone)
    moments = [*range(0, 2**31, 7_777_777), *changes, *(change - 1 for change in changes)]
    listed = [offsets[bisect_right(changes, moment)] for moment in moments]
    assert listed == [datetime.fromtimestamp(moment, ZoneInfo(zone)).utcoffset().total_seconds() for moment in moments]
