"""From a QPI's rule results to its score."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction

from console.judging.limits import exactly
from console.model.outcomes import Outcome
from console.model.results import RuleResult

POINTS = {Outcome.PASS: 100, Outcome.WARNING: 50, Outcome.FAIL: 0}


def good_percent(failed: int, total: int) -> Fraction:
    return Fraction(100 * (total - failed), total) if total else Fraction(100)


def weighted_score(results: Iterable[RuleResult], weights: Mapping[str, float]) -> float | None:
    """The mean of the judged rules' scores. A rule weighs the same however many segments it has."""
    by_rule: dict[str, list[RuleResult]] = defaultdict(list)
    for result in results:
        if result.outcome in POINTS:
            by_rule[result.name].append(result)
    scored = [(exactly(weights.get(name, 1)), _score(segments)) for name, segments in by_rule.items()]
    total = sum(weight for weight, _ in scored)
    return float(sum(weight * score for weight, score in scored) / total) if total else None


def _score(segments: list[RuleResult]) -> Fraction:
    if segments[0].failed_rows is None:
        return Fraction(sum(POINTS[result.outcome] for result in segments), len(segments))
    return good_percent(sum(r.failed_rows or 0 for r in segments), sum(r.total_rows or 0 for r in segments))
