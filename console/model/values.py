"""A warehouse's values, as JSON and as text."""

import math
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from console.model.clock import iso
from console.model.limits import clipped

Scalar = str | bool | int | float | None


def as_scalar(value: Any) -> Scalar:
    """For JSON: a number stays one where that loses nothing."""
    match value:
        case None | bool() | int():
            return value
        case float() if math.isfinite(value):
            return value
        case Decimal() if value.is_finite() and value == value.to_integral_value():
            return int(value)
        case Decimal() if value.is_finite() and Decimal(repr(float(value))) == value:
            return float(value)
    return as_text(value)


def as_text(value: Any) -> str | None:
    """A decimal keeps its scale."""
    match value:
        case None:
            return None
        case bool():
            return str(value).lower()
        case Decimal():
            return format(value, "f")
        case float() if not math.isfinite(value):
            return str(Decimal(value))
        case datetime() if value.tzinfo:
            return iso(value)
        case date() | time():
            return value.isoformat()
        case bytes() | bytearray() | memoryview():
            return clipped(bytes(value).hex())
    return clipped(str(value))


def as_number(value: Any) -> float | None:
    """None for what no limit can be met by: NULL, NaN and infinity. An integer stays exact."""
    if isinstance(value, int):
        return int(value)
    return float(value) if value is not None and math.isfinite(value) else None
