"""Incremental and selective runs: the rows between two bounds, lower <= x < upper."""

import math
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from decimal import Context, Decimal
from functools import cached_property
from typing import Any

from sqlglot import exp

from console.checking.job import Job
from console.checking.reader import Reader
from console.checking.windows import Window
from console.dialects import syntax
from console.dialects.syntax import Expr, named, op
from console.model.columns import NUMERIC, TEMPORAL, Column, Family
from console.model.errors import CheckError
from console.model.results import Bounds
from console.model.values import as_text
from console.rules.literals import finite_decimal, in_zone, literal_for, misfit
from console.rules.measuring import Rows
from console.rules.placeholders import mark
from console.rules.scope import Scope
from console.rules.times import TimeColumn, just_after

Edge = Decimal | datetime | str
"""A bound: a number, a time, or the name of one that is known only at run time."""


@dataclass(frozen=True)
class Axis:
    """A column whose values can be put in order."""

    scope: Scope
    column: Column

    def __post_init__(self) -> None:
        if self.column.family not in (*NUMERIC, *TEMPORAL, Family.TEXT):
            raise self.unusable()

    def unusable(self) -> CheckError:
        return CheckError(
            f"{self.column.name} is {self.column.type or 'of no declared type'}, which cannot tell new rows from old. "
            "Name a column of integers, decimals, dates or timestamps."
        )

    @cached_property
    def times(self) -> TimeColumn | None:
        return None if self.column.family in NUMERIC else TimeColumn(self.scope, self.column)

    def parse(self, text: str) -> Decimal | datetime:
        try:
            return in_zone(datetime.fromisoformat(text), self.scope) if self.times else finite_decimal(text)
        except (ValueError, OverflowError):
            raise misfit(self.column, text) from None

    def spell(self, edge: Decimal | datetime) -> str:
        if isinstance(edge, datetime) and not self.column.zoned:
            is_day = self.column.family is Family.DATE and edge.time() == datetime.min.time()
            return str(edge.date()) if is_day else edge.replace(tzinfo=None).isoformat()
        return as_text(edge) or ""

    def successor(self, edge: Decimal | datetime) -> Decimal | datetime:
        """The exclusive bound that takes in a marker. Each run starts at the last one's, so no row falls between."""
        if isinstance(edge, datetime):
            is_day = self.column.family is Family.DATE and edge.time() == datetime.min.time()
            if self.column.zoned and not is_day:
                return just_after(edge.astimezone(UTC)).astimezone(edge.tzinfo)
            return edge + timedelta(days=1) if is_day else just_after(edge)
        places = max(-int(edge.as_tuple().exponent), 0)
        if self.column.family is Family.DECIMAL and not self.scope.dialect.typed_values:  # kept as floats
            return min(Decimal(repr(math.nextafter(float(edge), math.inf))), edge + 1) if edge else Decimal("1e-30")
        if self.column.family is Family.DECIMAL and "(" not in self.column.type:
            places = max(places, 20)  # without a declared scale, a later value may have more places than this one
        return _WIDE.add(edge, Decimal(1).scaleb(-places))

    def comes_again(self, edge: Decimal | datetime) -> bool:
        """Whether the clocks are yet to repeat this wall-clock time, so that later rows will sort below it."""
        is_instant = self.column.zoned and self.times and not self.times.is_text
        if not isinstance(edge, datetime) or is_instant:
            return False
        return edge.replace(fold=1).timestamp() > self.scope.now.timestamp()

    def compared(self, operator: str, edge: Edge) -> Expr:
        if self.times and isinstance(edge, datetime):
            return self.times.compared(operator, edge)
        return op(self.times.value if self.times else syntax.name(self.column.name), operator, self._literal(edge))

    def _literal(self, edge: Edge) -> Expr:
        dialect = self.scope.dialect
        if isinstance(edge, str):
            return dialect.verbatim(mark(edge))
        if isinstance(edge, Decimal):
            return literal_for(self.scope, self.column, edge)
        if self.column.family is Family.DATE and edge.time() == datetime.min.time():
            return dialect.literal(edge.date())
        edge = dialect.held(self.column, edge)
        return dialect.literal(edge if self.column.zoned else edge.replace(tzinfo=None))

    def bounds_sql(self, lower: Edge | None = None, upper: Edge | None = None) -> dict[str, str]:
        """An open bound is beyond every value."""
        ends: tuple[Edge, Edge] = (Decimal(-(10**20)), Decimal(10**20))
        if self.times:
            last = (
                datetime.combine(date.max, datetime.min.time()) if self.column.family is Family.DATE else datetime.max
            )
            ends = (datetime(1, 1, 2, tzinfo=UTC), last.replace(tzinfo=UTC))
        elif self.column.family is not Family.INTEGER:
            ends = (Decimal("-1e38"), Decimal("1e38"))
        edges = {"lower_bound": ends[0] if lower is None else lower, "upper_bound": ends[1] if upper is None else upper}
        return {name: f"({self.scope.dialect.inline(self._literal(edge))})" for name, edge in edges.items()}

    def between(self, lower: Edge | None, upper: Edge | None) -> Expr | None:
        sides = [self.compared(sign, edge) for sign, edge in ((">=", lower), ("<", upper)) if edge is not None]
        return syntax.all_of(*sides) if sides else None

    def window(self, lower: Edge | None, upper: Edge | None) -> Window:
        texts = [None if edge is None or isinstance(edge, str) else self.spell(edge) for edge in (lower, upper)]
        bounds = Bounds(self.column.name, *texts)
        return Window(self.between(lower, upper), bounds=bounds, bounds_sql=self.bounds_sql(lower, upper))

    def highest_query(self, lower: Edge | None) -> exp.Select:
        """A time after the run's waits its turn, or one stray date would move the marker past years of rows."""
        beyond = self.between(lower, None)
        if not self.times:
            value = syntax.name(self.column.name)
            return Rows(self.scope, beyond).select([named(syntax.call("MAX", value), "highest")])
        so_far = syntax.all_of(beyond, self.times.compared("<=", self.scope.now))
        if not self.times.is_text:
            return Rows(self.scope, so_far).select([named(syntax.call("MAX", self.times.value), "highest")])
        highest, unreadable = syntax.call("MAX", syntax.when(so_far, self.times.value)), self.times.unreadable()
        return Rows(self.scope).select([named(highest, "highest"), named(syntax.count(unreadable), "unreadable_rows")])

    def read(self, value: Any) -> Decimal | datetime:
        return self.times.read(value) if self.times else self.parse(as_text(value) or "")


