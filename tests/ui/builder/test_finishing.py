"""Saving, and all the ways in which it can fail without losing what was typed."""

import pytest

from console.actions import definitions
from console.definitions.reading import parse_qpi
from console.model.errors import NotFound
from console.model.people import ANONYMOUS
from tests.support.administration import Administration
from tests.support.runs import BROKEN, FAILS, PASSES, define, probe, recorded
from tests.support.stores import ADMIN


@pytest.fixture
def editing(shop):
    define(shop, probe("p"))
    return Administration(shop, edit="p")


def test_blocking_and_advisory_findings_are_apart_and_only_the_first_stop_a_save(editing):
    editing.set("Probe SQL", "DELETE FROM orders;").click("Save")
    assert "DELETE" in editing.text("error") and "DELETE" not in editing.text("warning")
    assert (editing.input("Probe SQL").value, editing.stored("p").data["sql"]) == ("DELETE FROM orders;", PASSES)
    editing.set("Probe SQL", "SELECT 1, 2, 3;").click("Save")
    assert editing.text("warning") and not editing.text("error")
    assert editing.stored("p").data["sql"] == "SELECT 1, 2, 3;"


@pytest.mark.parametrize(
    ("label", "typed", "said"),
    [
        ("Name", "no/slash", "use letters"),
        ("Name", "P", "There is a QPI named p already"),
        ("Name", "", "Give the QPI a name"),
        ("Earliest run time", "25:99", "earliest"),
        ("As of", "last week", "last week"),
    ],
)
def test_bad_input_is_explained_and_stays(shop, label, typed, said):
    define(shop, probe("p"))
    form = Administration(shop, table="orders").set("Kind of rule", "row_count").click("Add rule")
    form.set(label, typed).click("Save and run")
    assert said in form.text("error")
    assert (form.input(label).value, form.draft.rules) == (typed, [{"kind": "row_count"}])
    assert form.draft.is_new and recorded(shop) == ()


def test_a_probe_that_breaks_shows_the_warehouses_error_and_stays(editing):
    editing.set("Probe SQL", BROKEN).click("Try it")
    assert "no such table: nowhere" in editing.text("html") and editing.input("Probe SQL").value == BROKEN


def test_another_admins_change_is_not_overwritten(editing):
    editing.set("Probe SQL", FAILS)
    definitions.save(editing.context, ADMIN, parse_qpi(probe("p", description="Theirs")))
    editing.click("Save and run")
    assert "Nothing was overwritten" in editing.text("error") and "Theirs" in editing.text("code")
    assert editing.stored("p").data == probe("p", description="Theirs")
    assert editing.input("Probe SQL").value == FAILS and recorded(editing.context) == ()
    editing.click("Put mine on top of theirs")
    assert editing.stored("p").data == probe("p", description="Theirs")
    assert editing.click("Save").stored("p").data == probe("p", FAILS, description="Theirs")


def test_changes_to_the_same_key_are_not_merged(editing):
    editing.set("Description", "Mine")
    definitions.save(editing.context, ADMIN, parse_qpi(probe("p", description="Theirs")))
    assert "Put mine on top of theirs" not in editing.click("Save").buttons
    assert editing.click("Discard mine").input("Description").value == "Theirs"


def test_a_qpi_deleted_meanwhile_comes_back_only_when_asked(editing):
    editing.set("Probe SQL", FAILS)
    definitions.delete(editing.context, ADMIN, "p")
    assert "has been deleted" in editing.click("Save").text("error")
    with pytest.raises(NotFound):
        editing.stored("p")
    assert editing.click("Keep mine as a new QPI").click("Save").stored("p").data == probe("p", FAILS)


def test_an_untouched_form_follows_another_admins_change(editing):
    definitions.save(editing.context, ADMIN, parse_qpi(probe("p", FAILS)))
    assert editing.run().input("Probe SQL").value == FAILS


def test_somebody_signed_out_meanwhile_saves_nothing_and_can_copy_their_work(editing):
    editing.set("Probe SQL", FAILS).actor = ANONYMOUS
    editing.click("Save")
    assert editing.stored("p").data["sql"] == PASSES
    assert FAILS in editing.text("code")


def test_save_and_run_queues_a_run_and_says_when_no_worker_is_there(editing):
    editing.set("Probe SQL", FAILS).click("Save and run")
    assert [run.state for run in recorded(editing.context)] == ["queued"]
    assert "No worker is running" in editing.text("warning")
    editing.set("Probe SQL", PASSES).click("Save and run")
    assert "Another execution is already running" in editing.text("error")
    assert editing.stored("p").data["sql"] == PASSES
