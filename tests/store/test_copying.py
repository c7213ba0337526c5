from contextlib import closing
from dataclasses import replace

import pytest
from sqlalchemy import select

from console.actions.definitions import delete
from console.model.errors import Refused
from console.store import copying
from console.store.store import Store
from console.store.tables import metadata
from console.views.definitions import listing
from console.worker.worker import working
from tests.store.full_store import fill
from tests.support.runs import BRISK, define, probe, run
from tests.support.stores import ADMIN


def contents(store):
    with store.read() as connection:
        tables = metadata.sorted_tables
        return {table.name: sorted(map(repr, connection.execute(select(table)))) for table in tables}


def test_a_store_is_copied_into_postgresql_and_back_whole(sqlite_context, postgres_url, tmp_path):
    fill(sqlite_context)
    define(sqlite_context, probe("gone"))
    gone = listing(sqlite_context, ADMIN, "gone").etag
    delete(sqlite_context, ADMIN, "gone")
    with closing(Store(postgres_url)) as server, closing(Store(str(tmp_path / "back.db"))) as back:
        assert all(copying.copy(sqlite_context.store, server, print).values())
        copying.copy(server, back, print)
        assert contents(sqlite_context.store) == contents(server) == contents(back)
        for store in (server, back):
            moved = replace(sqlite_context, store=store)
            define(moved, probe("gone"))
            assert listing(moved, ADMIN, "gone").etag != gone
            assert run(moved, "orders").rules[1].value == 0
        with pytest.raises(Refused, match="not empty"):
            copying.copy(sqlite_context.store, server, print)


def test_a_store_that_is_empty_or_in_use_is_not_copied_by_accident(sqlite_context):
    with pytest.raises(Refused, match="is empty"):
        copying.check_source(sqlite_context.store, live=True)
    define(sqlite_context, probe("q"))
    with working(sqlite_context, BRISK):
        copying.check_source(sqlite_context.store, live=True)
        with pytest.raises(Refused, match="worker is using"):
            copying.check_source(sqlite_context.store, live=False)
