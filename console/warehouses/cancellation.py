"""Ending a run from another thread."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Cancellation:
    """Once cancelled, always cancelled. Safe to use from any thread."""

    def __init__(self) -> None:
        self._event = threading.Event()
        self._listeners: list[Callable[[], object]] = []

    @property
    def cancelled(self) -> bool:
        return self._event.is_set()

    def cancel(self) -> None:
        """Returns at once; the session's own watchdog ends the query."""
        self._event.set()
        for listener in self._listeners.copy():
            listener()

    def wait(self, seconds: float) -> bool:
        """Sleep that long, or until cancelled. Whether it is cancelled."""
        return self._event.wait(min(seconds, threading.TIMEOUT_MAX))

    @contextmanager
    def calling(self, listener: Callable[[], object]) -> Iterator[None]:
        """Call the listener, which must not block, if it is cancelled before or within the block."""
        self._listeners.append(listener)
        try:
            if self.cancelled:
                listener()
            yield
        finally:
            self._listeners.remove(listener)
