"""The commands and the SQL in docs/operations.md."""

import re
import shlex
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from typer.testing import CliRunner

from console.actions.runs import Request, start_runs
from console.cli.app import command_line
from console.store.store import Store
from console.worker.worker import Duty, Worker, working
from tests.support.runs import BRISK, ENDLESS, define, eventually, load, probe, run, silence_workers, states
from tests.support.stores import ADMIN

MANUAL = (Path(__file__).parents[2] / "docs" / "operations.md").read_text(encoding="utf-8")


def examples(heading, language):
    section = MANUAL.split(f"# {heading}\n")[1].split("\n#")[0]
    return re.findall(f"```{language}\n(.*?)```", section, re.DOTALL)


def test_a_backup_of_a_working_store_is_restored_and_blocks_no_qpi(context, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    define(context, probe("done"), probe("endless", ENDLESS))
    start_runs(context, ADMIN, Request(everything=True))
    with working(context, BRISK):
        eventually(lambda: states(context) == ["completed", "running"])
        for line in examples("Backup and restore", "sh"):
            done = CliRunner().invoke(command_line(), shlex.split(line)[1:], env={"QPI_STORE": context.settings.store})
            assert done.exit_code == 0, done.exception
    with closing(Store("restored.db")) as store:
        restored = replace(context, store=store)
        silence_workers(restored)
        Worker(restored, Duty.ONCE, BRISK).run()
        assert states(restored) == ["completed", "failed"]


def test_the_documented_query_and_columns_are_those_of_the_view(context):
    load(context, "CREATE TABLE t (x INT); INSERT INTO t VALUES (NULL)")
    define(context, {"name": "q", "table": "t", "rules": [{"name": "filled", "kind": "not_null", "column": "x"}]})
    for skip_scoring in (False, True):
        run(context, "q", skip_scoring=skip_scoring)
    [query] = examples("History for BI tools", "sql")
    first_cells = re.findall(r"^\| (`.*?) \|", MANUAL.split("| Column |")[1].split("\n\n")[0], re.MULTILINE)
    with context.store.read() as connection:
        assert connection.exec_driver_sql(query).all() == [("t", "filled", 1)]
        columns = connection.exec_driver_sql("SELECT * FROM quality_signals").keys()
    assert list(columns) == re.findall(r"\w+", " ".join(first_cells))
