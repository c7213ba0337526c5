"""Batches: by the newest load stamp, or by calendar period."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sqlglot import exp

from console.checking.reader import Reader
from console.checking.scans import group_of
from console.checking.windows import Window
from console.dialects import syntax
from console.dialects.syntax import Expr, named
from console.judging.periods import period_start, periods_before, shifted
from console.model.clock import iso
from console.model.columns import Family
from console.model.history import Grain
from console.rules import times
from console.rules.measuring import Rows, grouped
from console.rules.scope import Batch, Scope
from console.rules.times import TimeColumn, When


@dataclass(frozen=True)
class Batches:
    scope: Scope
    batch: Batch

    @cached_property
    def column(self) -> TimeColumn:
        return TimeColumn(self.scope, self.scope.column(self.batch.column))

    @cached_property
    def key(self) -> Expr:
        """What to group by."""
        return self.column.period(self.batch.grain) if self.batch.grain else self.column.value

    def end_of(self, start: datetime) -> datetime:
        is_date = self.column.column.family is Family.DATE and not self.column.is_text
        grain = self.batch.grain or (Grain.DAY if is_date else None)
        return shifted(start, grain, 1) if grain else times.just_after(start)

    def label(self, start: datetime) -> str:
        grain = self.batch.grain
        is_day = grain is not Grain.HOUR if grain else self.column.column.family is Family.DATE
        return str(start.date()) if is_day else iso(start)

    def window(self, reader: Reader, depth: int) -> Window:
        if grain := self.batch.grain:
            start = shifted(period_start(self.scope.now, grain), grain, -self.batch.lag)
            earlier = periods_before(start, grain, depth)
        else:
            if self.column.is_text:  # a stamp that is no time may be the newest load's
                self.column.refuse_unreadable(reader.rows(self.newest_query())[0][1])
            stamps = [
                self.column.read(stamp) for (stamp,) in reader.rows(self.stamps_query(depth)) if stamp is not None
            ]
            if not stamps:
                return Window(syntax.any_of())
            start, earlier = stamps[0], stamps[:0:-1]
        return self.window_at(start, tuple(earlier))

    def window_at(self, start: datetime, earlier: tuple[datetime, ...] = ()) -> Window:
        self.key  # noqa: B018  # refuses a grain that the column does not have
        return Window(self.column.within(start, self.end_of(start)), start, earlier)

    def any_time_condition(self) -> Expr:
        """The batch of whenever it is run, in one statement, for a probe."""
        if grain := self.batch.grain:
            start, end = (times.start_of(self.scope, grain, offset - self.batch.lag) for offset in (0, 1))
            return self.column.within(start, end)
        return syntax.op(self.column.value, "=", exp.Subquery(this=self.stamps_query(0)))

    def stamps_query(self, depth: int) -> exp.Select:
        """The newest stamp that is not after the run's time, and as many before it."""
        stamp, so_far = self.column.value, self.column.compared("<=", times.now(self.scope))
        if not depth:
            return Rows(self.scope, so_far).select([named(syntax.call("MAX", stamp), "newest_load")])
        where, order = Rows(self.scope, so_far).where(), [syntax.descending(syntax.own("load_stamp"))]
        source = self.scope.dataset.source
        return syntax.select(
            [named(stamp, "load_stamp")], source, where=where, group=[stamp], order=order, limit=depth + 1
        )

    def rows_between(self, start: When | None, end: When) -> Rows:
        return grouped(self.scope, self.column.within(start, end), self.key)

    def started_query(self, before: When) -> exp.Select:
        oldest = named(syntax.call("MIN", self.column.value), "oldest")
        return grouped(self.scope, self.column.within(None, before)).select([oldest])

    def started(self, reader: Reader, before: datetime) -> dict[str, float]:
        """The segments that had rows by then, each with the start of its first batch as a POSIX time."""
        rows, answer, grain = grouped(self.scope, None), reader.rows(self.started_query(before)), self.batch.grain
        oldest = {group_of(rows, row)[1]: self.column.read(row[-1]) for row in answer if row[-1] is not None}
        return {segment: (period_start(at, grain) if grain else at).timestamp() for segment, at in oldest.items()}

    def newest_query(self) -> exp.Select:
        newest = syntax.call("MAX", syntax.when(self.column.compared("<=", self.scope.now), self.column.value))
        unreadable = syntax.count(self.column.unreadable()) if self.column.is_text else syntax.number(0)
        return Rows(self.scope).select([named(newest, "newest"), named(unreadable, "unreadable_rows")])

    def why_empty(self, reader: Reader, start: datetime | None) -> str:
        newest, unreadable = reader.rows(self.newest_query())[0]
        self.column.refuse_unreadable(unreadable)
        if newest is None or start is None or self.batch.grain is None:
            return f"No row has a {self.column.column.name} up to the run's time."
        latest = self.label(period_start(self.column.read(newest), self.batch.grain))
        return f"The batch of {self.label(start)} has no rows; the newest that has any is {latest}."
