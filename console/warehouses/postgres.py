"""PostgreSQL: one read-only transaction at one snapshot, never committed."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any

from console.model.columns import Column, Family, Table
from console.model.errors import QueryError, WarehouseUnavailable
from console.warehouses.connection import Batches, Connection, Row, Rows, Target, driver, not_a_query, require_query
from console.warehouses.sockets import shut
from console.warehouses.urls import with_encoded_account

if TYPE_CHECKING:
    import psycopg
else:
    psycopg = driver("psycopg", "psycopg[binary]")

_FAMILIES = {
    **dict.fromkeys(("text", "varchar", "bpchar", "name", "citext", "uuid", "enum"), Family.TEXT),
    **dict.fromkeys(("int2", "int4", "int8"), Family.INTEGER),
    **dict.fromkeys(("float4", "float8"), Family.FLOAT),
    **dict.fromkeys(("timestamp", "timestamptz"), Family.TIMESTAMP),
    "numeric": Family.DECIMAL,
    "bool": Family.BOOLEAN,
    "date": Family.DATE,
}
_TYPES = """
    SELECT format_type(t.oid, wanted.modifier), CASE t.typtype WHEN 'e' THEN 'enum' ELSE t.typname::text END
    FROM unnest(%s::oid[], %s::int[]) WITH ORDINALITY AS wanted(type, modifier, place)
    JOIN pg_catalog.pg_type t ON t.oid = wanted.type ORDER BY wanted.place
"""
_TABLES = """
    SELECT n.nspname::text, c.relname::text, pg_table_is_visible(c.oid)
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
      AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_'
      AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
"""
_CHUNK_ROWS = 2_000


class _Postgres(Connection):
    def __init__(self, database: "psycopg.Connection[Row]") -> None:
        self._database = database

    def rows(self, sql: str, limit: int | None) -> Rows:
        with self._undone():
            names = [name for name, _, _ in self._shape(sql)]
            with self._results(sql, _CHUNK_ROWS if limit is None else limit + 1) as rows:
                return Rows.of(names, list(islice(rows, None if limit is None else limit + 1)), limit)

    def stream(self, sql: str) -> Batches:
        from console.warehouses.batches import batches, schema_of

        schema = schema_of(self.describe(sql))
        with self._undone(), self._results(sql, _CHUNK_ROWS) as rows:
            yield from batches(schema, rows)

    def describe(self, sql: str) -> tuple[Column, ...]:
        with self._undone():
            names, types, modifiers = zip(*self._shape(sql), strict=True)
            described = self._database.execute(_TYPES, [list(types), list(modifiers)]).fetchall()
        return tuple(
            Column(name, kind, _FAMILIES.get(short, Family.OTHER), zoned=short == "timestamptz")
            for name, (kind, short) in zip(names, described, strict=True)
        )

    def tables(self) -> list[Table]:
        with self._undone():
            return [Table((schema, name), visible) for schema, name, visible in self._database.execute(_TABLES)]

    def interrupt(self) -> None:
        self._database.cancel_safe(timeout=2)

    def sever(self) -> None:
        shut(self._database.fileno())

    def close(self) -> None:
        self._database.close()

    def explain(self, error: Exception) -> QueryError | WarehouseUnavailable:
        if self._database.closed:
            return WarehouseUnavailable(f"the connection was lost: {' '.join(str(error).split())}")
        return super().explain(error)

    def _shape(self, sql: str) -> list[tuple[str, int, int]]:
        """Each column's name, type and modifier, without running anything.

        Preparing refuses `COMMIT; DROP ...`, and what is not a query is refused here: a read-only transaction
        alone would allow COMMIT, DO, LOCK, COPY TO and EXPLAIN ANALYZE CREATE TABLE.
        """
        wire = self._database.pgconn
        result = wire.prepare(b"", sql.encode())
        if result.status == psycopg.pq.ExecStatus.COMMAND_OK:
            result = wire.describe_prepared(b"")
        if result.status != psycopg.pq.ExecStatus.COMMAND_OK:
            raise psycopg.errors.error_from_result(result)
        require_query(sql, "postgres")
        if not result.nfields:
            raise not_a_query()
        return [((result.fname(i) or b"").decode(), result.ftype(i), result.fmod(i)) for i in range(result.nfields)]

    @contextmanager
    def _results(self, sql: str, chunk: int) -> Iterator[Iterator[Row]]:
        """Rows as they arrive; leaving early cancels the rest. A server-side cursor would forbid parallel plans."""
        size = min(chunk, _CHUNK_ROWS) if psycopg.capabilities.has_stream_chunked() else 1
        with self._database.cursor() as cursor:
            rows: Any = cursor.stream(sql.encode(), size=size)
            with closing(rows):
                yield rows

    @contextmanager
    def _undone(self) -> Iterator[None]:
        """Going back to the savepoint clears an error, and any setting that the statement changed."""
        try:
            yield
        finally:
            if not self._database.closed:
                self._database.execute("ROLLBACK TO SAVEPOINT qpi")


def connect(target: Target) -> Connection:
    database = psycopg.connect(autocommit=True, prepare_threshold=None, **_parameters(target))
    settings = {
        **target.profile.postgres,
        "statement_timeout": f"{target.deadline.server_seconds}s",
        "idle_in_transaction_session_timeout": f"{target.deadline.server_seconds}s",
        "TimeZone": "UTC",
        "DateStyle": "ISO",
        "standard_conforming_strings": "on",  # the guard reads strings so
    }
    calls = (psycopg.sql.SQL("set_config({}, {}, true)").format(name, str(value)) for name, value in settings.items())
    begin = psycopg.sql.SQL("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT {}; SAVEPOINT qpi")
    try:
        database.execute(begin.format(psycopg.sql.SQL(", ").join(calls)))
    except psycopg.Error:
        database.close()
        raise
    return _Postgres(database)


def _parameters(target: Target) -> dict[str, Any]:
    address = with_encoded_account(target.settings.url).partition("://")[2]
    return {
        "application_name": "qpi-console",
        "connect_timeout": target.deadline.connect_seconds,
        **psycopg.conninfo.conninfo_to_dict(f"postgresql://{address}"),
        "client_encoding": "UTF8",
    }
