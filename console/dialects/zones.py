"""A time zone's offsets, for the engines that cannot be relied on to know it by its name."""

from bisect import bisect_left
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo

_DAY = 86_400
_UNTIL = 2**31  # 2038, where MySQL's TIMESTAMP ends


@cache
def offset_changes(zone: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The POSIX times from 1970 to 2037 at which the offset changes; and the offsets around them, in seconds."""
    rules = ZoneInfo(zone)

    def offset(moment: int) -> int:
        ahead = datetime.fromtimestamp(moment, rules).utcoffset()
        return int(ahead.total_seconds()) if ahead else 0

    def change_in(day: int) -> int:
        return day + bisect_left(range(day, day + _DAY), True, key=lambda moment: offset(moment) != offset(day))

    changes = tuple(change_in(day) for day in range(0, _UNTIL, _DAY) if offset(day) != offset(day + _DAY))
    return changes, tuple(map(offset, (0, *changes)))
