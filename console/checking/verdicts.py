"""From each rule's reading to its result, and from those to the QPI's verdict."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence

from console.checking.targets import Bound
from console.definitions.qpi import Qpi
from console.judging.limits import judge_limits
from console.judging.scores import POINTS, good_percent, weighted_score
from console.model.limits import clipped
from console.model.outcomes import Mode, Outcome, worst
from console.model.results import RuleResult, Verdict
from console.model.wording import listed, number_beside, segment_words
from console.rules.baselines import Baseline
from console.rules.judge import judge
from console.rules.registry import KINDS
from console.rules.rule import Reading

_ON_EMPTY = {"warn": Outcome.WARNING, "fail": Outcome.FAIL, "pass": Outcome.PASS}
_VERBS = {Outcome.FAIL: "failed", Outcome.ERROR: "could not run", Outcome.WARNING: "warned"}


def rule_result(bound: Bound, segment: str, reading: Reading, baseline: Baseline) -> RuleResult:
    rule, found = bound.rule, judge(bound.rule, reading, baseline)
    score: float | None = POINTS.get(found.outcome)
    if score is not None and reading.failed is not None:
        score = float(good_percent(reading.failed, reading.total or 0))
    return RuleResult(
        bound.name,
        rule.kind,
        found.outcome,
        clipped(found.message),
        bound.table,
        bound.column,
        json.loads(segment) if segment else None,
        found.value,
        found.measured,
        found.unit,
        reading.failed,
        reading.known,
        reading.rows if reading.total is None and found.lacks_rows else reading.total,
        found.expected,
        rule.limit.band if rule.limit else None,
        rule.warn.band if rule.warn else None,
        score,
        rule.reaches_consumers,
    )


def verdict_of(qpi: Qpi, results: Sequence[RuleResult], mode: Mode, remark: str = "") -> Verdict:
    order = {name: index for index, name in enumerate(qpi.rule_names)}
    results = sorted(results, key=lambda result: order.get(result.name, len(order)))
    errors = [result for result in results if result.outcome is Outcome.ERROR]
    weights = {name: rule.weight for name, rule in zip(qpi.rule_names, qpi.rules, strict=True)}
    score = weighted_score(results, weights)
    outcome, message = worst(result.outcome for result in results), _summary(qpi, results)
    if qpi.pass_:
        outcome = (
            Outcome.ERROR if errors else Outcome.INFO if score is None else judge_limits(score, qpi.pass_, qpi.warn)
        )
    if qpi.pass_ and score is not None and not errors:
        shown = number_beside(
            score, [100, *(b for limit in (qpi.pass_, qpi.warn) if limit for _, b in limit.comparisons)]
        )
        message = f"The score is {shown}; it must be {qpi.pass_.in_words()}. {message}"
    if empty := _unchecked(results):
        at_best = _ON_EMPTY[qpi.on_empty or ("pass" if mode is Mode.INCREMENTAL else "warn")]
        if at_best.rank <= outcome.rank:
            which, where = "new " if mode is Mode.INCREMENTAL else "", f" in {listed(empty, 8)}" if qpi.tag else ""
            message, remark = remark or f"There were no {which}rows to check{where}.", ""
            score = None  # of nothing
        outcome = worst([outcome, at_best])
    value = results[0].value if len(results) == 1 and not qpi.pass_ else score
    return Verdict(
        outcome,
        clipped(f"{remark} {message}".strip()),
        None if value is None or outcome is Outcome.ERROR else number_beside(value, [0, 100]).replace(",", ""),
        clipped(" ".join(dict.fromkeys(_said(qpi, error, len(results)) for error in errors))) or None,
        mode=mode,
        score=None if outcome is Outcome.ERROR else score,
        rules=tuple(results),
    )


def _unchecked(results: Sequence[RuleResult]) -> list[str]:
    """The datasets that gave their rules no rows, with no rule there that would notice."""
    seen: dict[str | None, int] = defaultdict(int)
    watched = set()
    for result in results:
        if result.total_rows is not None:
            seen[result.table] += result.total_rows
        if result.outcome in POINTS and KINDS[result.kind].watches_arrival:
            watched.add(result.table)
    return [str(table) for table, rows in seen.items() if not rows and table not in watched]


def _summary(qpi: Qpi, results: Sequence[RuleResult]) -> str:
    first = min(results, key=lambda result: result.outcome.rank)
    if len(results) == 1:
        return _said(qpi, first, 1)
    tally = Counter(result.outcome for result in results)
    total = f"{len(results):,} {'rules' if len(results) == len(qpi.rules) else 'rule results'}"
    if trouble := [f"{tally[outcome]:,} {verb}" for outcome, verb in _VERBS.items() if tally[outcome]]:
        trouble[0] = trouble[0].replace(" ", f" of {total} ", 1)
        return f"{listed(trouble)}. {_said(qpi, first, len(results))}"
    if not tally[Outcome.INFO]:
        return f"All {total} passed."
    return f"{tally[Outcome.PASS]:,} of {total} passed, and {tally[Outcome.INFO]:,} only recorded a value."


def _said(qpi: Qpi, result: RuleResult, among: int) -> str:
    """Its message, with what the message itself does not say of where it is from."""
    place = [
        result.name if among > 1 and result.outcome is Outcome.ERROR else None,
        result.table if qpi.tag else None,
        result.segment and segment_words(result.segment),
    ]
    where = ", ".join(part for part in place if isinstance(part, str))
    return f"{where}: {result.message}" if where else result.message
