from tests.support.client import api_for, problem_of
from tests.support.runs import define, probe, recorded


def event(kind="COMPLETE", job="load", run="0a"):
    return {"eventType": kind, "job": {"namespace": "n", "name": job}, "run": {"runId": run}}


def test_a_completed_flow_queues_its_dependents(api, sqlite_context):
    define(sqlite_context, probe("waits", depends_on=["load"]), probe("other"))
    assert "load" in problem_of(api.post("/flows/completed", json={"flow": "laod"}), 404)["detail"]
    problem_of(api.post("/flows/completed", json={}), 422)
    answer = api.post("/flows/completed", json={"flow": "load"})
    assert (answer.status_code, answer.json()) == (202, [{"qpi": "waits"}])
    assert [(run.qpi, run.trigger) for run in recorded(sqlite_context)] == [("waits", "flow")]


def test_only_a_complete_event_wakes_and_only_once(context):
    define(context, probe("waits", depends_on=["load"]))
    about_a_dataset = {"dataset": {"namespace": "n", "name": "orders"}}
    with api_for(context, "pipeline") as api:
        for ignored in (event("START"), event("FAIL"), event("ABORT"), event(None), event(job="\0"), about_a_dataset):
            assert api.post("/lineage", json=ignored).json() == []
        for wrong in ({}, [event()], {**event(), "run": None}, event(run=""), event(job=None)):
            problem_of(api.post("/lineage", json=wrong), 422)
        assert not recorded(context)
        woken = [api.post("/lineage", json=event(run=run)).json() for run in ("0a", "0a", "0A", "0b")]
    assert woken == [[{"qpi": "waits"}], [], [], [{"qpi": "waits"}]]


def test_posted_results_share_the_status_and_the_gate(api, sqlite_context):
    define(sqlite_context, {"name": "scan", "external": True}, probe("ours"))
    good = {"qpi": "scan", "outcome": "pass"}
    problem_of(api.post("/results", json=[good, {"qpi": "ours", "outcome": "pass"}]), 422)
    problem_of(api.post("/results", json=[good, {"qpi": "scan", "outcome": "fine"}]), 422)
    assert not recorded(sqlite_context)

    posted = api.post("/results", json={"qpi": "scan", "score": 80, "pass": {"at_least": 95}})
    assert (posted.status_code, posted.json()[0]["outcome"]) == (201, "fail")
    assert api.get("/status?qpi=scan").json() == posted.json()
    problem_of(api.post("/runs?wait=true", json={"names": ["scan"]}), 424)
