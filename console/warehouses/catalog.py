"""The configured warehouses, and which adapter reads each. An adapter is imported only when it is opened."""

import importlib
import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from console.model.errors import WarehouseUnavailable
from console.model.wording import did_you_mean, listed
from console.settings import DEFAULT_WAREHOUSE, Settings, WarehouseSettings, without_secrets
from console.warehouses.cancellation import Cancellation
from console.warehouses.connection import Connection, Target
from console.warehouses.deadline import Deadline
from console.warehouses.session import Session, Wording, session_on

if TYPE_CHECKING:
    from pandas import DataFrame


class _Engine(NamedTuple):
    adapter: str
    """The module here whose `connect(target)` opens it."""
    dialect: str


_DUCKDB, _SQLITE = _Engine("duckdb_file", "duckdb"), _Engine("sqlite", "sqlite")
_FOLDER = _Engine("folder", "duckdb")
_BY_SCHEME = {
    "duckdb": _DUCKDB,
    "sqlite": _SQLITE,
    "postgresql": _Engine("postgres", "postgres"),
    "postgres": _Engine("postgres", "postgres"),
    "mysql": _Engine("mysql", "mysql"),
    "mariadb": _Engine("mysql", "mysql"),
    "sc": _Engine("spark", "spark"),
    "trino": _Engine("trino", "trino"),
    "mssql": _Engine("other", "tsql"),
    "snowflake": _Engine("other", "snowflake"),
    "bigquery": _Engine("other", "bigquery"),
}
_SCHEME = re.compile(r"(\w+)(?:\+\w+)?://")


class Warehouses:
    def __init__(self, settings: Settings, frames: Mapping[str, "DataFrame"] | None = None) -> None:
        self._settings = settings
        self._frames = frames

    @classmethod
    def of_frames(cls, frames: Mapping[str, "DataFrame"]) -> "Warehouses":
        """A default warehouse whose tables are these DataFrames."""
        return cls(Settings(warehouses={DEFAULT_WAREHOUSE: WarehouseSettings("DataFrames")}), frames)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._settings.warehouses)

    def dialect(self, name: str) -> str:
        """Its sqlglot name, or "" for an engine that we do not know. Nothing is connected to."""
        return self._engine(name).dialect

    def location(self, name: str) -> str:
        """Its URL or path, without secrets."""
        return without_secrets(self._configured(name).url)

    def open(
        self,
        name: str,
        *,
        timeout_seconds: float,
        resources: str | None = None,
        cancellation: Cancellation | None = None,
    ) -> AbstractContextManager[Session]:
        """A read-only session. The time-out covers all of it, from now."""
        configured, engine = self._configured(name), self._engine(name)
        deadline = Deadline(timeout_seconds, cancellation or Cancellation())

        def connect() -> Connection:
            if configured.problem:
                raise WarehouseUnavailable(configured.problem)
            profile = self._settings.resources.profile(resources)
            if profile is None:
                known = listed(self._settings.resources.names, 20, "or")
                raise WarehouseUnavailable(f"there is no resource profile {resources}. Use {known}.")
            url = _path(configured.url) if engine in (_DUCKDB, _SQLITE) else configured.url
            target = Target(replace(configured, url=url), profile, deadline)
            adapter = importlib.import_module(f"console.warehouses.{engine.adapter}")
            connection: Connection = adapter.connect(target, *([] if self._frames is None else [self._frames]))
            return connection

        location = self.location(name)
        wording = Wording(f"{name} ({location})" if location else name, self._settings.redact)
        return session_on(connect, engine.dialect, deadline, wording)

    def _configured(self, name: str) -> WarehouseSettings:
        if name in self._settings.warehouses:
            return self._settings.warehouses[name]
        flag = "Give --warehouse, set QPI_WAREHOUSE, or add" if name == DEFAULT_WAREHOUSE else "Add"
        raise WarehouseUnavailable(
            f"No warehouse named {name} is configured.{did_you_mean(name, self.names)} "
            f"{flag} [warehouses.{name}] with a url to qpi.toml."
        )

    def _engine(self, name: str) -> _Engine:
        configured = self._configured(name)
        if self._frames is not None:
            return _Engine("frames", "duckdb")
        if scheme := _SCHEME.match(configured.url):
            return _BY_SCHEME.get(scheme[1].lower(), _Engine("other", ""))
        return _Engine("other", "") if configured.problem else _engine_at(Path(configured.url))


def _path(location: str) -> str:
    """The file that a path or a file database's URL names."""
    scheme = _SCHEME.match(location)
    return location[scheme.end() + 1 :].partition("?")[0].removeprefix("file:") if scheme else location


def _engine_at(path: Path) -> _Engine:
    try:
        status = path.stat()
        if path.is_dir():
            return _FOLDER
        identity = (path, status.st_ino, status.st_mtime_ns, status.st_size)
        if _SEEN.get(path, (None,))[0] != identity:
            with path.open("rb") as file:
                _SEEN[path] = (identity, _SQLITE if file.read(16) == b"SQLite format 3\0" else _DUCKDB)
        return _SEEN[path][1]
    except (OSError, ValueError):
        return _SQLITE if path.suffix.lower() in (".sqlite", ".sqlite3") else _DUCKDB


# Closing a file drops every lock that this process holds on it, so its first bytes are read only when it has changed,
# which it cannot have while one of our sessions holds its lock.
_SEEN: dict[Path, tuple[object, _Engine]] = {}
