import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime

import pytest
from sqlalchemy import create_engine, exc, func, inspect, select

from console.model.errors import Refused
from console.model.people import ANONYMOUS
from console.store import audit, schema
from console.store.store import Store, StoreUnavailable, store_time
from console.store.tables import audit_log, metadata

NOW = datetime(2026, 3, 2, tzinfo=UTC)
TRIGGERS = {
    "sqlite": "SELECT sql FROM sqlite_master WHERE type = 'trigger' OR name = 'sqlite_sequence' ORDER BY 1",
    "postgresql": "SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal ORDER BY 1",
}


def layout(connection):
    look = inspect(connection)
    aspects = ("columns", "pk_constraint", "foreign_keys", "unique_constraints", "check_constraints", "indexes")

    def spelled(part):
        options = {key: str(value) for key, value in part.get("dialect_options", {}).items()}
        return repr({**part, "dialect_options": options})

    found = {
        (table, aspect): sorted(map(spelled, parts if isinstance(parts, list) else [parts]))
        for aspect in aspects
        for (_, table), parts in getattr(look, f"get_multi_{aspect}")().items()
        if table in metadata.tables
    }
    triggers = connection.exec_driver_sql(TRIGGERS[connection.dialect.name]).all()
    return found, look.get_view_definition("quality_signals"), triggers, connection.scalar(select(schema.version))


def test_the_migration_builds_what_the_tables_describe(store_url):
    engine = create_engine(store_url, connect_args={"isolation_level": None} if "sqlite" in store_url else {})
    layouts = []
    for build in (schema.migrate, schema.make_current):
        with engine.connect() as connection:
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN")
            build(connection)
            layouts.append(layout(connection))
            connection.rollback()
    engine.dispose()
    assert layouts[0] == layouts[1]
    assert {table for table, _ in layouts[0][0]} == set(metadata.tables)


def test_several_processes_can_be_the_first_to_open_a_store(store_url):
    script = (
        "import sys; from console.store.store import Store; print(flush=True); input(); Store(sys.argv[1]);"
        "assert 'alembic' not in sys.modules"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    processes = [subprocess.Popen([sys.executable, "-c", script, store_url], **pipes) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    for process in processes:
        process.communicate(timeout=60)
    assert [process.returncode for process in processes] == [0, 0, 0]


def test_a_newer_store_is_refused(store_url):
    with closing(Store(store_url)) as store, store.write() as connection:
        connection.execute(schema.version.update().values(version_num="0099"))
    with pytest.raises(Refused, match="Upgrade QPI Console"):
        Store(store_url)


def test_somebody_elses_database_is_left_untouched(tmp_path):
    path = tmp_path / "warehouse.db"
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE orders (id)")
    before = path.read_bytes()
    with pytest.raises(Refused, match="other tables"):
        Store(str(path))
    assert path.read_bytes() == before


def test_a_store_that_cannot_be_used_says_why(tmp_path):
    (tmp_path / "notes.txt").write_text("not a database, but long enough to be taken for one" * 9)
    for location, reason in [("notes.txt", "not a database"), ("absent/qpi.db", "No such file"), (".", "unable")]:
        with pytest.raises(StoreUnavailable, match=reason):
            Store(str(tmp_path / location))
    with pytest.raises(StoreUnavailable) as caught:
        Store(f"postgresql://me:hunter2@/qpi?host={tmp_path}")
    assert "hunter2" not in str(caught.value)
    with pytest.raises(Refused, match="SQLite file or a PostgreSQL"):
        Store("mysql://me@127.0.0.1/qpi")


def test_the_audit_log_is_append_only(store_url):
    with closing(Store(store_url)) as store:
        with store.write() as connection:
            audit.record(connection, NOW, ANONYMOUS, "try", qpi="nul\0 and \ud800")
        for change in (audit_log.delete(), audit_log.update().values(actor="other")):
            with pytest.raises((exc.IntegrityError, Refused), match="append-only"), store.write() as connection:
                connection.execute(change)
        with store.read() as connection:
            assert connection.execute(select(audit_log.c.time, audit_log.c.actor)).all() == [(NOW, "anonymous")]


def test_a_write_that_raises_changes_nothing_and_a_read_sees_one_snapshot(store_url):
    entries = select(func.count()).select_from(audit_log)
    with closing(Store(store_url)) as store, store.read() as reader:
        assert reader.scalar(entries) == 0
        with pytest.raises(ZeroDivisionError), store.write() as connection:
            audit.record(connection, NOW, ANONYMOUS, "lost")
            raise ZeroDivisionError
        with store.write() as connection:
            audit.record(connection, store_time(connection), ANONYMOUS, "kept")
            assert connection.scalar(entries) == 1
        assert reader.scalar(entries) == 0
