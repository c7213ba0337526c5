"""The read-only accounts that the manual gives."""

import re
from pathlib import Path

import pytest

from console.model.errors import TimedOut
from tests.support.engines import execute, make_table, warehouses_at
from tests.warehouses.test_session import assert_nothing_runs, slow

MANUAL = (Path(__file__).parents[2] / "docs/warehouses.md").read_text()


@pytest.mark.parametrize(("engine", "example"), [("postgres", 0), ("mariadb", 1)])
def test_the_account_can_read_browse_and_cancel(engine, engine_url, example):
    grants = re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL)[example]
    execute(engine_url, *grants.replace("dwh", engine_url.rpartition("/")[2]).splitlines())
    make_table(engine_url, "later", {"n": "integer"}, [(1,)])
    warehouses = warehouses_at(re.sub(r"//\w+@", "//qpi_reader:change-me@", engine_url))
    with warehouses.open("default", timeout_seconds=600, resources="large") as session:
        assert [table.name for table in session.tables()] == ["later"]
        assert session.rows("SELECT n FROM later").rows == [(1,)]
    with pytest.raises(TimedOut), warehouses.open("default", timeout_seconds=0.5) as session:
        session.rows(slow(engine))
    assert_nothing_runs(engine, engine_url)
