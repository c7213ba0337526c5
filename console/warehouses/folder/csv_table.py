"""A CSV file as a table. DuckDB reads it, but guesses nothing: its guesses are silently wrong on files people save."""

import glob
import uuid
from pathlib import Path
from typing import NamedTuple

import duckdb

from console.model.wording import did_you_mean
from console.settings import FileOptions
from console.warehouses.deadline import Deadline
from console.warehouses.duckdb_instances import listing, literal, quoted
from console.warehouses.folder.csv_layout import Layout, find_layout
from console.warehouses.folder.csv_text import LINE_CHARACTERS
from console.warehouses.folder.csv_tidy import is_plain, write_tidy
from console.warehouses.folder.csv_types import typed_columns
from console.warehouses.folder.remembered import Remembered
from console.warehouses.folder.unreadable import Unreadable
from console.warehouses.paths import stamp


class _Plan(NamedTuple):
    layout: Layout
    needs_copy: bool
    columns: str


_plans: Remembered[_Plan] = Remembered()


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
        return _Plan(layout, copied, _columns(text, layout, options, cursor)), text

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
    _plans.keep(key, plan)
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


def _columns(rows: str, layout: Layout, options: FileOptions, cursor: duckdb.DuckDBPyConnection) -> str:
    names = dict(zip((f"c{place}" for place in range(len(layout.names))), _distinct(layout.names), strict=True))
    for name in options.text_columns:
        if name not in names.values():
            raise Unreadable(f"text_columns names {name}, which it does not have.{did_you_mean(name, names.values())}")
    if layout.has_header and not layout.names[-1]:
        names = _without_padding(rows, names, layout, cursor)
    readings = typed_columns(rows, names, layout.delimiter, options, cursor)
    return ", ".join(f"{readings[column]} AS {quoted(name)}" for column, name in names.items())


def _without_padding(
    rows: str, names: dict[str, str], layout: Layout, cursor: duckdb.DuckDBPyConnection
) -> dict[str, str]:
    """Separators at the end of every line make no columns."""
    used = cursor.execute(f"SELECT bool_or(trim(COLUMNS(*)) <> '') FROM ({rows})").fetchall()[0]
    last = max((place for place, name in enumerate(layout.names) if name or used[place]), default=0)
    return dict(list(names.items())[: last + 1])


def _distinct(header: tuple[str, ...]) -> list[str]:
    """A column with no name is `column3` by its place, and a second `id` in that place is `id_3`."""
    names: dict[str, str] = {}
    for place, given in enumerate(header, 1):
        name = given or f"column{place}"
        while name.lower() in names:
            name = f"{name}_{place}"
        names[name.lower()] = name
    return list(names.values())
