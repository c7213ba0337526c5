"""A dataset's profile, taken with the same rules that could judge it."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date

from console.checking.job import Job
from console.checking.reader import Reader
from console.checking.samples import visible
from console.checking.scans import Scan, scan
from console.checking.targets import Bound
from console.model.columns import NUMERIC, Column, Family
from console.model.results import ColumnProfile, Profile
from console.rules.kinds.distribution import CATEGORIES, OTHERS, Distribution
from console.rules.kinds.metrics import Metric
from console.rules.measuring import Rows
from console.rules.rule import Reading, Rule

MOST_COLUMNS = 100
_TOP_VALUES = 10


def unsegmented(rows: Rows) -> Rows:
    return Rows(replace(rows.scope, segments=()), rows.window)


def _columns(rows: Rows) -> tuple[Column, ...]:
    return rows.scope.dataset.columns[:MOST_COLUMNS]


def _bound(rows: Rows, column: Column, what: str, rule: Rule) -> Bound:
    scope = replace(rows.scope, alias=f"column_{_columns(rows).index(column) + 1}_{what}")
    return Bound(f"{what} {column.name}", rule, scope, rule.terms(scope), None, column.name)


def counting_rules(job: Job, rows: Rows) -> list[Bound]:
    """These share one scan."""
    rules, shown = [], visible(job, _columns(rows))
    for column in _columns(rows):
        rules.append(_bound(rows, column, "nulls", Metric(function="null_percent", column=column.name)))
        if column.family is not Family.OTHER:
            rules.append(_bound(rows, column, "distinct", Metric(function="distinct_count", column=column.name)))
        if column.family in NUMERIC and column in shown:
            rules.append(_bound(rows, column, "shape", Distribution(column=column.name)))
    return rules


def listing_rules(job: Job, rows: Rows, columns: Iterable[Column] | None = None) -> list[Bound]:
    shown = visible(job, _columns(rows) if columns is None else list(columns))
    wanted = [column for column in shown if column.family in (Family.TEXT, Family.BOOLEAN)]
    return [_bound(rows, column, "shape", Distribution(column=column.name)) for column in wanted]


def take_profile(job: Job, reader: Reader, rows: Rows, day: date) -> Profile:
    rows = unsegmented(rows)
    found = scan(reader, rows, counting_rules(job, rows))
    # Only values that recur are listed: a column of names or addresses is nobody's business here.
    most = min(CATEGORIES, found.rows / 5)
    few = [column for column in _columns(rows) if 0 < (_reading(found, "distinct", column).value or 0) <= most]
    found.readings |= scan(reader, rows, listing_rules(job, rows, few)).readings
    return Profile(day, found.rows, tuple(_column_profile(found, column) for column in _columns(rows)))


def _reading(found: Scan, what: str, column: Column) -> Reading:
    return found.readings.get(f"{what} {column.name}", {}).get((None, ""), Reading(None))


def _column_profile(found: Scan, column: Column) -> ColumnProfile:
    nulls, distinct, shape = (_reading(found, what, column) for what in ("nulls", "distinct", "shape"))
    shares = {label: share for label, share in (shape.detail or {}).get("shares", {}).items() if label != OTHERS}
    top = sorted(shares, key=lambda label: (-shares[label], label))[:_TOP_VALUES]
    return ColumnProfile(
        column.name,
        column.type,
        nulls.value,
        None if distinct.value is None else int(distinct.value),
        (shape.detail or {}).get("percentiles", {}),
        {label: round(shares[label] * shape.rows) for label in top},
    )
