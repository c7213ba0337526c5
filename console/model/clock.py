"""Times are aware UTC inside, and whatever needs the time is given a clock."""

from collections.abc import Callable
from datetime import UTC, datetime

from console.model.errors import Refused

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


def iso(time: datetime) -> str:
    """As `2026-03-29T04:00:00Z`, with microseconds only where there are any."""
    return time.astimezone(UTC).isoformat().replace("+00:00", "Z")


def parse_time(text: str) -> datetime:
    """An ISO 8601 time; UTC unless it names an offset."""
    try:
        time = datetime.fromisoformat(text.strip())
        if not 1900 <= time.year < 9000:
            raise ValueError(text)
    except ValueError:
        raise Refused(f"{text!r} is not a time. Write it like 2026-03-29T04:00:00Z.") from None
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
