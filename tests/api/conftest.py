import pytest

from tests.support.client import api_for


@pytest.fixture
def api(sqlite_context):
    with api_for(sqlite_context) as client:
        yield client
