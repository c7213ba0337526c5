"""A CSV file as a table. DuckDB reads it, but guesses nothing: its guesses are silently wrong on files people save."""

import glob
import threading
import uuid
from pathlib import Path
from typing import NamedTuple

import duckdb

from console.model.wording import did_you_mean
from console.settings import FileOptions
from console.warehouses.csv_layout import LINE_CHARACTERS, Layout, Unreadable, find_layout, is_plain, write_tidy
from console.warehouses.csv_types import typed_columns
from console.warehouses.deadline import Deadline
from console.warehouses.duckdb_instances import listing, literal, quoted
from console.warehouses.paths import Stamp, stamp

_REMEMBERED_FILES = 500


class _Plan(NamedTuple):
    layout: Layout
    needs_copy: bool
    columns: str


_lock = threading.Lock()
_plans: dict[tuple[Path, Stamp, FileOptions], _Plan] = {}
"""Finding the types takes passes over the whole file, so it is done once for each version of it."""


def select_from_csv(
    path: Path, options: FileOptions, cursor: duckdb.DuckDBPyConnection, scratch: Path, deadline: Deadline
) -> str:
    def rows(layout: Layout, copied: bool) -> str:
        if not copied:
            return _text_rows(path, layout, options, copied)
        copy = scratch / f"{uuid.uuid4().hex}.csv"
        write_tidy(path, layout, options, copy, deadline)
        return _text_rows(copy, layout, options, copied)

    def planned(layout: Layout, copied: bool) -> tuple[_Plan, str]:
        text = rows(layout, copied)
        return _Plan(layout, copied, _columns(text, layout, path, options, cursor)), text

    key = (path, stamp(path), options)
    if plan := _plans.get(key):
        return f"SELECT {plan.columns} FROM ({rows(plan.layout, plan.needs_copy)})"
    layout = find_layout(path, options)
    plain = is_plain(path, layout, options)
    try:
        plan, text = planned(layout, not plain)
    except duckdb.InvalidInputException:
        if not plain:
            raise
        plan, text = planned(layout, True)  # which mends mixed line ends, or else names the line that is wrong
    with _lock:
        _plans[key] = plan
        if len(_plans) > _REMEMBERED_FILES:
            del _plans[next(iter(_plans))]
    return f"SELECT {plan.columns} FROM ({text})"


def _text_rows(path: Path, layout: Layout, options: FileOptions, copied: bool) -> str:
    """Every column as text, named c0, c1 and so on."""
    columns = [f"c{place}" for place in range(len(layout.names))]
    settings = {
        "columns": "{" + ", ".join(f"{column}: 'VARCHAR'" for column in columns) + "}",
        "delim": literal("," if copied else layout.delimiter),
        "header": layout.has_header and not copied,
        "nullstr": listing(["", *options.null_values]),
        "max_line_size": LINE_CHARACTERS,
    }
    fixed = "auto_detect = false, strict_mode = true, hive_partitioning = false, quote = '\"', escape = '\"'"
    given = ", ".join(f"{name} = {value}" for name, value in settings.items())
    select = f"SELECT * FROM read_csv({literal(glob.escape(str(path)))}, {fixed}, {given})"
    if copied:
        return select
    return f"{select} WHERE " + " OR ".join(f"trim({column}) <> ''" for column in columns)


def _columns(rows: str, layout: Layout, path: Path, options: FileOptions, cursor: duckdb.DuckDBPyConnection) -> str:
    names = dict(zip((f"c{place}" for place in range(len(layout.names))), _distinct(layout.names), strict=True))
    for name in options.text_columns:
        if name not in names.values():
            raise Unreadable(f"text_columns names {name}, which it does not have.{did_you_mean(name, names.values())}")
    readings = typed_columns(rows, names, layout.delimiter, path, options, cursor)
    return ", ".join(f"{readings[column]} AS {quoted(name)}" for column, name in names.items())


def _distinct(header: tuple[str, ...]) -> list[str]:
    """A column with no name is `column3` by its place, and a second `id` in that place is `id_3`."""
    names: dict[str, str] = {}
    for place, given in enumerate(header, 1):
        name = given or f"column{place}"
        while name.lower() in names:
            name = f"{name}_{place}"
        names[name.lower()] = name
    return list(names.values())
