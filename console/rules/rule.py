"""What every kind of rule has: a name, limits, the SQL that measures it and the words for what it found."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator
from sqlglot import exp

from console.dialects import syntax
from console.dialects.dialect import Dialect
from console.dialects.syntax import Expr
from console.judging.baseline import Scale, Sensitivity
from console.judging.limits import Limit, check_warn
from console.model import limits
from console.model.parameters import ANY_CASE, Name, Number, Parameters, Sql
from console.rules.measuring import Term
from console.rules.placeholders import TIMES, names_in
from console.rules.scope import Scope

TermColumn = Callable[[str], Expr]


class Compare(Parameters):
    """Judge the percent change from earlier batches or runs."""

    to: Annotated[Literal["median", "mean"], ANY_CASE] = "median"
    """What to take of the earlier measurements."""
    last: int = Field(7, ge=1, le=400)
    """How many earlier measurements to look at."""


class Learn(Parameters):
    """Judge against a band learned from earlier batches or runs."""

    sensitivity: Annotated[Sensitivity, ANY_CASE] = Sensitivity.MEDIUM
    """Higher catches smaller changes, and alarms more often on good days."""
    method: Annotated[Literal["robust", "zscore"], ANY_CASE] = "robust"
    """`robust` knows weekdays, trend and holidays; `zscore` is the plain mean and standard deviation."""
    k: Annotated[Number, Field(gt=0)] = 3
    """With `zscore`: the band's half-width, in standard deviations."""
    last: int = Field(7, ge=2, le=400)
    """With `zscore`: how many earlier measurements to look at."""

    @model_validator(mode="after")
    def _settings_fit_method(self) -> Self:
        if self.method != "zscore" and (self.k, self.last) != (3, 7):
            raise ValueError("k and last belong to method: zscore; the default method takes a sensitivity")
        return self


@dataclass(frozen=True, slots=True)
class Reading:
    """What a rule measured on one batch and segment."""

    value: float | None
    rows: int = 0
    failed: int | None = None
    total: int | None = None
    known: int | None = None
    detail: Any = None
    """JSON, for kinds that compare more than a number."""
    remark: str = ""
    """A further sentence for the message."""
    is_breach: bool | None = None
    """The verdict of a limit of the kind's own, where it has one."""


class Rule(Parameters):
    kind: str
    name: Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARACTERS, pattern=r"^[^\x00]*$")] | None = None
    """Unique in the QPI. By default it comes from what the rule measures."""
    pass_: Limit | None = Field(None, alias="pass")
    """The values that are a Pass."""
    warn: Limit | None = None
    """The further values that are a Warning rather than a Fail."""
    on_fail: Annotated[Literal["fail", "warn"], ANY_CASE] = "fail"
    """`warn` turns this rule's Fail into a Warning."""
    weight: Annotated[Number, Field(ge=0)] = 1
    """Its share of the QPI's score."""
    where: Sql | None = None
    """A filter for this rule alone."""
    compare: Compare | None = None
    """Judge the percent change from earlier batches or runs."""
    learn: Learn | None = None
    """Judge against a learned band."""
    notify: Annotated[Literal["owner", "both"], ANY_CASE] | None = None
    """Who hears of its failure: the owner, or the consumers too."""

    unused: ClassVar[tuple[str, ...]] = ()
    """Inherited fields that mean nothing for this kind: refused, and left off its form."""
    tells_consumers: ClassVar[bool] = True
    watches_arrival: ClassVar[bool] = False
    """Whether it notices that no rows came."""

    @model_validator(mode="after")
    def _limits_make_sense(self) -> Self:
        for name in self.unused:
            if getattr(self, name) != (field := type(self).model_fields[name]).default:
                raise ValueError(f"a {self.kind} rule takes no {field.alias or name}; remove it")
        if self.compare and self.learn:
            raise ValueError("give compare or learn, not both; add a second rule for the other")
        check_warn(self.limit, self.warn)
        return self

    @property
    def limit(self) -> Limit | None:
        return self.pass_ or (None if self.compare or self.learn else self.default_limit)

    @property
    def default_limit(self) -> Limit | None:
        return None

    @property
    def is_judged(self) -> bool:
        return bool(self.limit or self.learn)

    @property
    def reaches_consumers(self) -> bool:
        return self.notify == "both" if self.notify else self.tells_consumers

    @property
    def needs_column(self) -> bool:
        """Whether it lacks a column that only a tag can supply."""
        return False

    @property
    def column_names(self) -> tuple[str, ...]:
        return ()

    @property
    def other_tables(self) -> tuple[str, ...]:
        return ()

    @property
    def name_words(self) -> tuple[str, ...]:
        return (self.kind, *self.column_names)

    @property
    def default_name(self) -> str:
        return re.sub(r"\W+", "_", "_".join(self.name_words)).strip("_")[:80]

    @property
    def what_it_measures(self) -> dict[str, Any]:
        judging = set(Rule.model_fields) - {"kind", "where"}
        return self.model_dump(mode="json", exclude=judging, exclude_defaults=True) | {"kind": self.kind}

    @property
    def user_sql(self) -> dict[str, str]:
        """Its pieces of SQL, by key, for the guard."""
        return {key: sql for key in ("where", "sql") if (sql := getattr(self, key, None)) is not None}

    @property
    def depends_on_time(self) -> bool:
        return any(names_in(sql) & set(TIMES) for sql in self.user_sql.values())

    @property
    def unit(self) -> str:
        return ""

    @property
    def scale(self) -> Scale:
        return Scale.NUMBER

    def check_engine(self, dialect: Dialect) -> None:
        """Raise CheckError for what the engine cannot do."""

    def only(self, scope: Scope, *conditions: Expr | None) -> Expr | None:
        """The rule's own filter, and these conditions."""
        given = [each for each in (self.where and scope.user_sql(self.where), *conditions) if each]
        return syntax.all_of(*given) if given else None

    def terms(self, scope: Scope) -> Mapping[str, Term]:
        """What to measure. A term called `rows` replaces the count of all rows."""
        raise NotImplementedError

    def joins(self, scope: Scope) -> list[exp.Join]:
        """What the terms need beside the dataset. A join must not repeat or drop rows."""
        return []

    def read(self, values: Mapping[str, Any], rows: int, scope: Scope) -> Reading:
        """From the terms' values. Where there were no rows, they are absent."""
        raise NotImplementedError

    @property
    def probe_obstacle(self) -> str | None:
        """Why no probe can judge it, if none can."""
        return "it is judged against its history" if self.compare or self.learn else None

    def value_sql(self, term: TermColumn, scope: Scope) -> Expr:
        """For a probe: `read`, in SQL. `term` names a term's column."""
        raise NotImplementedError

    def meets_sql(self, limit: Limit, term: TermColumn, scope: Scope) -> Expr:
        value = self.value_sql(term, scope)
        return syntax.all_of(*(syntax.op(value, sign, syntax.number(bound)) for sign, bound in limit.comparisons))

    def found(self, reading: Reading, shown: str) -> str:
        """A clause that states the measurement, which is spelled as `shown`."""
        raise NotImplementedError

    def wanted(self, limit: Limit) -> str:
        """A clause that states the limit."""
        return f"it must be {limit.in_words(self.suffix)}"

    @property
    def suffix(self) -> str:
        return "%" if self.unit.startswith("%") else ""


class OnColumn(Parameters):
    column: Name | None = None
    """The column to look at. Under a tag, it is implied."""

    @property
    def needs_column(self) -> bool:
        return self.column is None

    @property
    def column_names(self) -> tuple[str, ...]:
        return (self.column,) if self.column else ()
