import pytest

from console.model.errors import Refused
from console.settings import Settings, WarehouseSettings, load_settings, without_secrets

EVERY_SECRET = """
store = "postgresql://qpi:secret-of-store@db/qpi"
warehouses.a.url = "postgresql://reader:${PASSWORD}@db/dwh"
warehouses.b.url = "sc://host:443/;token=secret-of-spark;use_ssl=true"
channels.hook = {webhook = "https://hooks.example.com/secret-of-the-path", secret = "secret-of-signing"}
channels.chat.url = "slack://secret-of-the-service/general"
channels.desk = {servicenow = "https://desk.example.com", user = "qpi", password = "secret-of-desk"}
oidc = {server_metadata_url = "https://id.example.com", client_id = "qpi", client_secret = "secret-of-oidc"}
s3 = {access_key = "secret-of-access", secret_key = "secret-of-s3"}
"""


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://reader:p@ss/w:rd@db:5432/dwh", "postgresql://reader:***@db:5432/dwh"),
        ("postgresql://reader:7/abc==@db/dwh", "postgresql://reader:***@db/dwh"),
        ("postgresql://db/dwh?password=x&sslmode=require", "postgresql://db/dwh?password=***&sslmode=require"),
        ("sc://host/;token=x;use_ssl=true", "sc://host/;token=***;use_ssl=true"),
        ("mssql+pyodbc:///?odbc_connect=PWD%3Dx", "mssql+pyodbc:///?odbc_connect=***"),
        ("jdbc:mysql://reader:x@db/dwh", "jdbc:mysql://reader:***@db/dwh"),
        ("postgresql:/reader:x@db/dwh", "postgresql:/reader:***@db/dwh"),
        ("host=db password=x", "host=db password=***"),
        ("postgresql://reader@db:5432/dwh", "postgresql://reader@db:5432/dwh"),
        ("/data/key=1/a@b.duckdb", "/data/key=1/a@b.duckdb"),
    ],
)
def test_a_url_is_shown_without_its_secrets(url, shown):
    assert without_secrets(url) == shown
    assert without_secrets(load_settings(warehouse=url, environ={}).warehouses["default"].url).endswith(shown)


def test_no_secret_is_left_in_a_message_or_in_the_settings_as_text(tmp_path):
    (tmp_path / "qpi.toml").write_text(EVERY_SECRET)
    settings = load_settings(tmp_path / "qpi.toml", environ={"PASSWORD": "secret-of/the@reader"})
    shown = settings.redact(f"{EVERY_SECRET} secret-of/the@reader secret-of%2Fthe%40reader")
    assert "secret-of" not in shown + repr(settings)
    assert "@db/dwh" in shown


def test_a_short_password_does_not_riddle_messages():
    settings = Settings(warehouses={"a": WarehouseSettings("mysql://reader:a@db")})
    assert settings.redact("bad password 'a' at database") == "bad password '***' at database"


@pytest.mark.parametrize(
    "text", ['concurrency = "hunter2"', 'warehouses.a = "x://u:hunter2@h"', "store = x://u:hunter2@h", 'x = "hunter2"']
)
def test_a_refusal_never_shows_a_value(tmp_path, text):
    (tmp_path / "qpi.toml").write_text(text)
    with pytest.raises(Refused) as raised:
        load_settings(tmp_path / "qpi.toml", environ={})
    assert "hunter2" not in str(raised.value)
