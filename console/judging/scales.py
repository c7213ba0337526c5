"""The axis on which a kind of value has even noise, and the least noise that sampling gives it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from console.judging.learning import Scale

SAMPLING_DEVIATIONS = 3.5
MARGIN = 0.15
NUMBER_MARGIN = 0.05


@dataclass(frozen=True, slots=True)
class Axis:
    to: Callable[[float], float]
    back: Callable[[float], float]
    margin: float
    """The half-width of the band after a perfectly flat history."""


def _exp(place: float) -> float:
    return math.exp(min(place, 700))


# The offsets keep 0 (and 100%) at a finite distance, and the axis straight close to them.
_COUNTS = Axis(lambda count: math.log(max(count, 0) + 3), lambda place: _exp(place) - 3, MARGIN)
_PERCENTS = Axis(
    lambda share: math.log((min(max(share, 0), 100) + 1) / (101 - min(max(share, 0), 100))),
    lambda place: 101 - 102 / (1 + _exp(place)),
    MARGIN,
)


def axis_for(scale: Scale, values: Sequence[float]) -> Axis:
    if scale is Scale.COUNT:
        return _COUNTS
    if scale is Scale.PERCENT:
        return _PERCENTS
    ordered = sorted(values)
    small = ordered[len(ordered) // 10]
    if small > 0:
        least = small / 100 or small
        return Axis(lambda value: math.log(max(value, least)), _exp, NUMBER_MARGIN)
    size = max(-small, abs(ordered[-1 - len(ordered) // 10]))
    unit = size or 1.0
    return Axis(lambda value: min(max(value / unit, -1e12), 1e12), lambda place: place * unit, size and NUMBER_MARGIN)


def count_noise(expected: float, spread: float, stretch: float) -> tuple[float, float]:
    """The Poisson range. Down to half of it for a count that has been steadier than chance, such as a timetable's."""
    root = math.sqrt(max(expected, 0))
    share = min(1, max(0.5, 2 * spread * root, 3 / (root or 1)))
    reach = stretch * share * SAMPLING_DEVIATIONS / 2
    return max(root - reach, 0) ** 2, (math.sqrt(root**2 + 0.25) + reach) ** 2


def percent_noise(expected: float, rows: int, stretch: float) -> tuple[float, float]:
    """The binomial range, by the arcsine, which holds near 0 and 100."""
    angle = math.asin(math.sqrt(min(max(expected / 100, 0), 1)))
    reach = stretch * SAMPLING_DEVIATIONS / 2 / math.sqrt(rows)
    return 100 * math.sin(max(angle - reach, 0)) ** 2, 100 * math.sin(min(angle + reach, math.pi / 2)) ** 2
