"""The other table of a reconcile rule."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from console.checking.browsing import table_dataset
from console.checking.job import Job
from console.checking.reader import Reader, open_reader
from console.checking.scans import empty_reading, scan
from console.checking.targets import Bound
from console.dialects.syntax import Expr
from console.model.errors import CheckError, WarehouseUnavailable
from console.model.limits import SEGMENTS
from console.rules.baselines import Reference
from console.rules.kinds.metrics import Reconcile
from console.rules.measuring import Rows, grouped
from console.rules.placeholders import Placeholders
from console.rules.scope import Scope

SameRows = Callable[[Scope], Expr | None]
"""This run's window, on another dataset. Raises CheckError if that lacks its column."""


@contextmanager
def counterpart(job: Job, reader: Reader, bound: Bound, same_rows: SameRows) -> Iterator[tuple[Reader, Rows, Bound]]:
    assert isinstance(bound.rule, Reconcile)
    other, rule = bound.rule.with_, bound.rule.other_side
    is_here = other.warehouse in (None, job.qpi.warehouse)
    opened = open_reader(job, seconds=reader.seconds, sent=reader.sent, warehouse=other.warehouse)
    try:
        with nullcontext(reader) if is_here else opened as there:
            placeholders = Placeholders(there.dialect, job.now)
            dataset = table_dataset(there, other.table)
            if other.where:
                dataset = replace(dataset, filter=there.dialect.enclosed(placeholders.fill(other.where)))
            segments = tuple(dataset.column(column.name) for column in bound.scope.segments)
            # Segments are matched by our spelling of their columns.
            scope = Scope(dataset, placeholders, segments=segments, alias=bound.scope.alias)
            rows = replace(
                grouped(scope, _window(scope, same_rows, other.where)),
                scope=replace(scope, segments=bound.scope.segments),
            )
            yield there, rows, replace(bound, rule=rule, scope=scope, terms=rule.terms(scope))
    except WarehouseUnavailable as error:
        if is_here:
            raise
        raise CheckError(str(error)) from None  # this rule's fault alone


def _window(scope: Scope, same_rows: SameRows, own_filter: str | None) -> Expr | None:
    try:
        return same_rows(scope)
    except CheckError as error:
        if own_filter:
            return None
        raise CheckError(f"{error} Give `where` under `with`, to say which of its rows to compare.") from None


def references(job: Job, reader: Reader, bound: Bound, same_rows: SameRows) -> tuple[dict[str, Reference], Reference]:
    """The other table's figure for each segment, and for a segment that it lacks."""
    with counterpart(job, reader, bound, same_rows) as (there, rows, other):
        found = scan(there, rows, [other])
    if other.name in found.errors:
        raise found.errors[other.name]
    label = other.scope.dataset.label
    if found.is_cut:
        raise CheckError(f"{label} has more than {SEGMENTS:,} segments. Use fewer columns in segment_by.")
    figures = {segment: Reference(each.value, label) for (_, segment), each in found.readings[other.name].items()}
    return figures, Reference(empty_reading(other).value, label)
