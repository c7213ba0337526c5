"""Finding a table, and its columns, by the name that a person typed."""

import re
from datetime import UTC, datetime

from console.checking.reader import Reader
from console.dialects import syntax
from console.guard import guard
from console.model.columns import Column, Table
from console.model.errors import CheckError, Invalid, QueryError
from console.rules.placeholders import Placeholders
from console.rules.scope import Dataset, match_name
from console.warehouses.catalog import Warehouses

NO_BOUNDS = {"lower_bound": "NULL", "upper_bound": "NULL"}
"""Enough to learn a query's columns, which the real bounds' type depends on."""
_ANY_TIME = datetime(2000, 1, 1, tzinfo=UTC)
_SECONDS = 60
_QUOTED_PART = re.compile(r'(?:^|(?<=\.))["`\[](.+?)["`\]](?=\.|$)')


def table_dataset(reader: Reader, name: str) -> Dataset:
    table = find_table(reader, name)
    source = syntax.table(*(table.parts[-1:] if table.in_default_schema else table.parts))
    return Dataset(table.name, source, columns_of(reader, source))


def columns_of(reader: Reader, source: syntax.Expr) -> tuple[Column, ...]:
    return reader.describe(syntax.select([syntax.star()], source))


def find_table(reader: Reader, name: str) -> Table:
    spellings = {
        ".".join(table.parts[-length:]): table
        for table in reversed(reader.tables)
        for length in range(1 if table.in_default_schema else 2, len(table.parts) + 1)
    }
    name = name if name in spellings else _QUOTED_PART.sub(r"\1", name.strip())
    if any(name.casefold() == spelling.casefold() for spelling in spellings):
        return spellings[list(spellings)[match_name(name, list(spellings), "")]]
    if len(parts := tuple(name.split("."))) == 3 and all(parts):  # in another catalog, which is not listed
        try:
            columns_of(reader, syntax.table(*parts))
            return Table(parts, in_default_schema=False)
        except QueryError:
            pass
    names = [table.name for table in reader.tables]
    if elsewhere := [table.name for table in reader.tables if table.parts[-1].casefold() == name.casefold()]:
        raise CheckError(f"The warehouse has no table {name}. Did you mean {elsewhere[0]}?")
    return reader.tables[match_name(name, names, "The warehouse has no table")]


def tables(warehouses: Warehouses, name: str) -> list[Table]:
    with warehouses.open(name, timeout_seconds=_SECONDS) as session:
        return session.tables()


def columns(
    warehouses: Warehouses, name: str, *, table: str | None = None, query: str | None = None
) -> tuple[Column, ...]:
    """Of a table, or of a query, which must pass the guard."""
    with warehouses.open(name, timeout_seconds=_SECONDS) as session:
        reader = Reader(session, _SECONDS)
        if query is None:
            return table_dataset(reader, table or "").columns
        placeholders = Placeholders(reader.dialect, _ANY_TIME, NO_BOUNDS)
        if blocked := [each for each in guard.check_query(placeholders.fill(query), session.dialect) if each.blocks]:
            raise Invalid(blocked)
        return columns_of(reader, query_source(query, placeholders))


def query_source(query: str, placeholders: Placeholders) -> syntax.Expr:
    sql = guard.without_terminator(placeholders.fill(query), placeholders.dialect.name)
    return syntax.subquery(placeholders.dialect.verbatim(sql.strip()), "dataset")
