"""What every action, view and worker is given."""

from dataclasses import dataclass

from console.model.clock import Clock, system_clock
from console.settings import Settings
from console.store.store import Store
from console.warehouses.catalog import Warehouses


@dataclass(frozen=True)
class Context:
    store: Store
    settings: Settings
    warehouses: Warehouses
    clock: Clock = system_clock


def open_context(settings: Settings, clock: Clock = system_clock) -> Context:
    """One for each process; threads share it."""
    return Context(Store(settings.store), settings, Warehouses(settings), clock)
