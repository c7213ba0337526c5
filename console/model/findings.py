"""What a pre-check says about a definition."""

from dataclasses import dataclass
from enum import StrEnum


class Level(StrEnum):
    BLOCKING = "blocking"
    ADVISORY = "advisory"


@dataclass(frozen=True)
class Finding:
    level: Level
    message: str
    qpi: str | None = None
    file: str | None = None
    line: int | None = None

    @property
    def blocks(self) -> bool:
        return self.level is Level.BLOCKING

    def __str__(self) -> str:
        place = (self.file, self.line and f"line {self.line}", self.qpi and f"QPI {self.qpi}")
        where = ", ".join(part for part in place if part)
        return f"{where}: {self.message}" if where else self.message


def blocking(message: str) -> Finding:
    return Finding(Level.BLOCKING, message)


def advisory(message: str) -> Finding:
    return Finding(Level.ADVISORY, message)
