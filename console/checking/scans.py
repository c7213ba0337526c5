"""Measure many rules in one statement and, when it fails, find the rule at fault."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from console.checking.reader import Reader
from console.checking.targets import Bound, is_rule_fault
from console.definitions.qpi import digest
from console.dialects import syntax
from console.model.columns import Column
from console.model.errors import CheckError, QueryError
from console.model.limits import MESSAGE_CHARACTERS, SEGMENTS, clipped
from console.model.values import Scalar, as_scalar
from console.rules.kinds.distribution import CATEGORIES
from console.rules.measuring import BATCH, Listing, Rows, measuring_query
from console.rules.rule import Reading
from console.rules.scope import Scope

Group = tuple[Any, str]
"""The batch as the warehouse gave it, or None; and the segment as JSON, or ""."""
Wrap = Callable[[exp.Select], exp.Select]
"""Puts a probe's three columns before the measurements."""

_RULES_IN_A_SCAN = 250  # PostgreSQL selects at most 1,664 columns
_ALIKE = (
    "Two results cannot be told apart. Cast the columns of segment_by to text in a query, "
    "and let a metric's SQL give one row."
)


@dataclass
class Scan:
    """By the rule's name."""

    readings: dict[str, dict[Group, Reading]] = field(default_factory=dict)
    errors: dict[str, CheckError] = field(default_factory=dict)
    rows: int = 0
    is_cut: bool = False
    """Whether there were more groups than were read."""


def scan(reader: Reader, rows: Rows, rules: Sequence[Bound], *, batches: int = 1, wrap: Wrap | None = None) -> Scan:
    found = Scan()
    for some in chunks(rules):
        try:
            _read(reader, rows, some, found, batches, wrap)
        except QueryError as error:
            if len(some) > 1:
                reader.rows(scan_query(rows, [], batches))  # raises if the fault is the dataset's, and no rule's
            _isolate(reader, rows, some, found, batches, error)
    return found


def chunks(rules: Sequence[Bound]) -> Iterator[Sequence[Bound]]:
    return (rules[start : start + _RULES_IN_A_SCAN] for start in range(0, len(rules), _RULES_IN_A_SCAN))


def _isolate(reader: Reader, rows: Rows, rules: Sequence[Bound], found: Scan, batches: int, error: QueryError) -> None:
    if len(rules) == 1:
        found.errors[rules[0].name] = error
        return
    for half in (rules[: len(rules) // 2], rules[len(rules) // 2 :]):
        try:
            _read(reader, rows, half, found, batches, None)
        except QueryError as again:
            _isolate(reader, rows, half, found, batches, again)


def scan_query(rows: Rows, rules: Sequence[Bound], batches: int = 1) -> exp.Select:
    terms = {
        f"{bound.scope.alias}_{key}": term
        for bound in rules
        for key, term in bound.terms.items()
        if not isinstance(term, Listing)
    }
    query = measuring_query(rows, terms, [join for bound in rules for join in bound.rule.joins(bound.scope)])
    if rows.scope.segments:
        query.set("order", exp.Order(expressions=[syntax.number(n + 1) for n in range(len(rows.groups))]))
        query.set("limit", exp.Limit(expression=syntax.number(SEGMENTS * batches + 1)))
    return query


def listing_queries(rows: Rows, bound: Bound, batches: int = 1) -> dict[str, exp.Select]:
    queries = {key: term.query(rows) for key, term in bound.terms.items() if isinstance(term, Listing)}
    for query in queries.values() if rows.scope.segments else ():
        query.set("limit", exp.Limit(expression=syntax.number(SEGMENTS * batches * CATEGORIES)))
    return queries


def _read(reader: Reader, rows: Rows, rules: Sequence[Bound], found: Scan, batches: int, wrap: Wrap | None) -> None:
    query, width = scan_query(rows, rules, batches), len(rows.groups)
    answer = [row[3:] for row in reader.rows(wrap(query))] if wrap else reader.rows(query)
    if rows.scope.segments and len(answer) > SEGMENTS * batches:
        answer, found.is_cut = answer[:-1], True
    groups = [group_of(rows, row) for row in answer]
    if len(set(groups)) < len(groups) and (rows.scope.segments or not rows.groups):  # one would hide the other
        raise QueryError(_ALIKE if rows.scope.segments else "Its SQL gave several rows. Make it one aggregate.")
    found.rows = sum(row[width] for row in answer)
    start = width + 1
    for bound in rules:
        keys = [key for key, term in bound.terms.items() if not isinstance(term, Listing)]
        values = [dict(zip(keys, row[start : start + len(keys)], strict=True)) for row in answer]
        start += len(keys)
        try:
            for key, listing in listing_queries(rows, bound, batches).items():
                lists = _by_group(rows, reader.rows(listing))
                for group, each in zip(groups, values, strict=True):
                    each[key] = lists[group]
            found.readings[bound.name] = {
                group: bound.rule.read(each, int(each.get("rows", row[width])), bound.scope)
                for group, each, row in zip(groups, values, answer, strict=True)
            }
        except CheckError as error:
            if not is_rule_fault(error):
                raise
            found.errors[bound.name] = error


def _by_group(rows: Rows, answer: list[tuple[Any, ...]]) -> dict[Group, list[tuple[Any, ...]]]:
    lists = defaultdict(list)
    for row in answer:
        lists[group_of(rows, row)].append(row[len(rows.groups) :])
    return lists


def scalars(scope: Scope, columns: Sequence[Column], values: Iterable[Any]) -> tuple[Scalar, ...]:
    """These columns' values, the same on every engine. Any further values are left out."""
    return tuple(as_scalar(scope.dialect.read(column, value)) for column, value in zip(columns, values, strict=False))


def group_of(rows: Rows, row: Sequence[Any]) -> Group:
    has_batch = BATCH in rows.groups
    values = zip(rows.scope.segments, row[has_batch : len(rows.groups)], strict=True)
    segment = {column.name: _segment_value(rows.scope.dialect.read(column, value)) for column, value in values}
    return row[0] if has_batch else None, json.dumps(segment, ensure_ascii=False) if segment else ""


def _segment_value(value: Any) -> Scalar:
    """Text that had to be cut or mended gets a digest, or two segments could become one and a Fail be lost."""
    scalar = as_scalar(value)
    if isinstance(scalar, str) and (len(scalar) >= MESSAGE_CHARACTERS or "\ufffd" in scalar):
        return f"{clipped(scalar, 200)} {digest(value.hex() if isinstance(value, bytes | memoryview) else str(value))}"
    return scalar


def empty_reading(bound: Bound) -> Reading:
    return bound.rule.read({}, 0, bound.scope)
