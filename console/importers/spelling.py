"""The pieces of SQL, and the rules, that more than one tool's checks turn into."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from console.dialects.regexes import pieces
from console.guard.tokens import without_terminator
from console.importers.draft import Data
from console.importers.thresholds import COUNTS, Threshold

COLUMN = "${column}"
_ANYTHING = r"[\s\S]*"


def identifier(name: str) -> str:
    return name if re.fullmatch(r"[^\W\d]\w*", name) else '"' + name.replace('"', '""') + '"'


def table_sql(table: str) -> str:
    return ".".join(map(identifier, table.split(".")))


def unquoted(name: str) -> str:
    return re.sub(r'"([^"]*)"|`([^`]*)`|\[([^]]*)\]', lambda match: match[match.lastindex or 0], name.strip())


def literal(value: Any) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value).upper()


def literals(values: Iterable[Any]) -> str:
    return f"({', '.join(literal(value) for value in values if value is not None) or 'NULL'})"


def bracketed(sql: str) -> str:
    """So that a closing comment does not swallow the bracket."""
    return f"({sql}\n)" if "--" in sql else f"({sql})"


def all_of(*conditions: str | None) -> str | None:
    given = [condition for condition in conditions if condition]
    return " AND ".join(map(bracketed, given)) if len(given) > 1 else next(iter(given), None)


def scalar(query: str) -> str:
    return bracketed(without_terminator(query, "").strip())


def key(columns: Sequence[str]) -> Data:
    return {"column": columns[0]} if len(columns) == 1 else {"columns": list(columns)}


def searching(regex: str) -> str:
    """Other tools look for a pattern anywhere in the value, and a `pattern` rule matches the whole of it."""
    flags = "(?i)" if regex.startswith("(?i)") else ""
    parts = pieces(body := regex.removeprefix(flags))
    depth, has_choice = 0, False
    for part in parts:
        depth += (part == "(" or (part.startswith("(?") and part.endswith(":"))) - (part == ")")
        has_choice |= part == "|" and not depth
    before = _ANYTHING if has_choice or parts[:1] != ["^"] else ""
    after = _ANYTHING if has_choice or parts[-1:] != ["$"] else ""
    return f"{flags}{before}{f'(?:{body})' if has_choice else body}{after}"


def repeated_keys_sql(keys: Sequence[str], where: str | None) -> str:
    """How many keys occur more than once. A `unique` rule counts the rows beyond the first instead."""
    rows = f"${{table}} WHERE {bracketed(where)}" if where else "${table}"
    return (
        f"(SELECT COUNT(*) FROM (SELECT 1 AS one FROM {rows} GROUP BY {', '.join(keys)} HAVING COUNT(*) > 1) repeats)"
    )


def repeated_keys(keys: Sequence[str], where: str | None, threshold: Threshold) -> Data:
    name = re.sub(r"\W+", "_", " ".join(["repeated", *keys])).strip("_")
    return {"name": name, "kind": "metric", "sql": repeated_keys_sql(keys, where), **threshold.on_number(COUNTS)}


def with_values(keys: Iterable[str]) -> str:
    return " AND ".join(f"{each} IS NOT NULL" for each in keys)
