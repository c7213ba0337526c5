import pytest

from console.api.site import Site
from tests.support.client import api_for, client_for, problem_of, with_settings
from tests.support.runs import define, probe, recorded

LOCAL = Site("127.0.0.1", 8501)
OPEN = Site("0.0.0.0", 8501)
PROXIED = Site("127.0.0.1", 8501, "https://QPI.example.com:443/quality")


@pytest.mark.parametrize(
    ("site", "host", "allowed"),
    [
        (LOCAL, "127.0.0.1:8501", True),
        (LOCAL, "LOCALHOST:9000", True),
        (LOCAL, "[::1]:8501", True),
        (LOCAL, "other.example:8501", False),
        (LOCAL, "localhost.other.example", False),
        (LOCAL, "other.example@localhost", False),
        (LOCAL, "localhost/path", False),
        (LOCAL, "localhost:port", False),
        (LOCAL, "192.0.2.7", False),
        (LOCAL, "", False),
        (OPEN, "192.0.2.7:8501", True),
        (OPEN, "other.example", False),
        (PROXIED, "qpi.example.com", True),
        (PROXIED, "www.qpi.example.com", False),
    ],
)
def test_only_the_console_s_own_names_are_answered(site, host, allowed):
    assert site.allows_host(host) is allowed


@pytest.mark.parametrize(
    ("site", "origin", "host", "allowed"),
    [
        (LOCAL, "http://localhost:8501", "localhost:8501", True),
        (LOCAL, "http://localhost:3000", "localhost:8501", False),
        (LOCAL, "null", "localhost:8501", False),
        (PROXIED, "https://qpi.example.com", "127.0.0.1:8501", True),
        (PROXIED, "http://qpi.example.com", "qpi.example.com", False),
        (PROXIED, "https://other.example.com", "qpi.example.com", False),
    ],
)
def test_only_the_console_s_own_pages_may_send(site, origin, host, allowed):
    assert site.allows_origin(origin, host) is allowed


def test_only_loopback_without_a_public_url_is_private():
    sites = (LOCAL, Site("::1", 1), Site("localhost", 1), OPEN, Site("::", 1), PROXIED)
    assert [site.is_private for site in sites] == [True, True, True, False, False, False]


def test_other_hosts_and_other_sites_are_refused_before_anything_happens(api, sqlite_context):
    define(sqlite_context, probe("q"))
    assert "public_url" in problem_of(api.get("/status", headers={"Host": "other.example"}), 400)["detail"]
    for headers in ({"Origin": "https://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}):
        problem_of(api.post("/runs", json={"all": True}, headers=headers), 403)
        problem_of(api.post("http://127.0.0.1:8501/session/password", headers=headers), 403)
    assert not recorded(sqlite_context)


def test_every_answer_has_the_security_headers(sqlite_context):
    client = client_for(sqlite_context)
    for answer in (client.get("/api/v1/status"), client.get("/session/link"), client.get("/", headers={"Host": "x"})):
        assert "default-src 'self'" in answer.headers["content-security-policy"]
        assert "frame-ancestors 'self'" in answer.headers["content-security-policy"]
        assert answer.headers["x-content-type-options"] == "nosniff"
        assert answer.headers["referrer-policy"] == "same-origin"
    assert client.get("/api/v1/status").headers["cache-control"] == "no-store"


def test_under_a_sub_path_the_api_answers_with_or_without_it(sqlite_context):
    api = api_for(with_settings(sqlite_context, public_url="https://qpi.example.com/quality"))
    for url in ("/openapi.json", "http://127.0.0.1:8501/api/v1/openapi.json"):
        assert api.get(url).json()["servers"] == [{"url": "/quality/api"}]


def test_the_bare_sub_path_leads_to_the_monitor_whatever_the_proxy_sent(sqlite_context):
    client = client_for(with_settings(sqlite_context, public_url="https://qpi.example.com/quality"))
    places = [client.get(f"http://127.0.0.1:8501/quality{query}").headers["location"] for query in ("", "?type=a%20b")]
    assert places == ["/quality/", "/quality/?type=a%20b"]
