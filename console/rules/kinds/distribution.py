"""The rule about the mix of a column's values."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal

from sqlglot import exp

from console.dialects import syntax
from console.dialects.syntax import named, op, own
from console.model.columns import NUMERIC, Column
from console.model.values import as_number, as_text
from console.rules import aggregates
from console.rules.kinds.metrics import numbers_of, own_rows
from console.rules.measuring import Listing, Rows, Term
from console.rules.rule import OnColumn, Reading, Rule
from console.rules.scope import Scope

PERCENTILES = (5, 25, 50, 75, 95)
OTHERS = "(all others)"
CATEGORIES = 100
"""The most that are told apart in a batch; the rest count as one."""


class Distribution(OnColumn, Rule):
    """The distance of a column's category shares, or of its percentiles, from those of the baseline."""

    kind: Literal["distribution"] = "distribution"
    categorical: bool = False
    """Treat numbers as categories, as for a status code."""
    unused = ("compare",)

    @property
    def unit(self) -> str:
        return "points"

    @property
    def probe_obstacle(self) -> str:
        return "it is judged against its history"

    def _is_numeric(self, scope: Scope) -> bool:
        return scope.column(self.column).family in NUMERIC and not self.categorical

    def terms(self, scope: Scope) -> Mapping[str, Term]:
        column = scope.column(self.column)
        if not self._is_numeric(scope):
            return own_rows(self, scope) | {"counts": Listing(lambda rows: self._commonest(rows, column))}
        numbers, _ = numbers_of(self, scope, column)
        percentiles = {f"p{each}": aggregates.percentile(scope, numbers, each / 100) for each in PERCENTILES}
        return own_rows(self, scope) | {"numbers": syntax.count(syntax.has_value(numbers)), **percentiles}

    def _commonest(self, rows: Rows, column: Column) -> exp.Select:
        value = rows.scope.comparable(column)
        counts = [named(value, "qpi_category"), named(syntax.count(), "category_rows")]
        counted = rows.select(counts, where=self.only(rows.scope), also_by=[value])
        order = [syntax.descending(own("category_rows")), own("qpi_category")]
        place = syntax.over(syntax.call("ROW_NUMBER"), [own(alias) for alias in rows.groups], order)
        columns = [own(alias) for alias in (*rows.groups, "qpi_category", "category_rows")]
        ranked = syntax.select([*columns, named(place, "place")], syntax.subquery(counted, "counted"))
        is_common = op(own("place"), "<=", syntax.number(CATEGORIES))
        return syntax.select(columns, syntax.subquery(ranked, "ranked"), where=is_common)

    def read(self, values: Mapping[str, Any], rows: int, scope: Scope) -> Reading:
        if not rows:
            return Reading(None)
        if self._is_numeric(scope):
            percentiles = {str(each): as_number(values[f"p{each}"]) for each in PERCENTILES}
            if None in percentiles.values():
                return Reading(None, rows)
            return Reading(None, int(values["numbers"]), detail={"percentiles": percentiles})
        counts = Counter[str]()
        for value, times in values.get("counts", ()):
            label = as_text(scope.dialect.read(scope.column(self.column), value))
            counts["NULL" if label is None else label[:100]] += times
        if rest := rows - counts.total():
            counts[OTHERS] += rest
        return Reading(None, rows, detail={"shares": {label: n / rows for label, n in counts.items()}})

    def found(self, reading: Reading, shown: str) -> str:
        if reading.value is None:
            return f"The distribution of {self.column} is {'recorded' if reading.detail else 'unknown'}"
        return f"The distribution of {self.column} is {shown} points from its baseline"
