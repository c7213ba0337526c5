import pytest

from tests.support.administration import Administration
from tests.support.runs import load

_TABLES = """
CREATE TABLE regions (id INTEGER, code TEXT);
INSERT INTO regions VALUES (1, 'EU'), (2, 'US');
CREATE TABLE orders (id INTEGER, day DATE, region TEXT, email TEXT, amount REAL);
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 399)
INSERT INTO orders
SELECT i, date('2026-03-01', -(i / 10) || ' days'), iif(i % 2, 'EU', 'US'),
  iif(i = 35, NULL, i || '@shop.example'), i % 7 FROM n;
"""


@pytest.fixture
def shop(sqlite_context):
    """Ten orders on each of the forty days before the clock's. One, on 26 February, has no email."""
    load(sqlite_context, _TABLES)
    return sqlite_context


@pytest.fixture
def form(shop):
    """A new QPI on the orders."""
    return Administration(shop, table="orders")
