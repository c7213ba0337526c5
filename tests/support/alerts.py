"""Bringing results about, and seeing who is told of them."""

from sqlalchemy import select

from console.actions.external import post_results
from console.alerts.incidents import open_stale
from console.settings import ChannelSettings
from console.store.tables import alerts
from console.views.incidents import incident_list
from tests.support.client import with_settings
from tests.support.stores import ADMIN


def external(name="q", owner="ops", consumers=(), **options):
    """A QPI whose results the test posts. The options are its `alerts`."""
    return {"name": name, "external": True, "owner": owner, "consumers": list(consumers), "alerts": options}


def post(context, *outcomes, name="q", **more):
    """One result for each outcome, ten minutes apart."""
    for outcome in outcomes:
        context.clock.advance(minutes=10)
        post_results(context, ADMIN, {"qpi": name, "outcome": outcome, **more})


def wait(context, **amount):
    """Let time pass, with a worker's upkeep at the end."""
    context.clock.advance(**amount)
    with context.store.write() as connection:
        open_stale(connection, context.clock())


def raised(context):
    with context.store.read() as connection:
        return connection.execute(select(alerts).order_by(alerts.c.id)).all()


def events(context):
    return [alert.event for alert in raised(context)]


def told(context):
    return [(alert.event, alert.channel) for alert in raised(context)]


def incident(context):
    """The newest."""
    return incident_list(context, ADMIN)[0]


def with_channel(context, **channel):
    """The channel of the owner that `external` gives."""
    return with_settings(context, channels={"ops": ChannelSettings(**channel)}, public_url="https://qpi.example.com")
