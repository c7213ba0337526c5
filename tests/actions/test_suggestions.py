import pytest

from console.actions import definitions, suggestions
from console.definitions.reading import parse_qpi
from console.model.errors import Conflict, Forbidden
from tests.support.runs import states
from tests.support.shop import make_shop
from tests.support.stores import ADMIN, PIPELINE, VIEWER


@pytest.fixture
def shop(sqlite_context):
    make_shop(sqlite_context.settings.warehouses["default"].url)
    return sqlite_context


@pytest.mark.parametrize("action", [suggestions.suggest_rules, suggestions.guess_choices, suggestions.watch_table])
def test_only_an_admin_may_look_into_a_table(shop, action):
    for actor in (VIEWER, PIPELINE):
        with pytest.raises(Forbidden):
            action(shop, actor, "default", "orders")


def test_suggested_rules_can_be_saved_as_they_are(shop):
    found = suggestions.suggest_rules(shop, ADMIN, "default", "ORDERS")
    assert list(found.reasons) == list(found.qpi.rule_names)
    assert definitions.save(shop, ADMIN, found.qpi, definitions.NEW).name == "orders_quality"


def test_watching_a_table_queues_its_first_run_and_happens_once(shop):
    assert suggestions.watch_table(shop, ADMIN, "default", "orders").name == "orders_monitors"
    assert states(shop) == ["queued"]
    with pytest.raises(Conflict, match="orders_monitors watches orders already"):
        suggestions.watch_table(shop, ADMIN, "default", "Orders")


def test_watching_a_table_leaves_another_qpi_of_that_name_alone(shop):
    other = parse_qpi({"name": "orders_monitors", "table": "customers", "rules": [{"kind": "row_count"}]})
    definitions.save(shop, ADMIN, other, definitions.NEW)
    assert suggestions.watch_table(shop, ADMIN, "default", "orders").name == "orders_monitors_2"
