"""Distribution drift: a batch against its recent like, for sudden shifts, and against months ago, for slow ones."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from console.judging.calendar import Calendar, DayKind, batch_kind
from console.judging.distances import Percentiles, Shares, Values
from console.judging.learning import Learning, Sensitivity
from console.judging.pattern import middle, quantile
from console.judging.seasons import MINIMUM, WINDOW, Cycle, comparable, in_days
from console.model.history import Grain

_DEPTHS = {Grain.HOUR: 24 * 63, Grain.DAY: WINDOW, Grain.WEEK: 26, Grain.MONTH: 24, None: 24 * 21}
NOISE = 3.0
"""A limit is at least this many times the distance that three in four batches keep from their last peer."""
_PEERS = 7
_RECENT = 7
_OLDEST = 21
_HIGHEST = 100


@dataclass(frozen=True, slots=True)
class Shape:
    at: datetime
    rows: int
    shares: Mapping[str, float] | None = None
    """Fractions, by category."""
    percentiles: Mapping[str, float] | None = None
    """By percent: "5", "25", "50", "75", "95"."""


@dataclass(frozen=True, slots=True)
class Drift:
    """An alarm where `distance` > `limit`. Both are in points, from 0 to 100."""

    distance: float
    limit: float
    moved: str


def drift_depth(grain: Grain | None) -> int:
    """The most earlier shapes that a verdict depends on."""
    return _DEPTHS[grain]


def judge_drift(
    shapes: Sequence[Shape],
    start: int,
    *,
    grain: Grain | None,
    sensitivity: Sensitivity,
    calendar: Calendar = Calendar(),  # noqa: B008 (frozen)
) -> list[Drift | Learning]:
    """A verdict on each of `shapes[start:]`, from the `drift_depth(grain)` shapes before it."""
    days = [in_days(shape.at) for shape in shapes]
    values = [_values(shape) for shape in shapes]

    def judge(index: int) -> Drift | Learning:
        shape, need = shapes[index], MINIMUM[grain]
        if index < need:
            return Learning(index, need)
        if not values[index]:
            return Drift(0, 100, "There are no values to compare.")
        positions, cycle = comparable(days, index, drift_depth(grain), grain)
        positions = [other for other in positions if values[other] and _same_kind(shapes[other], shape)]
        if len(positions) < _RECENT:
            return Learning(len(positions), need)
        unusual = batch_kind(calendar, shape.at.date(), grain) is not DayKind.ORDINARY
        history = [(shapes[other], values[other]) for other in positions]
        return _judge(history, shape, values[index], cycle, sensitivity.stretch * (2 if unusual else 1))

    return [judge(index) for index in range(start, len(shapes))]


def _values(shape: Shape) -> Values:
    values = shape.shares or shape.percentiles or {}
    return values if shape.rows > 0 and all(map(math.isfinite, values.values())) else {}


def _same_kind(one: Shape, other: Shape) -> bool:
    if one.shares or other.shares:
        return bool(one.shares and other.shares)
    return (one.percentiles or {}).keys() == (other.percentiles or {}).keys()


def _judge(history: Sequence[tuple[Shape, Values]], shape: Shape, now: Values, cycle: Cycle, stretch: float) -> Drift:
    kind = Shares if shape.shares else Percentiles
    slot = cycle.slot(shape.at)
    everything = [values for _, values in history]
    lately = kind.typical(everything[-_RECENT:])

    def like_this(part: Sequence[tuple[Shape, Values]], fallback: Values) -> Values:
        peers = [values for earlier, values in part if cycle.slot(earlier.at) == slot][-_PEERS:]
        # The third settles a tie between a good peer and a bad one.
        return kind.typical([*peers, fallback] if len(peers) in (0, 2) else peers)

    usual = like_this(history, lately)
    noise = _noise(history, cycle, kind, usual)
    rows = middle([earlier.rows for earlier, _ in history[-_OLDEST:]])
    sampling = kind.sampling(usual, 1 / (1 / shape.rows + 0.4 / rows))
    verdicts = [
        (distance, stretch * max(kind.margin, NOISE * noise[part], sampling[part]), usual, now, part, "")
        for part, distance in kind.distances(usual, now, usual).items()
    ]
    if len(history) >= 2 * _RECENT:
        oldest = history[: min(_OLDEST, len(history) // (2 * _RECENT) * _RECENT)]
        then = kind.typical([values for _, values in oldest])
        week = kind.typical([*everything[1 - _RECENT :], now])
        today = kind.distances(like_this(oldest, then), now, then)
        sampling = kind.sampling(then, 3 * rows)
        since = f" since {oldest[len(oldest) // 2][0].at.date()}"
        # The batch itself must have moved too, so that the first good one ends the alarm.
        verdicts += [
            (
                min(distance, today[part]),
                stretch * max(kind.margin, 2 * noise[part], sampling[part]),
                then,
                week,
                part,
                since,
            )
            for part, distance in kind.distances(then, week, then).items()
        ]
    distance, limit, before, after, part, since = max(
        verdicts, key=lambda verdict: verdict[0] / min(verdict[1], _HIGHEST)
    )
    moved = kind.moved(before, after, part)
    return Drift(distance, min(limit, _HIGHEST), f"{moved}{since}." if moved else "Nothing moved.")


def _noise(
    history: Sequence[tuple[Shape, Values]], cycle: Cycle, kind: type[Shares] | type[Percentiles], usual: Values
) -> Values:
    """From each batch to the next in its slot, which neither a cycle nor a slow drift inflates."""
    last: dict[Hashable, Values] = {}
    pairs = []
    for shape, values in history:
        slot = cycle.slot(shape.at)
        if slot in last:
            pairs.append((last[slot], values))
        last[slot] = values
    steps = [kind.distances(before, after, usual) for before, after in pairs[-42:] or [(usual, usual)]]
    return {part: quantile([step[part] for step in steps], 0.6) for part in steps[0]}
