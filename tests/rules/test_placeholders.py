from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from console.dialects.postgres import POSTGRES
from console.model.errors import CheckError
from console.rules.placeholders import Placeholders

PLACEHOLDERS = Placeholders(POSTGRES, datetime(2026, 3, 30, 0, 30, tzinfo=ZoneInfo("Europe/Berlin")), {"column": '"v"'})


@pytest.mark.parametrize(
    ("sql", "filled"),
    [
        ("{{{run_time}}}", "TIMESTAMPTZ '2026-03-29 22:30:00+00:00'"),
        ("'{{{ TODAY }}}'", "DATE '2026-03-30'"),
        ("{{{local_time}}}", "TIMESTAMP '2026-03-30 00:30:00'"),
        ("{{{day_start-1}}}", "TIMESTAMP '2026-03-29 00:00:00'"),
        ("{{{month_start + 1}}}", "TIMESTAMP '2026-04-01 00:00:00'"),
        ("${column}>0", '"v">0'),
    ],
)
def test_placeholder_becomes_a_typed_literal_or_a_name(sql, filled):
    assert PLACEHOLDERS.fill(sql) == filled


@pytest.mark.parametrize("sql", ["'as of {{{today}}}'", "1 -- {{{today}}}", "1 /* ${nothing} */", '"${column}"'])
def test_placeholder_in_a_text_a_comment_or_a_name_stays(sql):
    assert PLACEHOLDERS.fill(sql) == sql


@pytest.mark.parametrize(
    ("sql", "advice"), [("{{{runtime}}}", "Did you mean run_time"), ("{{{lower_bound}}}", "with `incremental`")]
)
def test_placeholder_that_stands_for_nothing_is_refused(sql, advice):
    with pytest.raises(CheckError, match=advice):
        PLACEHOLDERS.fill(sql)
