"""Which of a folder's entries are tables, and the SELECT that reads each."""

import glob
import os
import re
from pathlib import Path
from typing import NamedTuple

import duckdb

from console.settings import FileOptions
from console.warehouses.deadline import Deadline
from console.warehouses.duckdb_instances import literal
from console.warehouses.folder.csv_table import select_from_csv
from console.warehouses.folder.json_lines import select_from_json_lines
from console.warehouses.folder.parquet_folders import holds_parquet, select_from_delta, select_from_partitions

_FILE = re.compile(r"(.+)\.(?:(parquet)|(csv|tsv|jsonl|ndjson)(?:\.gz)?)", re.IGNORECASE)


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
    if entry.name.startswith((".", "~$")):  # hidden, or a spreadsheet's lock
        return None
    if not entry.is_dir():
        named = _FILE.fullmatch(entry.name)
        return Source(named[1], path, (named[2] or named[3]).lower()) if named else None
    table = entry.name.removesuffix(".parquet").removesuffix(".delta")
    if os.path.isdir(path / "_delta_log"):  # noqa: PTH112 (Path.is_dir raises for a folder that we may not enter)
        return Source(table, path, "delta")
    return Source(table, path, "partitions") if holds_parquet(path) else None


def select_from(
    source: Source, options: FileOptions, cursor: duckdb.DuckDBPyConnection, scratch: Path, deadline: Deadline
) -> str:
    match source.format:
        case "parquet":
            return f"SELECT * FROM read_parquet({literal(glob.escape(str(source.path)))}, hive_partitioning = false)"
        case "partitions":
            return select_from_partitions(source.path)
        case "delta":
            return select_from_delta(source.path, cursor)
        case "jsonl" | "ndjson":
            return select_from_json_lines(source.path, cursor)
        case _:
            return select_from_csv(source.path, options, cursor, scratch, deadline)
