"""A folder of Parquet files as one table: plain, partitioned, or Delta."""

import glob
import os
import uuid
from collections.abc import Iterator
from pathlib import Path

import duckdb

from console.model.errors import WarehouseUnavailable
from console.warehouses.connection import driver
from console.warehouses.duckdb_instances import listing
from console.warehouses.folder.unreadable import Unreadable

_NOT_DATA = (".", "_")  # hidden files, and writers' markers and work in progress


def holds_parquet(folder: Path) -> bool:
    return any(_parquet_files(folder, whole=False))


def select_from_partitions(folder: Path) -> str:
    if (folder / ".hoodie").is_dir() or any(folder.glob("metadata/*.metadata.json")):
        raise Unreadable("it is an Iceberg or Hudi table, whose files also hold deleted rows. Use Spark or Trino.")
    files = list(_parquet_files(folder, whole=True))
    partitioned = any("=" in file.removeprefix(str(folder)).rpartition(os.sep)[0] for file in files)
    options = f"hive_partitioning = {partitioned}, union_by_name = true"
    return f"SELECT * FROM read_parquet({listing(map(glob.escape, files))}, {options})"


def select_from_delta(folder: Path, cursor: duckdb.DuckDBPyConnection) -> str:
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


def _parquet_files(folder: Path, *, whole: bool) -> Iterator[str]:
    """With `whole`, a part that would be left out is an error: a table that lacks rows could pass."""

    def unlisted(error: OSError) -> None:
        if whole:
            raise error

    for parent, folders, files in os.walk(folder, onerror=unlisted):
        folders[:] = sorted(name for name in folders if "=" in name or not name.startswith(_NOT_DATA))
        if whole and "_delta_log" in os.listdir(parent):  # noqa: PTH208
            raise Unreadable(f"{parent} is a Delta table inside it. Name the folder above that as the warehouse.")
        if whole and (link := next((name for name in folders if Path(parent, name).is_symlink()), None)):
            raise Unreadable(f"its part {link} is a link, and links inside a table are not followed. Move it in.")
        for name in sorted(files):
            if not name.startswith(_NOT_DATA) and _is_parquet(parent, name):
                yield f"{parent}{os.sep}{name}"


def _is_parquet(parent: str, name: str) -> bool:
    if "." in name:
        return name.lower().endswith((".parquet", ".parq"))
    # Hive and Trino give their files no ending. In a partition, each is data; reading it reports any that is not.
    return "=" in Path(parent).name
