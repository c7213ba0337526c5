"""The rule about how old the newest data is."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, Literal

from pydantic import field_validator

from console.dialects import syntax
from console.dialects.syntax import Expr
from console.judging.baseline import Scale
from console.judging.limits import Limit
from console.judging.periods import period_start, shifted
from console.model.history import Grain
from console.rules import times
from console.rules.measuring import Term
from console.rules.placeholders import mark
from console.rules.rule import OnColumn, Reading, Rule, TermColumn
from console.rules.scope import Batch, Scope
from console.rules.times import TimeColumn


class Freshness(OnColumn, Rule):
    """Hours from the column's newest value to the run's time, over the whole dataset."""

    kind: Literal["freshness"] = "freshness"
    due: str | None = None
    """A time of day, such as 06:00, by which the batch must have rows: by default, yesterday's."""
    tells_consumers = False
    watches_arrival = True

    @field_validator("due")
    @classmethod
    def _is_a_time_of_day(cls, due: str | None) -> str | None:
        if due is not None and not re.fullmatch(r"([01]?\d|2[0-3]):[0-5]\d(:00)?", due):
            raise ValueError(f"{due!r} is not a time of day; write it like 06:00")
        return due

    @property
    def is_judged(self) -> bool:
        return super().is_judged or self.due is not None

    @property
    def depends_on_time(self) -> bool:
        return True

    @property
    def what_it_measures(self) -> dict[str, Any]:
        return {key: value for key, value in super().what_it_measures.items() if key != "due"}

    @property
    def unit(self) -> str:
        return "hours"

    @property
    def scale(self) -> Scale:
        return Scale.AGE

    def time_column(self, scope: Scope) -> TimeColumn:
        return TimeColumn(scope, scope.column(self.column))

    def terms(self, scope: Scope) -> Mapping[str, Term]:
        column = self.time_column(scope)
        seen = self.only(scope, column.compared("<=", times.now(scope)))
        terms: dict[str, Term] = {"newest": syntax.call("MAX", syntax.when(seen, column.value))}
        if (unreadable := column.unreadable()) is not None:
            terms["unreadable"] = syntax.count(self.only(scope, unreadable))
        if self.due:
            batch, start = self.due_period(scope)
            dated = TimeColumn(scope, scope.column(batch.column))
            in_period = dated.within(start, shifted(start, batch.grain or Grain.DAY, 1))
            terms["due_rows"] = syntax.count(syntax.all_of(seen, in_period))
        return terms

    def due_period(self, scope: Scope) -> tuple[Batch, datetime]:
        """The latest period whose due time has passed."""
        batch = scope.batch if scope.batch and scope.batch.grain else Batch(column=self.column or "", grain=Grain.DAY)
        hours, minutes = map(int, (self.due or "0:0").split(":")[:2])
        grain = batch.grain or Grain.DAY
        return batch, shifted(
            period_start(scope.now - timedelta(hours=hours, minutes=minutes), grain), grain, -batch.lag
        )

    def read(self, values: Mapping[str, Any], rows: int, scope: Scope) -> Reading:
        column = self.time_column(scope)
        if (newest := values.get("newest")) is None:
            column.refuse_unreadable(values.get("unreadable"))
            return Reading(None, rows, is_breach=True)
        age = (scope.now.timestamp() - column.read(newest).timestamp()) / 3600
        if not self.due:
            return Reading(age, rows)
        batch, start = self.due_period(scope)
        period = f"{start:%Y-%m-%d %H:%M}" if batch.grain is Grain.HOUR else str(start.date())
        is_late = not values.get("due_rows")
        remark = f"The batch of {period}, due by {self.due}, {'has no rows' if is_late else 'is there'}."
        return Reading(age, rows, remark=remark, is_breach=is_late)

    @property
    def probe_obstacle(self) -> str | None:
        return "its due time is worked out before the query" if self.due else super().probe_obstacle

    def value_sql(self, term: TermColumn, scope: Scope) -> Expr:
        column, dialect = self.time_column(scope), scope.dialect
        is_instant = column.column.zoned and not column.is_text
        now = dialect.verbatim(scope.placeholders.fill(mark("run_time" if is_instant else "local_time")))
        ends = [now, term("newest")]
        if is_instant:
            ends = [dialect.wall_clock(end, "UTC") for end in ends]
        elif not column.is_text:
            ends[1] = dialect.fill(dialect.as_time, ends[1])
        seconds = syntax.op(dialect.fill(dialect.epoch, ends[0]), "-", dialect.fill(dialect.epoch, ends[1]))
        return dialect.fill("{0} / 3600", dialect.fill(dialect.as_double, seconds))

    def found(self, reading: Reading, shown: str) -> str:
        if reading.value is None:
            return f"{self.column} has no value up to the run's time"
        return f"The newest {self.column} is {shown} hours old"

    def wanted(self, limit: Limit) -> str:
        return f"it must be {limit.in_words()} hours old"
