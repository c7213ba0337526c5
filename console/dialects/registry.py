"""The dialect of each engine that runs rules. Any other engine runs probes only."""

from dataclasses import replace

from console.dialects.dialect import Dialect
from console.dialects.duckdb import DUCKDB
from console.dialects.postgres import POSTGRES
from console.dialects.sqlite import SQLITE

DIALECTS = {dialect.name: dialect for dialect in (DUCKDB, POSTGRES, SQLITE)}


def dialect_named(name: str) -> Dialect:
    """For an engine without rules, enough to spell a probe's placeholders."""
    return DIALECTS.get(name) or replace(DUCKDB, name=name, instant_literal=Dialect.instant_literal)
