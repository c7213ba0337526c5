"""Finding a text file's types takes passes over all of it, so that is done once for each version of the file."""

import threading
from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")

_MOST_FILES = 500


class Remembered(Generic[T]):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._known: dict[Hashable, T] = {}

    def get(self, key: Hashable) -> T | None:
        return self._known.get(key)

    def keep(self, key: Hashable, value: T) -> T:
        with self._lock:
            self._known[key] = value
            if len(self._known) > _MOST_FILES:
                del self._known[next(iter(self._known))]
        return value
