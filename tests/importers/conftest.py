import pytest

from tests.support.imports import load_shop


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    return load_shop(str(tmp_path_factory.mktemp("shop") / "shop.duckdb"))


@pytest.fixture
def saved(tmp_path):
    def save(content, name="checks.yml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
