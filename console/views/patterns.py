"""Telling a QPI that flaps from one that steadily fails."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise, takewhile

from console.model.outcomes import Mode, Outcome
from console.model.results import Result

_RECENT = 12
_FLIPS = 3
_STREAK = 3
_SETTLED = 6


@dataclass(frozen=True)
class Patterns:
    flapping: dict[str, int]
    """How often each has flipped between trouble and passing in its last 12 results."""
    failing: dict[str, int]
    """How many results in a row each has been a Fail or an Error."""


def patterns(newest_first: Iterable[Result]) -> Patterns:
    troubles: dict[str, list[bool]] = defaultdict(list)
    for result in newest_first:
        counts = not result.skip_scoring and result.mode is not Mode.SELECTIVE and not result.terminated
        if counts and result.outcome and result.outcome is not Outcome.INFO:
            troubles[result.qpi].append(result.outcome.is_trouble)
    found = Patterns({}, {})
    for name, history in troubles.items():
        flips = sum(a != b for a, b in pairwise(history[:_RECENT]))
        streak = len(list(takewhile(history[0].__eq__, history)))
        if history[0] and streak >= _STREAK:
            found.failing[name] = streak
        elif flips >= _FLIPS and streak < _SETTLED:
            found.flapping[name] = flips
    return found
