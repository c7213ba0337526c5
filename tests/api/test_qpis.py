import gzip
import json

import pytest

from console.model.limits import FILE_BYTES
from tests.support.client import api_for, problem_of, with_settings
from tests.support.runs import FAILS, PASSES, define, probe


def test_a_definition_is_made_read_replaced_and_deleted(api):
    made = api.put("/qpis/daily orders", json={"sql": PASSES, "type": "sales"})
    assert (made.status_code, made.json()["created"]) == (201, True)
    read = api.get("/qpis/DAILY ORDERS")
    assert read.json() == {"name": "daily orders", "type": "sales", "sql": PASSES}
    assert read.headers["etag"] == made.headers["etag"]
    assert api.get("/qpis/daily orders", headers={"If-None-Match": read.headers["etag"]}).status_code == 304

    again = api.put("/qpis/daily orders", json=read.json())
    assert (again.status_code, again.json()["changed"], again.headers["etag"]) == (200, False, read.headers["etag"])
    assert api.delete("/qpis/daily orders").status_code == 204
    problem_of(api.get("/qpis/daily orders"), 404)
    assert [entry["action"] for entry in api.get("/audit?qpi=daily orders").json()] == ["delete", "create"]


def test_a_write_from_an_old_version_overwrites_nothing(api):
    old = api.put("/qpis/q", json={"sql": PASSES}).headers["etag"]
    new = api.put("/qpis/q", json={"sql": FAILS}, headers={"If-Match": f'"other", W/{old}'}).headers["etag"]
    for headers in ({"If-Match": old}, {"If-Match": ""}, {"If-Match": '"new"'}, {"If-None-Match": "*"}):
        problem_of(api.put("/qpis/q", json={"sql": PASSES}, headers=headers), 412)
    problem_of(api.delete("/qpis/q", headers={"If-Match": old}), 412)
    problem_of(api.put("/qpis/absent", json={"sql": PASSES}, headers={"If-Match": "*"}), 412)
    assert api.get("/qpis").json() == [{"name": "q", "sql": FAILS}]
    assert api.delete("/qpis/q", headers={"If-Match": new}).status_code == 204


def test_an_invalid_definition_gets_its_findings_and_is_not_saved(api):
    for body, words in [
        ({"sql": "DELETE FROM orders;"}, "DELETE"),
        ({"sql": PASSES, "descripton": "x"}, "description"),
        ({"name": "other", "sql": PASSES}, "cannot be renamed"),
        ({"name": 7, "sql": PASSES}, "7"),
        ({"table": "t", "rules": [{"kind": "not_nul", "column": "c"}]}, "not_null"),
        ([], "JSON object"),
    ]:
        first = problem_of(api.put("/qpis/q", json=body), 422)["findings"][0]
        assert first["level"] == "blocking" and words in first["message"]
    assert api.get("/qpis").json() == []


def test_an_advisory_finding_only_warns(api):
    saved = api.put("/qpis/q", json={"sql": "SELECT 1, 2, 3;"})
    assert saved.status_code == 201
    assert {finding["level"] for finding in saved.json()["findings"]} == {"advisory"}


def test_a_body_that_cannot_be_read_is_refused_with_the_cause(api):
    zipped, huge = {"Content-Encoding": "gzip"}, b" " * (FILE_BYTES + 1)
    for content, headers, status in [
        (b"", {}, 422),
        (b"sql: yaml", {}, 422),
        (b'{"sql": "\xff"}', {}, 422),
        (b'{"sql": "\\ud800"}', {}, 422),
        (b'{"sort_order": NaN}', {}, 422),
        (b"[" * 100_000, {}, 422),
        (b'{"rules":' + b"[" * 150 + b"]" * 150 + b"}", {}, 422),
        (huge, {}, 413),
        (iter([huge]), {}, 413),
        (gzip.compress(huge, 1), zipped, 413),
        (gzip.compress(b"{}")[:-4], zipped, 400),
        (b"{}", zipped, 400),
        (b"{}", {"Content-Encoding": "br"}, 415),
    ]:
        problem_of(api.put("/qpis/q", content=content, headers=headers), status)
    from_windows = json.dumps({"sql": PASSES}).encode("utf-8-sig")
    assert api.put("/qpis/q", content=gzip.compress(from_windows), headers=zipped).status_code == 201


@pytest.mark.parametrize("public_url", [None, "https://qpi.example.com/quality"])
def test_links_lead_through_every_page_once(sqlite_context, public_url):
    context = with_settings(sqlite_context, public_url=public_url)
    define(context, *(probe(f"q{number}", type="a", sort_order=9 - number) for number in range(5)), probe("other"))
    with api_for(context) as api:
        api.post("/runs", json={"all": True})
        for route in ("/qpis?type=a&", "/status?type=a&", "/runs?type=a&", "/runs/incomplete?", "/audit?action=run&"):
            whole, paged, url = api.get(route.rstrip("?&")), [], f"{route}limit=2"
            while url:
                answer = api.get(url)
                assert len(answer.json()) in (1, 2)
                paged += answer.json()
                url = answer.links.get("next", {}).get("url")
                assert not url or url.startswith(f"{public_url or 'http://127.0.0.1:8501'}/api/v1/")
            assert paged == whole.json() and len(paged) >= 5 and not whole.links
        assert [each["name"] for each in api.get("/qpis?type=a").json()] == ["q4", "q3", "q2", "q1", "q0"]


def test_a_mistyped_request_is_never_taken_for_success(context):
    define(context, probe("q"))
    with api_for(context) as api:
        for url, status in [
            ("/statuss", 404),
            ("/status/", 404),
            ("/status?qpi=qq", 404),
            ("/incidents?qpi=qq", 404),
            ("/qpis/%00", 404),
            ("/qpis/q/runs/2020-01-01T00:00:00Z", 404),
            ("/flows/completed", 405),
            ("/status?outcom=fail", 422),
            ("/status?outcome=failed", 422),
            ("/incidents?status=shut", 422),
            ("/runs?limit=0", 422),
            ("/runs?limit=1001", 422),
            ("/runs?since=yesterday", 422),
            ("/runs?page=nonsense", 422),
            (f"/audit?page={10**30}", 422),
            ("/qpis/q/runs/now", 422),
        ]:
            problem_of(api.get(url), status)
        assert api.get("/runs?type=%00").json() == api.get("/audit?actor=%00").json() == []
