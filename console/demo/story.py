"""What the shop's people and pipelines did, and when. The results are left to the checks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from importlib.resources import files

from console.actions import incidents
from console.actions.applying import apply
from console.actions.definitions import retire
from console.actions.flows import complete_flow
from console.actions.memory import accept_rows
from console.context import Context
from console.definitions.reading import Definitions, read_text
from console.demo.shop import DAYS, Shop
from console.model.people import Actor, Role
from console.views.incidents import open_incident

ADMIN = Actor("demo", Role.ADMIN)
_PIPELINE = Actor("orchestrator", Role.PIPELINE)

_ADDED_DAYS_AGO = {
    "orders_monitors": 24,
    "web_sessions_monitors": 14,
    "customer_emails": 14,
    "orders_by_region": 12,
    "revenue_matches_ledger": 12,
    "basket_value": 7,
    "product_catalogue": 30,
    "customer_ids_exist": 30,
    "orders_from_the_future": 1,
}
"""The others are there from the first load."""
_FLOW_MINUTES = {"sync_crm": 2, "load_orders": 9, "load_payments": 21}


@dataclass(frozen=True)
class Event:
    time: datetime
    happen: Callable[[], object]


def events(context: Context, shop: Shop, last_load: datetime) -> list[Event]:
    """In time order."""

    def at(days_ago: int, minutes: int, happen: Callable[..., object], *arguments: object) -> Event:
        return Event(last_load - timedelta(days_ago) + timedelta(minutes=minutes), partial(happen, *arguments))

    found = [at(ago, 0, shop.load, ago) for ago in range(DAYS)]
    found += [at(ago, 1, apply, context, ADMIN, added) for ago, added in _additions().items()]
    found += [
        at(ago, minutes, complete_flow, context, _PIPELINE, flow)
        for ago in range(DAYS)
        for flow, minutes in _FLOW_MINUTES.items()
    ]
    reason = "Imported from the old system, and these customers cannot be reached to ask."
    found += [
        at(29, 300, retire, context, ADMIN, "legacy_sku_format"),
        at(12, 340, accept_rows, context, ADMIN, "customer_emails", reason),
        at(
            2, 260, _take_on, context, "orders_signals", "The new guest checkout sends no customer. A fix is in review."
        ),
    ]
    return sorted(found, key=lambda event: event.time)


def _additions() -> dict[int, Definitions]:
    every = read_text(files(__package__).joinpath("qpis.yaml").read_text(encoding="utf-8"), "the demo")
    ages = {qpi.name: _ADDED_DAYS_AGO.get(qpi.name, DAYS - 1) for qpi in every.qpis}
    return {
        ago: replace(every, qpis=tuple(qpi for qpi in every.qpis if ages[qpi.name] == ago))
        for ago in set(ages.values())
    }


def _take_on(context: Context, name: str, comment: str) -> None:
    if incident := open_incident(context, ADMIN, name):
        incidents.acknowledge(context, ADMIN, incident.id)
        incidents.comment(context, ADMIN, incident.id, comment)
