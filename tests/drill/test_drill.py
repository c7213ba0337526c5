import sqlite3
import time
from contextlib import closing

import pytest

from tests.drill.drill import Drill
from tests.support.postgres import PostgresServer


def test_workers_on_sqlite_outlast_a_kill_and_a_freeze(tmp_path):
    with closing(sqlite3.connect(tmp_path / "warehouse.db")) as warehouse:
        warehouse.execute("CREATE TABLE t (x)")
    places = (tmp_path / "qpi.db", tmp_path / "warehouse.db", "strftime('%s', {{{run_time}}})")
    with Drill(tmp_path, *places, qpis=6, seconds_a_slot=0.5, silence=1.5) as drill:
        for _ in range(2):
            drill.hire()
        drill.let_run(6)
        drill.kill_one()
        drill.freeze_one()
        drill.let_run(12)
        figures = drill.end()
    print(figures)
    assert figures["lost"] >= 2 and figures["alerts"]


@pytest.mark.slow_engine
def test_four_workers_on_postgresql_outlast_kills_a_freeze_and_restarts(tmp_path, postgres_server, postgres_url):
    with PostgresServer() as warehouse:
        places = (postgres_url, warehouse.create_database(), "CAST(EXTRACT(EPOCH FROM {{{run_time}}}) AS BIGINT)")
        with Drill(tmp_path, *places, qpis=25, seconds_a_slot=2, silence=6) as drill:

            def store_outage():
                postgres_server.stop()
                time.sleep(drill.silence + 2)
                postgres_server.start()

            def warehouse_outage():
                warehouse.stop()
                time.sleep(4)
                warehouse.start()

            for _ in range(4):
                drill.hire()
            kill = drill.kill_one
            for mishap in (kill, drill.freeze_one, store_outage, kill, warehouse_outage, postgres_server.restart, kill):
                drill.let_run(250)
                mishap()
            drill.let_run(250)
            figures = drill.end()
    print(figures)
    assert figures["pass"] + figures["fail"] >= 2000 and figures["lost"] >= 4 and figures["error"] > figures["lost"]