_WIDE = Context(prec=400)


def marker_axis(job: Job, scope: Scope) -> Axis | None:
    if job.qpi.incremental is None:
        return None
    axis = Axis(scope, scope.column(job.qpi.incremental.column))
    if axis.column.family is Family.FLOAT:
        raise axis.unusable()
    return axis


def lower_edge(job: Job, axis: Axis) -> Decimal | datetime | None:
    return None if job.memory.marker is None else axis.successor(axis.parse(job.memory.marker))


def increment(axis: Axis, lower: Edge | None, upper: Edge) -> Window:
    """The first run also takes the rows whose column is NULL, which no later one can tell from the old."""
    window = axis.window(lower, upper)
    if lower is not None:
        return window
    return replace(window, condition=syntax.any_of(window.condition, syntax.is_null(syntax.name(axis.column.name))))


def incremental_window(job: Job, reader: Reader, axis: Axis) -> Window:
    lower = lower_edge(job, axis)
    highest, *unreadable = reader.rows(axis.highest_query(lower))[0]
    if axis.times and unreadable:
        axis.times.refuse_unreadable(unreadable[0])
    if highest is None:
        return axis.window(lower, lower)  # no rows; or on a first run all of them, none having a value to go by
    marker = axis.read(highest)
    window = increment(axis, lower, axis.successor(marker))
    return window if axis.comes_again(marker) else replace(window, marker=axis.spell(marker))


def selective_window(job: Job, scope: Scope) -> Window:
    qpi, selection, own = job.qpi, job.selection, marker_axis(job, scope)
    name = selection.column or (own.column.name if own else qpi.batch.column if qpi.batch else None)
    axis = Axis(scope, scope.column(name))
    lower, upper = (None if text is None else axis.parse(text) for text in (selection.lower, selection.upper))
    if lower is not None and upper is not None and not lower < upper:  # type: ignore[operator]
        raise CheckError(f"From {selection.lower} to {selection.upper} holds no value: the upper bound is left out.")
    window = axis.window(lower, upper)
    return replace(window, bounds_sql=own.bounds_sql()) if own and own.column != axis.column else window
