"""A folder as a warehouse. A file is opened only when a statement names its table."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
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
from console.warehouses.folder_tables import Source, Unreadable, select_from, sources_in
from console.warehouses.paths import Stamp, stamp

T = TypeVar("T")

_MISSING_TABLE = re.compile(r'Table with name "?(.+?)"? does not exist!')
_READS_CATALOG = re.compile(r"information_schema|duckdb_(tables|views|columns)|^\s*show\b", re.IGNORECASE)


class _Folder(DuckDbConnection):
    def __init__(self, folder: Path, target: Target) -> None:
        self._sources = sources_in(folder)
        self._options: Mapping[str, FileOptions] = {key.lower(): each for key, each in target.settings.files.items()}
        self._deadline = target.deadline
        self._opened: dict[Path, Stamp] = {}
        super().__init__(borrow(Confinement.to(target.profile.duckdb, folders=(str(folder),))))

    def tables(self) -> list[Table]:
        return [Table((sources[0].table,)) for sources in self._sources.values()]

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
            names = [each.name for each in self.tables()]
            hint = did_you_mean(table, names) or (f" It has {listed(names)}." if names else " It has no tables.")
            raise QueryError(f"The table {table} does not exist: the folder has no such file.{hint}")
        source, *rivals = self._sources[table.lower()]
        if rivals:
            raise QueryError(f"{source.path.name} and {rivals[0].path.name} are both the table {table}. Rename one.")
        if source.path in self._opened:
            return False
        try:
            before = stamp(source.path)
            select = select_from(source, self._options_for(source), self.cursor, self.instance.scratch, self._deadline)
            self.cursor.execute(f"CREATE TEMP VIEW {quoted(source.table)} AS {select}")
        except (Unreadable, duckdb.Error, OSError, EOFError) as error:
            cause = str(error).partition("\n\nLINE ")[0]
            raise QueryError(f"{source.path.name} cannot be read: {cause}") from None
        self._opened[source.path] = before
        return True

    def _options_for(self, source: Source) -> FileOptions:
        keys = (source.path.name.lower(), source.table.lower(), "*")
        return next((self._options[key] for key in keys if key in self._options), FileOptions())

    def _refuse_changed_files(self) -> None:
        """The types were found in the file as it was, and would silently round a 1.5 that came since."""
        for path, before in self._opened.items():
            if path.is_file() and stamp(path) != before:
                raise QueryError(f"{path.name} changed while it was being read. Run again once it is written.")


def connect(target: Target) -> Connection:
    return _Folder(Path(target.settings.url).resolve(), target)
