"""Database servers that the tests start. Each test process has its own, and starts it only when a test asks."""

import importlib.util

import pytest

from tests.support.missing import missing
from tests.support.postgres import PostgresServer


def running(server, driver, install):
    if not server.installation():
        missing(f"{server.name} is not installed ({install})")
    if not importlib.util.find_spec(driver):
        missing(f"{driver}, the driver for {server.name}, is not installed")
    return server()


@pytest.fixture(scope="session")
def postgres_server():
    with running(PostgresServer, "psycopg", "apt-get install postgresql") as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    """The SQLAlchemy URL of a fresh, empty database."""
    url = postgres_server.create_database()
    yield url
    postgres_server.drop_database(url)
