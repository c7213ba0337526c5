"""What each kind of rule means, in plain Python. A row is a dict, and None is NULL."""

import math
import re
import statistics
from datetime import date
from decimal import Decimal
from fractions import Fraction


def is_nan(value):
    return isinstance(value, float) and math.isnan(value)


def key(values):
    """NaN equals NaN in SQL."""
    return tuple("NaN" if is_nan(value) else value for value in values)


def like(value, given):
    """A definition's value, in the type of the column's."""
    return {Decimal: lambda: Decimal(str(given)), date: lambda: date.fromisoformat(given)}.get(
        type(value), lambda: given
    )()


def outside(value, rule):
    low, high = (like(value, rule[side]) if side in rule else value for side in ("min", "max"))
    return not low <= value <= high


def fits(value, rule):
    if not math.isfinite(value):
        return False
    number = Fraction(str(value))
    return abs(number) < 10 ** (rule["digits"] - rule["scale"]) and (number * 10 ** rule["scale"]).denominator == 1


def is_date(text):
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def is_integer(text):
    text = text.strip(" ")
    digits = text[1:] if text.startswith(("+", "-")) else text
    return digits.isascii() and digits.isdigit()


IS_BAD = {
    "not_null": lambda value, rule: False,
    "accepted_values": lambda value, rule: value not in [like(value, given) for given in rule["values"]],
    "rejected_values": lambda value, rule: value in [like(value, given) for given in rule["values"]],
    "range": outside,
    "length": lambda value, rule: outside(len(value), rule),
    "pattern": lambda value, rule: not re.fullmatch(rule["regex"], value, re.ASCII),
    "format": lambda value, rule: not is_date(value),
    "castable": lambda value, rule: not is_integer(value),
    "precision": lambda value, rule: not fits(value, rule),
    "expression": lambda value, rule: value <= 0,
}


def failed_and_total(rule, rows, parents):
    columns = rule.get("columns") or [rule["column"]]
    nulls = "fail" if rule["kind"] == "not_null" else rule.get("nulls", "pass")

    def is_null(value):
        return value is None or (rule.get("blank_is_null") and isinstance(value, str) and not value.strip())

    keys = [[row[column] for column in columns] for row in rows]
    present = [values for values in keys if not any(map(is_null, values))]
    if rule["kind"] == "unique":
        failed = len(present) - len(set(map(key, present)))
    elif rule["kind"] == "references":
        known = {key(parent[column] for column in columns) for parent in parents}
        failed = sum(key(values) not in known for values in present)
    else:
        failed = sum(IS_BAD[rule["kind"]](value, rule) for (value,) in present)
    return failed + (len(keys) - len(present)) * (nulls == "fail"), len(present if nulls == "skip" else keys)


def percentile(numbers, percent):
    place = Fraction(percent, 100) * (len(numbers) - 1)
    low, high = (sorted(numbers)[edge(place)] for edge in (math.floor, math.ceil))
    return low + (high - low) * (place % 1)


def value_of(rule, rows):
    if rule["kind"] == "row_count":
        return len(rows)
    function, values = rule["function"], [row[rule["column"]] for row in rows if row[rule["column"]] is not None]
    if function == "distinct_count":
        return len(set(key(values)))
    if function == "null_percent":
        return 100 * (len(rows) - len(values)) / len(rows) if rows else None
    if function == "distinct_percent":
        return 100 * len(set(key(values))) / len(values) if values else None
    if len(values) < 1 + (function == "stddev") or any(map(is_nan, values)):
        return None
    functions = {"min": min, "max": max, "sum": sum, "mean": statistics.mean, "median": statistics.median}
    functions |= {"stddev": statistics.stdev, "percentile": lambda numbers: percentile(numbers, rule["percentile"])}
    return float(functions[function](list(map(Fraction, values))))
