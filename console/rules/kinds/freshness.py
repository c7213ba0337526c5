"""The rule about how old the newest data is."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, Literal

from pydantic import field_validator

from console.dialects import syntax
from console.judging.baseline import Scale
from console.judging.limits import Limit
from console.judging.periods import period_start, shifted
from console.model.history import Grain
from console.rules import times
from console.rules.measuring import Term
from console.rules.rule import OnColumn, Reading, Rule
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
        value = column.wall_clock if scope.placeholders.keeps_times else column.value
        terms: dict[str, Term] = {"newest": syntax.call("MAX", syntax.when(seen, value))}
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
        column.refuse_unreadable(values.get("unreadable"))
        if (newest := values.get("newest")) is None:
            return Reading(None, rows, is_breach=True)
        age = (scope.now.timestamp() - column.read(newest).timestamp()) / 3600
        if not self.due:
            return Reading(age, rows)
        batch, start = self.due_period(scope)
        period = f"{start:%Y-%m-%d %H:%M}" if batch.grain is Grain.HOUR else str(start.date())
        is_late = not values.get("due_rows")
        remark = f"The batch of {period}, due by {self.due}, {'has no rows' if is_late else 'is there'}."
        return Reading(age, rows, remark=remark, is_breach=is_late)

    def found(self, reading: Reading, shown: str) -> str:
        if reading.value is None:
            return f"{self.column} has no value up to the run's time"
        return f"The newest {self.column} is {shown} hours old"

    def wanted(self, limit: Limit) -> str:
        return f"it must be {limit.in_words()} hours old"
