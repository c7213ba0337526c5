"""The connection to a folder. A file is opened only when a statement names its table."""

import json
import os
import re
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

import duckdb

from console.model.columns import Table
from console.model.errors import QueryError
from console.model.wording import did_you_mean, listed
from console.settings import FileOptions
from console.warehouses.connection import Batches, Connection, Rows, Target
from console.warehouses.duckdb_connection import DuckDbConnection
from console.warehouses.duckdb_instances import Confinement, borrow, quoted
from console.warehouses.folder.sources import Source, select_from, sources_in
from console.warehouses.folder.unreadable import Unreadable
from console.warehouses.paths import Stamp, stamp

T = TypeVar("T")

_MISSING_TABLE = re.compile(r'Table with name "?(.+?)"? does not exist!')
_READS_CATALOG = re.compile(r"information_schema|duckdb_(tables|views|columns)|^\s*show\b", re.IGNORECASE)


class _Folder(DuckDbConnection):
    def __init__(self, folder: Path, target: Target) -> None:
        self._folder, self._warehouse = folder, target.name
        self._sources = sources_in(folder)
        self._options: Mapping[str, FileOptions] = {key.lower(): each for key, each in target.settings.files.items()}
        self._deadline = target.deadline
        self._opened: dict[Path, Stamp] = {}
        # A table that is a link is part of the warehouse, wherever it leads.
        links = [each.path for named in self._sources.values() for each in named if each.path.is_symlink()]
        linked = [os.path.realpath(link) for link in links]
        folders = (str(folder), *filter(os.path.isdir, linked))
        files = tuple(filter(os.path.isfile, linked))
        super().__init__(borrow(Confinement.to(target.profile.duckdb, folders, files)))

    def tables(self) -> list[Table]:
        return [Table(("main", sources[0].table), True) for sources in self._sources.values()]

    def rows(self, sql: str, limit: int | None) -> Rows:
        rows = super().rows(sql, limit)
        self._refuse_changed_files()
        return rows

    def stream(self, sql: str) -> Batches:
        yield from super().stream(sql)
        self._refuse_changed_files()

    def _bound(self, sql: str, send: Callable[[str], T]) -> T:
        """DuckDB itself says which table it lacks, so a column named like a file never causes that to be read."""
        if _READS_CATALOG.search(sql):
            for name in self._sources:
                with suppress(QueryError):
                    self._open(name)
        while True:
            try:
                return super()._bound(sql, send)
            except duckdb.CatalogException as error:
                missing = _MISSING_TABLE.search(str(error))
                if not missing or not self._open(missing[1]):
                    raise

    def _open(self, table: str) -> bool:
        """False if it is open already."""
        if table.lower() not in self._sources:
            raise self._no_such(table)
        source, *rivals = self._sources[table.lower()]
        if rivals:
            raise QueryError(f"{source.path.name} and {rivals[0].path.name} are both the table {table}. Rename one.")
        if source.path in self._opened:
            return False
        try:
            before = stamp(source.path)
            select = select_from(source, self._options_for(source), self.cursor, self.instance.scratch, self._deadline)
            self.cursor.execute(f"CREATE TEMP VIEW {quoted(source.table)} AS {select}")
        except (Unreadable, duckdb.Error, OSError, EOFError, zlib.error) as error:
            cause = str(error).partition("\n\nLINE ")[0]
            if isinstance(error, Unreadable) and error.option:
                section = f"warehouses.{_key(self._warehouse)}.files.{_key(source.path.name)}"
                cause += f". In qpi.toml, under [{section}], set {error.option}."
            raise QueryError(f"{source.path.name} cannot be read: {cause.strip()}") from None
        self._opened[source.path] = before
        return True

    def _no_such(self, table: str) -> QueryError:
        entries = (entry.name for entry in self._folder.iterdir())
        if other := next((name for name in entries if name.lower().partition(".")[0] == table.lower()), None):
            return QueryError(
                f"The table {table} does not exist: {other} is not a .parquet, .csv, .tsv or .jsonl file, "
                "nor a folder of Parquet files. Save it as one."
            )
        names = [each.name for each in self.tables()]
        hint = did_you_mean(table, names) or (f" It has {listed(names)}." if names else " It has no tables.")
        return QueryError(f"The table {table} does not exist: the folder has no such file.{hint}")

    def _options_for(self, source: Source) -> FileOptions:
        """The file's own, over those for every file."""
        keys = ("*", source.table.lower(), source.path.name.lower())
        given = [item for key in keys if key in self._options for item in asdict(self._options[key]).items()]
        return FileOptions(**{name: value for name, value in given if value != getattr(FileOptions, name)})

    def _refuse_changed_files(self) -> None:
        """The types were found in the file as it was, and would silently round a 1.5 that came since."""
        for path, before in self._opened.items():
            if path.is_file() and stamp(path) != before:
                raise QueryError(f"{path.name} changed while it was being read. Run again once it is written.")


def _key(name: str) -> str:
    """As TOML spells it."""
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)


def connect(target: Target) -> Connection:
    return _Folder(Path(target.settings.url).resolve(), target)
