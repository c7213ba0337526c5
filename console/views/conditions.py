"""The run list's filter builder: a column, an operator and a value."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from enum import StrEnum
from typing import Any

from sqlalchemy import Double, case, cast, func, or_

from console.model.clock import parse_time
from console.model.errors import Refused
from console.model.wording import listed
from console.store.tables import qpis, runs
from console.store.types import Number, UtcTime
from console.views.filters import holds


class Operator(StrEnum):
    IS = "is"
    IS_NOT = "is not"
    CONTAINS = "contains"
    LACKS = "does not contain"
    ABOVE = ">"
    AT_LEAST = "≥"
    BELOW = "<"
    AT_MOST = "≤"
    EMPTY = "is empty"
    NOT_EMPTY = "is not empty"


@dataclass(frozen=True)
class Condition:
    column: str
    operator: Operator
    value: str = ""
    zone: tzinfo = UTC
    """Of a time that is typed without an offset."""


_OF_RUNS = "state outcome trigger mode run_time started_at finished_at message value error batch score"
_COLUMNS: dict[str, Any] = {
    "qpi": qpis.c.name,
    "type": qpis.c.type,
    **{name: runs.c[name] for name in _OF_RUNS.split()},
}
COLUMNS = tuple(_COLUMNS)
_COMPARISONS: dict[Operator, Callable[[Any, Any], Any]] = {
    Operator.IS: operator.eq,
    Operator.IS_NOT: lambda column, value: or_(column.is_(None), column != value),
    Operator.ABOVE: operator.gt,
    Operator.AT_LEAST: operator.ge,
    Operator.BELOW: operator.lt,
    Operator.AT_MOST: operator.le,
}
_NUMERAL = r"^-?[0-9]{1,100}(\.[0-9]{1,100})?([eE][-+]?[0-9]{1,2})?$"


def operators(column: str) -> tuple[Operator, ...]:
    if column not in _COLUMNS:
        raise Refused(f"Runs cannot be filtered by {column[:50]}. Choose from {listed(COLUMNS, 20, 'or')}.")
    is_text = not isinstance(_COLUMNS[column].type, UtcTime | Number)
    return tuple(each for each in Operator if is_text or each not in (Operator.CONTAINS, Operator.LACKS))


def as_sql(condition: Condition) -> Any:
    if condition.operator not in operators(condition.column):
        raise Refused(f"{condition.column} is not text, so compare it with is, > or <.")
    column, text = _COLUMNS[condition.column], condition.value.strip()
    is_text = not isinstance(column.type, UtcTime | Number)
    if condition.operator in (Operator.EMPTY, Operator.NOT_EMPTY):
        empty = func.coalesce(column, "") == "" if is_text else column.is_(None)
        return empty if condition.operator == Operator.EMPTY else ~empty
    if condition.operator in (Operator.CONTAINS, Operator.LACKS):
        return holds(column, text) if condition.operator == Operator.CONTAINS else ~holds(column, text)
    compare, number = _COMPARISONS[condition.operator], _number(text)
    if isinstance(column.type, UtcTime):
        return compare(column, _time(text, condition.zone))
    if not is_text and number is None:
        raise Refused(f"{text[:50]!r} is not a number, and {condition.column} needs one.")
    if not is_text:
        return compare(column, number)
    if condition.column == "value" and number is not None:  # values are text, but 9 is less than 10
        plain = func.replace(column, ",", "", type_=column.type)
        return compare(case((plain.regexp_match(_NUMERAL), cast(plain, Double))), number)
    return compare(func.lower(column, type_=column.type), text.lower())


def _number(text: str) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None


def _time(text: str, zone: tzinfo) -> datetime:
    time = parse_time(text)
    return time if datetime.fromisoformat(text).tzinfo else time.replace(tzinfo=zone)
