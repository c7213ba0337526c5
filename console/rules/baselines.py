"""What a rule's earlier readings lead us to expect. Real runs and backtests both come through here."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from fractions import Fraction

from console.judging import baseline as learned
from console.judging.baseline import Learning, Point, Sensitivity
from console.judging.calendar import Calendar
from console.judging.drift import Drift, Shape, drift_depth, judge_drift
from console.judging.limits import exactly
from console.model.history import Grain
from console.model.results import Band
from console.model.wording import count
from console.rules.kinds.distribution import Distribution
from console.rules.kinds.schema import Schema
from console.rules.rule import Reading, Rule


@dataclass(frozen=True)
class Reference:
    """A figure to take the percent change from."""

    value: float | Fraction | None
    words: str


@dataclass(frozen=True)
class Excused:
    """Why this batch is not held against its history."""

    reason: str


NO_ROWS = Excused("there are no rows to judge")

Baseline = Band | Drift | Reference | Learning | Excused | Reading | None
"""A Reading is the one before, for the kind that looks at what changed."""

History = Sequence[tuple[datetime, Reading]]
"""Oldest first, in the QPI's zone."""


@dataclass(frozen=True)
class Background:
    grain: Grain | None = None
    calendar: Calendar = field(default_factory=Calendar)
    normal_since: datetime | None = None
    expected_days: frozenset[date] = frozenset()


def history_depth(rule: Rule, grain: Grain | None) -> int:
    if isinstance(rule, Distribution):
        return drift_depth(grain)
    if isinstance(rule, Schema):
        return 0 if rule.columns else 1
    if rule.learn:
        # Twice as far back, so that one batch without a value does not blind the rule for as many after it.
        return 2 * rule.learn.last if rule.learn.method == "zscore" else learned.depth(grain)
    return rule.compare.last if rule.compare else 0


def baselines(rule: Rule, history: History, start: int, background: Background) -> list[Baseline]:
    """One for each reading from `start` on, from earlier readings only."""
    if isinstance(rule, Schema):
        return [
            None if rule.columns else history[i - 1][1] if i else Learning(0, 1) for i in range(start, len(history))
        ]
    if not history_depth(rule, background.grain):
        return [None] * (len(history) - start)
    since = background.normal_since
    if since and history and history[0][0] < since <= history[-1][0]:
        cut = next(index for index, (at, _) in enumerate(history) if at >= since)
        before = baselines(rule, history[:cut], start, background) if start < cut else []
        return before + baselines(rule, history[cut:], max(start - cut, 0), background)
    if rule.compare:
        return [_reference(rule, history, index, background) for index in range(start, len(history))]
    usable = [index for index, entry in enumerate(history) if _is_usable(rule, *entry, background)]
    judged = [index for index in usable if index >= start]
    found = _learned(rule, [history[index] for index in usable], len(usable) - len(judged), background)
    by_index: dict[int, Baseline] = dict(zip(judged, found, strict=True))
    if isinstance(rule, Distribution):  # a column that has never held a number has lost none
        by_index |= dict.fromkeys(range(usable[0] if usable else len(history)), NO_ROWS)
    return [by_index.get(i) or _excuse(*history[i], background) for i in range(start, len(history))]


def _is_usable(rule: Rule, at: datetime, reading: Reading, background: Background) -> bool:
    has_value = reading.detail if isinstance(rule, Distribution) else reading.value is not None and reading.total != 0
    return bool(has_value) and at.date() not in background.expected_days


def _excuse(at: datetime, reading: Reading, background: Background) -> Baseline:
    if at.date() in background.expected_days:
        return Excused(f"{at.date()} is marked as expected")
    return Band(None, None) if reading.rows else NO_ROWS


def _reference(rule: Rule, history: History, index: int, background: Background) -> Baseline:
    assert rule.compare
    if history[index][0].date() in background.expected_days:
        return _excuse(*history[index], background)
    earlier = history[max(0, index - rule.compare.last) : index]
    values = [exactly(reading.value or 0) for at, reading in earlier if _is_usable(rule, at, reading, background)]
    if not values:
        return Learning(0, 1)
    value = statistics.median(values) if rule.compare.to == "median" else statistics.mean(values)
    return Reference(value, f"the {rule.compare.to} of {count(len(values), 'earlier measurement')}")


def _learned(rule: Rule, history: History, start: int, background: Background) -> Sequence[Band | Drift | Learning]:
    if start == len(history):
        return []
    sensitivity = rule.learn.sensitivity if rule.learn else Sensitivity.MEDIUM
    if isinstance(rule, Distribution):
        shapes = [
            Shape(at.replace(tzinfo=None), each.rows, each.detail.get("shares"), each.detail.get("percentiles"))
            for at, each in history
        ]
        return judge_drift(shapes, start, grain=background.grain, sensitivity=sensitivity, calendar=background.calendar)
    points = [Point(at.replace(tzinfo=None), each.value or 0, each.rows or None) for at, each in history]
    if rule.learn and rule.learn.method == "zscore":
        values, last = [point.value for point in points], rule.learn.last
        return [
            learned.zscore_band(values[max(0, i - last) : i], rule.learn.k, last) for i in range(start, len(values))
        ]
    return learned.learn_bands(
        points, start, grain=background.grain, scale=rule.scale, sensitivity=sensitivity, calendar=background.calendar
    )
