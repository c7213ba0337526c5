"""The known faults of a year of real flights."""

import pytest

from tests.support.checks import verdict_of
from tests.support.engines import execute
from tests.support.public_data import FLIGHTS, needs_flights

pytestmark = needs_flights

RULES = [
    {"kind": "not_null", "column": "dep_time"},
    {"kind": "not_null", "column": "tailnum"},
    {"kind": "references", "column": "tailnum", "to": {"table": "planes"}},
    {"kind": "range", "column": "dep_time", "max": 2359},
    {"kind": "unique", "columns": ["year", "month", "day", "carrier", "flight"]},
    {"kind": "row_count"},
    {"kind": "metric", "function": "mean", "column": "distance"},
]


@pytest.fixture(params=["folder", pytest.param("spark", marks=pytest.mark.slow_engine)])
def flights(request):
    if request.param == "folder":
        return FLIGHTS
    url = request.getfixturevalue("spark_url")
    for name in ("flights", "planes"):
        execute(url, f"CREATE TABLE {name} USING parquet AS SELECT * FROM parquet.`{FLIGHTS / name}.parquet`")
    return url


def test_flights_figures_come_out_right(flights):
    results = verdict_of(flights, table="flights", rules=RULES, sampling=False).rules
    assert [result.failed_rows for result in results[:5]] == [8_255, 2_512, 50_094, 29, 24]
    assert [round(result.value, 4) for result in results[5:]] == [336_776, 1039.9126]
    daily = {"table": "flights", "rules": RULES[:1], "batch": {"column": "flight_date", "grain": "day"}}
    [blizzard] = verdict_of(flights, "2013-02-09T06:00:00Z", **daily).rules
    assert (blizzard.failed_rows, blizzard.total_rows) == (472, 930)
    assert verdict_of(flights, "2014-01-01T06:00:00Z", **daily).rules[0].total_rows == 776
