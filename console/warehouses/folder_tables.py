"""Which of a folder's entries are tables, and the SELECT that reads each."""

import glob
import os
import re
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import duckdb

from console.model.errors import WarehouseUnavailable
from console.settings import FileOptions
from console.warehouses.connection import driver
from console.warehouses.csv_layout import Unreadable
from console.warehouses.csv_table import select_from_csv
from console.warehouses.deadline import Deadline
from console.warehouses.duckdb_instances import listing, literal, quoted

__all__ = ["Source", "Unreadable", "select_from", "sources_in"]

_FILE = re.compile(r"(.+)\.(?:(parquet)|(csv|tsv|jsonl|ndjson)(?:\.gz)?)", re.IGNORECASE)
_NOT_DATA = (".", "_", "~$")  # hidden files, writers' markers and work in progress, a spreadsheet's lock


class Source(NamedTuple):
    table: str
    path: Path
    format: str


def sources_in(folder: Path) -> dict[str, list[Source]]:
    """By the table's name in lower case. More than one is a clash."""
    found: dict[str, list[Source]] = {}
    for entry in sorted(os.scandir(folder), key=lambda each: each.name):
        if source := _source(entry):
            found.setdefault(source.table.lower(), []).append(source)
    return found


def _source(entry: os.DirEntry[str]) -> Source | None:
    path = Path(entry.path)
    if entry.name.startswith((".", "~$")):
        return None
    if not entry.is_dir():
        named = _FILE.fullmatch(entry.name)
        return Source(named[1], path, (named[2] or named[3]).lower()) if named else None
    table = entry.name.removesuffix(".parquet").removesuffix(".delta")
    if os.path.isdir(path / "_delta_log"):  # noqa: PTH112 (Path.is_dir raises for a folder that we may not enter)
        return Source(table, path, "delta")
    return Source(table, path, "partitions") if any(_parquet_files(path)) else None


def _parquet_files(folder: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if "=" in name or not name.startswith(_NOT_DATA))
        for name in sorted(files):
            if name.lower().endswith(".parquet") and not name.startswith(_NOT_DATA):
                yield f"{parent}{os.sep}{name}"


def select_from(
    source: Source, options: FileOptions, cursor: duckdb.DuckDBPyConnection, scratch: Path, deadline: Deadline
) -> str:
    file = literal(glob.escape(str(source.path)))
    match source.format:
        case "parquet":
            return f"SELECT * FROM read_parquet({file}, hive_partitioning = false)"
        case "partitions":
            return _partitions(source.path)
        case "delta":
            return _delta(source.path, cursor)
        case "jsonl" | "ndjson":
            return _json_lines(file, cursor)
        case _:
            return select_from_csv(source.path, options, cursor, scratch, deadline)


def _partitions(folder: Path) -> str:
    if (folder / ".hoodie").is_dir() or any(folder.glob("metadata/*.metadata.json")):
        raise Unreadable("it is an Iceberg or Hudi table, whose files also hold deleted rows. Use Spark or Trino.")
    files = list(_parquet_files(folder))
    partitioned = any("=" in file.removeprefix(str(folder)).rpartition(os.sep)[0] for file in files)
    options = f"hive_partitioning = {partitioned}, union_by_name = true"
    return f"SELECT * FROM read_parquet({listing(map(glob.escape, files))}, {options})"


def _delta(folder: Path, cursor: duckdb.DuckDBPyConnection) -> str:
    """Through its log: its Parquet files alone also hold deleted rows."""
    try:
        dataset = driver("deltalake", "deltalake").DeltaTable(folder).to_pyarrow_dataset()
    except WarehouseUnavailable as error:
        raise Unreadable(f"it is a Delta table, and {error}") from None
    except Exception as error:  # deltalake has no one base class for its errors
        raise Unreadable(str(error)) from None
    name = f"delta_{uuid.uuid4().hex}"
    cursor.register(name, dataset)
    return f"SELECT * FROM {name}"


def _json_lines(file: str, cursor: duckdb.DuckDBPyConnection) -> str:
    """Types come from every line, once. Only ISO dates are dates: the order of others would be guessed."""
    read = f"read_json({file}, format = 'newline_delimited', records = true, hive_partitioning = false"
    every_line = "sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0"
    described = cursor.execute(f"DESCRIBE FROM {read}, {every_line}, dateformat = 'iso', timestampformat = 'iso')")
    # A column of mixed kinds is JSON, whose text would keep its quotes.
    types = {name: "VARCHAR" if kind == "JSON" else kind for name, kind, *_ in described.fetchall()}
    columns = ", ".join(f"{quoted(name)}: {literal(kind)}" for name, kind in types.items())
    return f"SELECT * FROM {read}, columns = {{{columns}}})"
