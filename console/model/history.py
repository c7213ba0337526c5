"""What earlier runs and batches leave for a check to judge against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum
from typing import Any


class Grain(StrEnum):
    HOUR = "hour"
    DAY = "day"
    WEEK = "week"
    MONTH = "month"


@dataclass(frozen=True, slots=True)
class Measurement:
    """The number that a rule took from one batch and segment. One per (series, segment, at)."""

    series: str
    """The rule's name and a digest of what it measures, so a changed rule starts a new history."""
    segment: str
    """The segment as JSON, or "" without one."""
    at: datetime
    """The start of the batch, or the run's time where there are no batches."""
    value: float | None
    detail: Any = None
    """JSON: category shares, percentiles or columns, for the kinds that compare more than a number."""


Key = tuple[Any, ...]
"""The values of a row's key columns, as JSON scalars."""


@dataclass(frozen=True)
class Memory:
    """All that a check is told about the past. Empty where there is no store."""

    measurements: Sequence[Measurement] = ()
    marker: str | None = None
    """The highest value of the incremental column that has been let through."""
    known_rows: Mapping[str, Sequence[Key]] = field(default_factory=dict)
    """Accepted bad rows that have not expired, by `RuleResult.identity`."""
    normal_since: datetime | None = None
    """Baselines ignore what came before this."""
    expected_days: frozenset[date] = frozenset()
    """Days that are not judged against a baseline, and not learned from."""
