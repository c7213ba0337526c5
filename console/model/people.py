"""Who is acting, and in what role."""

from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    ANONYMOUS = "anonymous"
    VIEWER = "viewer"
    PIPELINE = "pipeline"
    ADMIN = "admin"


@dataclass(frozen=True)
class Actor:
    name: str
    role: Role


ANONYMOUS = Actor("anonymous", Role.ANONYMOUS)
