"""The tags and snippets that QPIs share."""

from typing import Annotated

from pydantic import Field

from console.model import limits
from console.model.parameters import Name, Names, Parameters, Sql


class Library(Parameters):
    tags: dict[Name, Annotated[Names, Field(min_length=1, max_length=limits.RULES)]] = Field(default_factory=dict)
    """Each tag with the columns (`table.column`) or tables that carry it."""
    snippets: dict[Name, Sql] = Field(default_factory=dict)
    """Named conditions, for an expression rule to `use`."""
