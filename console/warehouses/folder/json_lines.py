"""A JSON Lines file as a table. Its types come from every line."""

import glob
import re
from pathlib import Path

import duckdb

from console.warehouses.duckdb_instances import literal, quoted
from console.warehouses.folder.remembered import Remembered
from console.warehouses.folder.spellings import ISO_TIMES
from console.warehouses.folder.unreadable import Unreadable
from console.warehouses.paths import stamp

_EVERY_LINE = "sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0"
# DuckDB takes "1-2-3" for a date, and keeps the quotes of text in a column of mixed kinds.
_READ_AS_TEXT = re.compile(r'VARCHAR|JSON|UUID|DATE|TIME[\w ]*|"NULL"')

_selects: Remembered[str] = Remembered()


def select_from_json_lines(path: Path, cursor: duckdb.DuckDBPyConnection) -> str:
    key = (path, stamp(path))
    return _selects.get(key) or _selects.keep(key, _select(literal(glob.escape(str(path))), cursor))


def _select(file: str, cursor: duckdb.DuckDBPyConnection) -> str:
    read = f"read_json({file}, format = 'newline_delimited', records = true, hive_partitioning = false"
    try:
        described = cursor.execute(f"DESCRIBE FROM {read}, {_EVERY_LINE})").fetchall()
    except duckdb.BinderException:
        raise Unreadable('it is empty, or not one object on each line, such as {"id": 1}.') from None
    types = {name: "VARCHAR" if _READ_AS_TEXT.fullmatch(kind) else kind for name, kind, *_ in described}
    if any(re.search(r"_\d+$", name) for name in types):
        _refuse_keys_that_differ_in_case(file, cursor)
    columns = ", ".join(f"{quoted(name)}: {literal(kind)}" for name, kind in types.items())
    rows = f"{read}, columns = {{{columns}}})"
    texts = [quoted(name) for name, kind in types.items() if kind == "VARCHAR"]
    times = ", ".join(f"{reading} AS {column}" for column, reading in _times(rows, texts, cursor).items())
    return f"SELECT * REPLACE ({times}) FROM {rows}" if times else f"SELECT * FROM {rows}"


def _refuse_keys_that_differ_in_case(file: str, cursor: duckdb.DuckDBPyConnection) -> None:
    """DuckDB names the second one `id_1`, and then finds no values for it."""
    keys = f"SELECT DISTINCT unnest(json_keys(json)) AS key FROM read_ndjson_objects({file})"
    clash = f"SELECT min(key), max(key) FROM ({keys}) GROUP BY lower(key) HAVING count(*) > 1"
    for first, second in cursor.execute(clash).fetchall():
        raise Unreadable(f"its keys {first} and {second} differ only in case, and would be one column. Rename one.")


def _times(rows: str, texts: list[str], cursor: duckdb.DuckDBPyConnection) -> dict[str, str]:
    """How to read each column that holds nothing but ISO dates or times. The order of other dates would be a guess."""
    tried = [(column, spelling) for column in texts for spelling in ISO_TIMES]
    if not tried:
        return {}
    tests = ", ".join(f"bool_and({way.fits(column)}) AND bool_or(trim({column}) <> '')" for column, way in tried)
    verdicts = cursor.execute(f"SELECT {tests} FROM {rows}").fetchall()[0]
    readings: dict[str, str] = {}
    for (column, spelling), fits in zip(tried, verdicts, strict=True):
        if fits:
            readings.setdefault(column, spelling.read(column))
    return readings
