"""Public data sets, which are not part of the repository. docs/architecture.md says what they hold."""

import os
from pathlib import Path

import pytest

_FOLDER = Path(os.environ.get("QPI_TEST_DATA") or Path(__file__).parents[3] / "shared").resolve()
FLIGHTS = _FOLDER / "flights"
SERIES = _FOLDER / "detection" / "series.csv"

needs_flights = pytest.mark.skipif(not FLIGHTS.is_dir(), reason="QPI_TEST_DATA holds no flights folder")
needs_series = pytest.mark.skipif(not SERIES.is_file(), reason="QPI_TEST_DATA holds no detection/series.csv")
