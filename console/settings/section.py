"""What the tables of `qpi.toml` have in common."""

from dataclasses import dataclass, field
from typing import Any, ClassVar


class Section:
    """One table of the file. Pydantic checks it, but is imported only when there is a file."""

    __pydantic_config__: ClassVar[Any] = {"extra": "forbid"}

    def _at_least(self, least: int, *keys: str) -> None:
        for key in keys:
            if (value := getattr(self, key)) is not None and value < least:
                raise ValueError(f"{key} must be at least {least}")


@dataclass(frozen=True)
class OptionalSection(Section):
    """A table that can be unusable without stopping the commands that do not need it."""

    problem: str | None = field(default=None, kw_only=True)
    """Why it cannot be used: it names an environment variable that is not set. Whoever uses it reports this."""
