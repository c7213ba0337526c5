import pytest

from console.actions import definitions, library
from console.actions.applying import apply
from console.actions.definitions import NEW, Outdated
from console.definitions.reading import parse_qpi, read_text
from console.model.errors import Conflict, Invalid, Refused
from console.views import definitions as view
from console.views.audit import AuditFilter, audit_list
from console.views.monitor import Staleness
from tests.support.runs import FAILS, define, load, probe, recorded, run, standing
from tests.support.stores import ADMIN

TAGGED = {"name": "ids", "tag": "id", "rules": [{"kind": "expression", "use": "positive"}]}
SHARED = {"tags": {"id": ["t.id"]}, "snippets": {"positive": "${column} > 0"}}


def save(context, data, expected=None):
    return definitions.save(context, ADMIN, parse_qpi(data), expected)


def entries(context, *actions):
    return audit_list(context, ADMIN, AuditFilter(actions=actions)).entries


def test_an_edit_of_an_older_version_overwrites_nothing(context):
    first = save(context, probe("q"), NEW)
    second = save(context, probe("q", description="theirs"), first.etag)
    for expected in (first.etag, NEW):
        with pytest.raises(Outdated):
            save(context, probe("Q", description="mine"), expected)
    assert view.definition(context, ADMIN, "Q").data["description"] == "theirs"
    assert not save(context, probe("q", description="theirs"), second.etag).changed
    assert [entry.action for entry in entries(context)] == ["edit", "create"]
    assert "+ description: theirs" in entries(context)[0].difference.splitlines()


def test_a_qpi_that_is_deleted_and_restored_inherits_nothing(context):
    old = save(context, probe("q", FAILS, depends_on=["load"]))
    run(context, "q")
    definitions.delete(context, ADMIN, "q")
    new = definitions.restore(context, ADMIN, entries(context, "delete")[0].id)
    assert new.created and new.etag != old.etag
    listing = view.listing(context, ADMIN, "q")
    assert (listing.flows, listing.schedule_words) == (("load",), "After load")
    assert recorded(context) == ()
    with pytest.raises(Refused, match="no definition"):
        definitions.restore(context, ADMIN, entries(context, "run")[0].id, before=False)


def test_a_blocking_finding_stops_a_save_and_an_advisory_does_not(sqlite_context):
    with pytest.raises(Invalid, match="DELETE"):
        save(sqlite_context, probe("q", "DELETE FROM t;"))
    assert view.listings(sqlite_context, ADMIN) == []
    assert save(sqlite_context, probe("q", "SELECT 1, 'x', '1';")).advisories


def test_apply_is_all_or_nothing_and_a_dry_run_changes_nothing(sqlite_context):
    with pytest.raises(Invalid, match="QPI bad"):
        define(sqlite_context, probe("good"), probe("bad", "DROP TABLE t;"), **SHARED)
    assert [change.action for change in define(sqlite_context, probe("good"), dry_run=True).changes] == ["create"]
    assert view.listings(sqlite_context, ADMIN) == []
    assert entries(sqlite_context) == ()


def test_what_is_exported_applies_with_no_change(context):
    define(context, TAGGED, probe("NO", schedule={"frequency": "daily", "earliest": "16:30"}, after=["ids"]), **SHARED)
    again = apply(context, ADMIN, read_text(view.export_yaml(context, ADMIN)), prune=True)
    assert (again.changes, again.unchanged) == ((), 2)


def test_files_overwrite_or_prune_an_edit_in_the_console_only_by_force(sqlite_context):
    context = sqlite_context
    define(context, probe("q"), probe("other"))
    save(context, probe("q", description="by hand"))
    for qpis, prune in [([probe("q")], False), ([probe("other")], True)]:
        with pytest.raises(Conflict, match="--force"):
            define(context, *qpis, prune=prune)
    define(context, probe("q", description="by hand"))  # the files have caught up
    define(context, probe("q"))
    save(context, probe("q", description="again"))
    define(context, probe("q"), force=True)
    assert view.listing(context, ADMIN, "q").description == ""


def test_prune_retires_and_keeps_the_history(sqlite_context):
    context = sqlite_context
    define(context, probe("a", schedule={"cron": "0 6 * * *"}), probe("b"), tags={"unused": ["t.x"]})
    run(context, "a")
    applied = define(context, probe("b"), prune=True)
    assert {(change.action, change.name) for change in applied.changes} == {("retire", "a"), ("delete", "unused")}
    listing = view.listing(context, ADMIN, "a")
    assert (listing.retired, listing.next_run_at, listing.last_outcome) == (True, None, "pass")


def test_an_upload_makes_only_the_changes_that_were_shown(sqlite_context):
    shown = define(sqlite_context, probe("q"), dry_run=True)
    save(sqlite_context, probe("q", FAILS))
    with pytest.raises(Conflict, match="meanwhile"):
        define(sqlite_context, probe("q"), force=True, previewed=shown)


def test_after_may_name_neither_a_cycle_nor_a_stranger(sqlite_context):
    context = sqlite_context
    define(context, probe("first"), probe("second", after=["FIRST"]), probe("third", after=["second"]))
    for after, says in [("third", "cycle"), ("first", "first"), ("secnod", "Did you mean second")]:
        with pytest.raises(Invalid, match=says):
            save(context, probe("first", after=[after]))
    with pytest.raises(Conflict, match="third"):
        definitions.delete(context, ADMIN, "second")


def test_a_changed_snippet_makes_results_stale_and_one_in_use_stays(sqlite_context):
    context = sqlite_context
    load(context, "CREATE TABLE t (id INT); INSERT INTO t VALUES (1)")
    define(context, TAGGED, **SHARED)
    assert run(context, "ids").outcome == "pass"
    with pytest.raises(Conflict, match="used by ids"):
        library.delete_tag(context, ADMIN, "id")
    with pytest.raises(Invalid):
        library.save_snippet(context, ADMIN, "positive", "1 = 1); DELETE FROM t; --")
    assert standing(context, "ids").staleness is None
    library.save_snippet(context, ADMIN, "positive", "${column} > 5")
    assert standing(context, "ids").staleness is Staleness.CHANGED
    assert run(context, "ids").outcome == "fail"


def test_an_edit_of_an_older_tag_or_snippet_overwrites_nothing(sqlite_context):
    context = sqlite_context
    library.save_tag(context, ADMIN, "id", ["t.a"], seen=[])
    library.save_tag(context, ADMIN, "id", ["t.b"], seen=("t.a",))
    for seen, says in [(["t.a"], "changed meanwhile"), ([], "exists already")]:
        with pytest.raises(Conflict, match=says):
            library.save_tag(context, ADMIN, "id", ["t.c"], seen=seen)
    with pytest.raises(Conflict, match="changed meanwhile"):
        library.save_snippet(context, ADMIN, "deleted", "1 = 1", seen="2 = 2")
    stored = view.tags_and_snippets(context, ADMIN)
    assert (stored.tags, stored.snippets) == ({"id": ("t.b",)}, {})
