"""The rule about a dataset's columns. It needs no query."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field
from sqlglot import exp
from sqlglot.errors import SqlglotError

from console.judging.limits import Limit
from console.model.columns import NUMERIC, Column, Family
from console.model.errors import CheckError
from console.model.parameters import Name
from console.model.wording import count, did_you_mean
from console.rules.measuring import Term
from console.rules.rule import Reading, Rule
from console.rules.scope import Scope

_ANY = "any"


def _names_alone(value: Any) -> Any:
    return dict.fromkeys(value, _ANY) if isinstance(value, list) and all(isinstance(v, str) for v in value) else value


class Schema(Rule):
    """The number of columns that break a contract or, without one, that changed since the last run."""

    kind: Literal["schema"] = "schema"
    columns: Annotated[dict[Name, Name | None], BeforeValidator(_names_alone), Field(min_length=1)] | None = None
    """Each column that must be there, with its type: a family, the engine's own name for it, `number` or `any`."""
    unused = ("where", "compare", "learn")

    @property
    def default_limit(self) -> Limit:
        return Limit(at_most=0)

    @property
    def name_words(self) -> tuple[str, ...]:
        return ("schema",) if self.columns else ("schema", "drift")

    @property
    def unit(self) -> str:
        return "columns"

    @property
    def probe_obstacle(self) -> str:
        return "it reads the columns' types, which a probe cannot"

    def terms(self, scope: Scope) -> Mapping[str, Term]:
        return {}

    def read(self, values: Mapping[str, Any], rows: int, scope: Scope) -> Reading:
        faults = [fault for name, wanted in (self.columns or {}).items() if (fault := _fault(scope, name, wanted))]
        return _with_faults(Reading(0, detail={column.name: column.type for column in scope.dataset.columns}), faults)

    def since(self, before: Mapping[str, str], reading: Reading) -> Reading:
        now = reading.detail
        faults = [f"{name} is gone." for name in before if name not in now]
        faults += [
            f"{name} went from {was or 'no type'} to {now[name] or 'no type'}."
            for name, was in before.items()
            if now.get(name, was) != was
        ]
        return _with_faults(reading, faults + [f"{name} is new." for name in now if name not in before])

    def found(self, reading: Reading, shown: str) -> str:
        columns = count(int(reading.value or 0), "column") if reading.value else "No column"
        return f"{columns} {'broke the contract' if self.columns else 'changed since the last run'}"

    def wanted(self, limit: Limit) -> str:
        return "none may" if limit.band.high == 0 else f"{limit.in_words()} may"


def _with_faults(reading: Reading, faults: list[str]) -> Reading:
    more = [f"And {len(faults) - 10:,} more."] if len(faults) > 10 else []
    return replace(reading, value=len(faults), remark=" ".join(faults[:10] + more))


def _fault(scope: Scope, name: str, wanted: str | None) -> str | None:
    try:
        column = scope.column(name)
    except CheckError:
        return f"{name} is missing.{did_you_mean(name, [column.name for column in scope.dataset.columns])}"
    if wanted is None or _is_of_type(column, wanted.strip().lower(), scope.dialect.name):
        return None
    return f"{column.name} is {column.type or 'of no declared type'}, not {wanted}."


def _is_of_type(column: Column, wanted: str, dialect: str) -> bool:
    if wanted in (_ANY, column.family, column.type.lower()):
        return True
    if wanted == "number":
        return column.family in NUMERIC
    if wanted in tuple(Family) or not column.type:
        return False
    try:  # the engine's other spellings: int8 is BIGINT, and varchar is any VARCHAR(n)
        have, want = (exp.DataType.build(name, dialect=dialect) for name in (column.type, wanted))
    except (SqlglotError, ValueError):
        return False
    return bool(have.this == want.this) and (have.expressions == want.expressions or not {"(", "["} & set(wanted))
