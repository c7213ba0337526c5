"""An admin's whole way through the page, in Chromium, on a year of real flights."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from console.actions import accounts
from console.views.definitions import definition
from tests.support.browser import settled
from tests.support.client import PASSWORD
from tests.support.public_data import FLIGHTS, needs_flights
from tests.support.runs import define, eventually, probe, recorded
from tests.support.served import QPI, serving
from tests.support.stores import ADMIN

ENDLESS = "SELECT count(*), 'never', 1 FROM flights a, flights b, flights c WHERE a.flight + b.flight <> c.flight;"

pytestmark = [pytest.mark.browser, needs_flights]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("console"), warehouse=FLIGHTS) as console:
        accounts.add_user(console.context, ADMIN, "ada", "admin", PASSWORD)
        define(console.context, probe("first"))
        yield console


def press(page, name):
    settled(page).get_by_role("button", name=re.compile(rf"(^|\s){re.escape(name)}$")).first.click()


def choose(page, label, option):
    box = settled(page).get_by_role("combobox", name=label).first
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()
    box.blur()


def write(page, label, text):
    """And leave it, as a user would, to the next click to send it."""
    settled(page).get_by_role("textbox", name=label, exact=True).first.fill(text)


def in_order(*texts):
    return re.compile(".*".join(map(re.escape, texts)), re.DOTALL)


def runs_of(served, name):
    return [run for run in recorded(served.context, in_full=True) if run.qpi == name]


def test_from_signing_in_to_the_audit_log(served, page):
    answer, name = page.locator(".st-key-answer"), "flights_quality"

    page.goto(f"{served.url}/administration")
    expect(page.get_by_text("This page is read-only for you")).to_be_visible()
    page.get_by_role("main").get_by_role("link", name="Sign in").click()
    page.get_by_label("Name", exact=True).fill("ada")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_role("button", name="Sign in", exact=True).click()

    press(page, "New QPI")
    choose(page, "Table", "flights")
    choose(page, "On columns", "dep_time")
    press(page, "Add rule")
    write(page, "Pass: at least", "99")
    page.get_by_text("Generated probe SQL").click()
    expect(page.get_by_test_id("stCode")).to_contain_text(in_order('"dep_time" IS NULL', ">= 99"))
    press(page, "Try it")
    expect(answer).to_contain_text(in_order("Fail", "8,255 of 336,776 rows", "No run was recorded"))
    press(page, "Save")
    expect(answer).to_contain_text(f"Saved {name}")
    assert runs_of(served, name) == []

    press(page, "All QPIs")
    card = page.locator('[class*="st-key-card-"]').filter(has_text=name)
    card.get_by_role("button", name="Run now").click()
    press(page, "Run")
    expect(page.locator(".st-key-panel")).to_contain_text("8,255 of 336,776 rows")
    page.get_by_role("banner").get_by_role("link", name="Monitor").click()
    expect(page.get_by_role("status").filter(has_text=name).first).to_contain_text("1 failing")

    page.get_by_role("banner").get_by_role("link", name="Administration").click()
    card.get_by_role("button", name="Edit").click()
    settled(page).get_by_text("Advanced", exact=True).click()
    sql = page.get_by_role("textbox", name="Probe SQL")
    expect(sql).to_have_value(re.compile('"dep_time" IS NULL'))
    write(page, "Probe SQL", "DELETE FROM flights;")
    press(page, "Save")
    expect(answer).to_contain_text(in_order("Blocking", "DELETE", "Nothing was saved"))
    expect(sql).to_have_value("DELETE FROM flights;")
    assert definition(served.context, ADMIN, name).qpi.rules

    write(page, "Probe SQL", ENDLESS)
    press(page, "Save and run")
    expect(answer).to_contain_text(in_order("Advisory", f"Saved {name}", "Running"))

    page.get_by_role("tab", name="Stuck runs").click()
    press(page, "Rerun")
    eventually(lambda: [run.state for run in runs_of(served, name)] == ["completed", "completed", "running"])
    press(page, "Refresh")
    press(page, "Terminate")
    expect(page.get_by_text("Nothing is stuck")).to_be_visible()
    assert [(run.outcome, run.terminated) for run in runs_of(served, name)] == [("fail", False), *[("error", True)] * 2]

    page.get_by_role("tab", name="Audit log").click()
    log = page.locator(".st-key-audit")
    newest_first = ("terminate", "run", "terminate", "run", "edit", "run", "create", "try", "sign in")
    expect(log).to_contain_text(in_order(*newest_first))
    log.get_by_text("edit", exact=True).first.click()
    expect(log.get_by_test_id("stCode")).to_contain_text(in_order("+ sql", "never", "- rules", "not_null"))


def test_the_five_signals_fail_on_the_blizzard_and_stop_a_pipeline(served, page):
    page.goto(served.link(page="/administration?table=flights"))
    press(page, "Five signals")
    choose(page, "Critical field", "dep_time")
    expect(page.get_by_role("combobox", name="Critical field")).to_have_value("dep_time")
    settled(page).get_by_role("button", name=re.compile(r"Add \d+ rules")).click()
    expect(page.get_by_role("textbox", name="Name")).to_have_value("flights_signals")
    write(page, "As of", "2013-02-09")
    press(page, "Save and run")

    page.get_by_role("link", name="See its history and bad rows").click()
    [run] = runs_of(served, "flights_signals")
    validity = next(rule for rule in run.rules if rule.name == "validity")
    assert (run.outcome, run.batch, validity.failed_rows, validity.total_rows) == ("fail", "2013-02-08", 472, 930)
    page.get_by_text("Bad records", exact=True).click()
    expect(page.locator("canvas td").filter(has_text=re.compile("^2013-02-08$")).first).to_be_attached()
    expect(page.get_by_text(re.compile(r"A sample of 20 rows"))).to_be_visible()

    pipeline = 'set -e; "$0" run flights_signals --at 2013-02-09 --warehouse "$1"; echo published'
    shell = subprocess.run(["sh", "-c", pipeline, QPI, FLIGHTS], cwd=served.folder, capture_output=True, text=True)
    assert (shell.returncode, "published" in shell.stdout, "472 of 930" in shell.stdout) == (1, False, True)


def test_users_markdown_and_html_show_as_they_were_typed(served, page):
    text = "**b** <i>i</i> ![](http://127.0.0.1:1/x.png) :red[r] -> $x$"
    rules = [{"kind": "not_null", "column": text, "name": text}]
    define(served.context, {"name": "marked", "type": text, "description": text, "table": "flights", "rules": rules})
    page.goto(served.link(page="/administration"))
    card = page.locator('[class*="st-key-card-"]').filter(has_text="marked")
    expect(card).to_contain_text(text)
    card.get_by_role("button", name="Edit").click()
    expect(page.locator(".st-key-rule-0")).to_contain_text(text)
    press(page, "Try it")
    expect(page.locator(".st-key-answer").get_by_role("status")).to_contain_text(text)
    assert settled(page).get_by_role("main").locator("img, i, .katex").count() == 0
