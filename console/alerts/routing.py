"""Who is told of what."""

import hashlib
import json
from collections.abc import Iterable

from console.definitions.qpi import Qpi
from console.model.outcomes import Outcome
from console.model.results import Result, RuleResult
from console.store.outbox import channel_key


def keepers(qpi: Qpi) -> list[str]:
    """The channels that hear of all trouble: the owner's, and those that the QPI names."""
    return _channels([qpi.owner, *qpi.alerts.channels])


def everyone(qpi: Qpi) -> list[str]:
    return _channels([*keepers(qpi), *qpi.consumers])


def for_warnings(qpi: Qpi) -> list[str]:
    return _channels(qpi.alerts.warning_channels) or keepers(qpi)


def for_trouble(qpi: Qpi, result: Result | None, rules: Iterable[RuleResult] | None = None) -> list[str]:
    """Consumers hear of bad data, not of a broken or late check. `rules` narrows it to some of the culprits."""
    if result is None or result.outcome is not Outcome.FAIL:
        return keepers(qpi)
    blamed = culprits(qpi, result) if rules is None else rules
    return everyone(qpi) if not result.rules or any(rule.tells_consumers for rule in blamed) else keepers(qpi)


def culprits(qpi: Qpi, result: Result) -> list[RuleResult]:
    """The rules that a result owes its outcome to. A weighted score can fail although no rule does."""
    blamed = [rule for rule in result.rules if rule.outcome is result.outcome]
    if blamed or qpi.strategy != "weighted":
        return blamed
    return [rule for rule in result.rules if rule.score is not None and rule.score < 100]


def rule_key(rule: RuleResult) -> str:
    """Names a rule in one segment, briefly."""
    segment = rule.segment and dict(rule.segment)
    return hashlib.sha256(json.dumps([rule.identity, segment], sort_keys=True, default=str).encode()).hexdigest()[:16]


def _channels(names: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(key for name in names if name and (key := channel_key(name))))
