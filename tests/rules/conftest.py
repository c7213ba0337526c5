import duckdb
import pytest

from tests.support.servers import ENGINES, fresh_database


@pytest.fixture(scope="module", params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture(scope="module")
def url(request, engine, tmp_path_factory):
    """A database on each engine in turn, which the tests of a module share."""
    if engine not in ("duckdb", "sqlite"):
        yield from fresh_database(request.getfixturevalue(f"{engine}_server"))
        return
    path = tmp_path_factory.mktemp(engine) / f"warehouse.{engine}"
    duckdb.connect(path).close() if engine == "duckdb" else path.touch()
    yield str(path)
