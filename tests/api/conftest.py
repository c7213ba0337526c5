import pytest
from argon2 import PasswordHasher

from tests.support.client import api_for


@pytest.fixture
def api(sqlite_context):
    with api_for(sqlite_context) as client:
        yield client


@pytest.fixture
def quick_hashes(monkeypatch):
    monkeypatch.setattr("console.store.accounts._HASHER", PasswordHasher(time_cost=1, memory_cost=8, parallelism=1))
