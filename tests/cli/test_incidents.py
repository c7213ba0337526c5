import json

import pytest
from typer.testing import CliRunner

from console.cli.app import command_line
from console.model.errors import Refused
from tests.support.alerts import external, post
from tests.support.receivers import receiving
from tests.support.runs import define


@pytest.fixture
def qpi(sqlite_context, tmp_path):
    flags = ["--config", str(tmp_path / "qpi.toml"), "--store", sqlite_context.settings.store]
    return lambda *words: CliRunner().invoke(command_line(), [*words, *flags], catch_exceptions=False).output


def test_incidents_are_listed_newest_first(qpi, sqlite_context):
    define(sqlite_context, external())
    post(sqlite_context, "fail", "pass", "fail", "error", message="[red]40% too few")
    listed = [(each["qpi"], each["status"], each["failed_runs"]) for each in json.loads(qpi("incidents", "--json"))]
    assert listed == [("q", "open", 2), ("q", "resolved", 1)]
    table = qpi("incidents", "q", "--status", "open")
    assert "[red]40%" in table and "resolved" not in table


def test_a_channel_that_does_not_take_its_test_is_a_refusal(qpi, tmp_path):
    with receiving() as hook:
        (tmp_path / "qpi.toml").write_text(f'[channels.ops]\nwebhook = "{hook.url}"')
        assert "took the test" in qpi("test-channel", "ops")
        hook.answer = lambda call: (503,)
        with pytest.raises(Refused, match="It answered 503"):
            qpi("test-channel", "ops")
