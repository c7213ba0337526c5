from concurrent.futures import ThreadPoolExecutor

from console.worker.worker import working
from tests.support.client import api_for, problem_of
from tests.support.runs import BRISK, BROKEN, FAILS, define, eventually, load, probe, recorded

WARNS = {"name": "warns", "table": "t", "rules": [{"kind": "not_null", "column": "id", "on_fail": "warn"}]}


def outcomes(results):
    return {result["qpi"]: result["outcome"] for result in results}


def test_the_gate_lets_through_only_what_neither_failed_nor_broke(api, sqlite_context):
    load(sqlite_context, "CREATE TABLE t (id INTEGER); INSERT INTO t VALUES (1), (2), (NULL)")
    silent = {"name": "silent", "external": True}
    define(sqlite_context, probe("passes"), probe("fails", FAILS), probe("broken", BROKEN), WARNS, silent)
    with working(sqlite_context, BRISK):
        opened = api.post("/runs?wait=true", json={"names": ["passes", "warns"]})
        assert (opened.status_code, outcomes(opened.json())) == (200, {"passes": "pass", "warns": "warning"})
        for name, outcome in {"fails": "fail", "broken": "error", "silent": "error"}.items():
            stopped = problem_of(api.post("/runs?wait=true", json={"names": [name, "passes"]}), 424)
            assert outcomes(stopped["results"]) == {name: outcome, "passes": "pass"}
        selective = {"names": ["warns"], "column": "id", "from": 1, "to": 2, "skip_scoring": True}
        [result] = api.post("/runs?wait=true", json=selective).json()
    assert (result["mode"], result["trigger"], result["rules"][0]["total_rows"]) == ("selective", "api", 1)
    assert outcomes(api.get("/status?outcome=fail&outcome=warning").json()) == {"fails": "fail", "warns": "warning"}
    assert api.get("/qpis/warns/bad-records").json()[0]["row"] == {"id": None}

    first = api.get("/incidents?limit=1")
    both = first.json() + api.get(first.links["next"]["url"]).json()
    assert {(each["qpi"], each["status"]) for each in both} == {("fails", "open"), ("broken", "open")}


def test_a_queued_run_blocks_another_until_it_is_terminated(api, sqlite_context):
    define(sqlite_context, probe("q"), probe("other"))
    queued = api.post("/runs", json={"names": ["q"]})
    [run] = queued.json()
    assert (queued.status_code, run["state"], run["outcome"]) == (202, "queued", None)
    assert "Another execution is already running." in problem_of(api.post("/runs", json={"all": True}), 409)["detail"]
    assert api.get("/runs/incomplete").json() == [run] == [api.get(f"/qpis/q/runs/{run['run_time']}").json()]

    closed = api.post(f"/qpis/q/runs/{run['run_time']}/terminate").json()
    assert (closed["state"], closed["outcome"], closed["terminated"]) == ("completed", "error", True)
    problem_of(api.post(f"/qpis/q/runs/{run['run_time']}/terminate"), 409)
    assert api.post("/runs", json={"all": True}).status_code == 202


def test_a_gate_that_times_out_says_that_no_worker_runs(api, sqlite_context):
    define(sqlite_context, probe("q"))
    late = problem_of(api.post("/runs?wait=true&timeout=0.05", json={"names": ["q"]}), 504)
    assert "No worker is running" in late["detail"] and outcomes(late["results"]) == {"q": None}


def test_a_gate_stays_shut_when_the_server_stops(sqlite_context):
    define(sqlite_context, probe("q"))
    problem_of(api_for(sqlite_context, stopping=lambda: True).post("/runs?wait=true", json={"all": True}), 503)


def test_a_gate_stays_shut_when_its_qpi_is_deleted(api, sqlite_context):
    define(sqlite_context, probe("q"))
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(api.post, "/runs?wait=true&timeout=60", json={"all": True})
        eventually(lambda: recorded(sqlite_context))
        api.delete("/qpis/q")
        assert outcomes(problem_of(waiting.result(), 424)["results"]) == {"q": "error"}


def test_a_wrong_request_starts_nothing(api, sqlite_context):
    define(sqlite_context, probe("q", type="a"))
    for query, body, status in [
        ("?wiat=true", {"names": ["q"]}, 422),
        ("?wait=", {"names": ["q"]}, 422),
        ("?wait=true&timeout=nan", {"names": ["q"]}, 422),
        ("?wait=true&wait=false", {"names": ["q"]}, 422),
        ("?timeout=60", {"names": ["q"]}, 422),
        ("", {"names": ["q"], "wait": True}, 422),
        ("", {}, 422),
        ("", {"names": []}, 422),
        ("", {"names": ["q"], "type": "a"}, 422),
        ("", {"names": ["q"], "mode": "quick"}, 422),
        ("", {"names": ["q"], "at": "2999-01-01T00:00:00Z"}, 422),
        ("", {"names": ["q", "qq"]}, 404),
        ("", {"type": "b"}, 404),
    ]:
        problem_of(api.post(f"/runs{query}", json=body), status)
    assert not recorded(sqlite_context)
