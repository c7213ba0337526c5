"""DataFrames as a warehouse."""

import duckdb

from console.model.errors import WarehouseUnavailable
from console.warehouses.connection import Connection, Target
from console.warehouses.duckdb_connection import DuckDbConnection
from console.warehouses.duckdb_instances import Confinement, borrow

# The type of an object column is otherwise guessed from a sample, and a later 1.5 among integers is rounded.
_EVERY_ROW = {"pandas_analyze_sample": 2**40}


def connect(target: Target) -> Connection:
    connection = DuckDbConnection(borrow(Confinement.to({**_EVERY_ROW, **target.profile.duckdb})))
    for name, frame in target.frames.items():
        try:
            connection.cursor.register(name, frame)
        except duckdb.Error as error:
            connection.close()
            raise WarehouseUnavailable(f"{name} cannot be read as a table: {error}") from None
    return connection
