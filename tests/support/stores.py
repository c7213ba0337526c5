"""Stores, contexts, actors and a clock for tests."""

import sqlite3
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest

from console.model.people import Actor, Role
from console.settings import load_settings

ADMIN = Actor("ada", Role.ADMIN)
VIEWER = Actor("vic", Role.VIEWER)
PIPELINE = Actor("loader", Role.PIPELINE)


@dataclass
class FakeClock:
    now: datetime = datetime(2026, 3, 2, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **amount):
        self.now += timedelta(**amount)


@pytest.fixture(params=["sqlite", "postgresql"])
def store_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/qpi.db"
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def context(store_url, tmp_path):
    """A fresh store on each engine in turn, a FakeClock, and the SQLite warehouse `tmp_path / "warehouse.db"`."""
    with opened(store_url, tmp_path) as context:
        yield context


@pytest.fixture
def sqlite_context(tmp_path):
    """The same, where the store's engine does not matter."""
    with opened(f"sqlite:///{tmp_path}/qpi.db", tmp_path) as context:
        yield context


@contextmanager
def opened(store_url, tmp_path):
    from console.context import open_context  # here, so that tests without a store do not load SQLAlchemy

    warehouse = tmp_path / "warehouse.db"
    with closing(sqlite3.connect(warehouse)) as database:
        database.execute("PRAGMA journal_mode = WAL")
    (tmp_path / "qpi.toml").touch()
    settings = load_settings(tmp_path / "qpi.toml", store=store_url, warehouse=str(warehouse), environ={})
    context = open_context(settings, FakeClock())
    with closing(context.store):
        yield context
