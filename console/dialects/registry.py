"""The dialect of each engine that runs rules. Any other engine runs probes only."""

from dataclasses import replace

from console.dialects.dialect import Dialect
from console.dialects.duckdb import DUCKDB
from console.dialects.mysql import MYSQL
from console.dialects.postgres import POSTGRES
from console.dialects.spark import SPARK
from console.dialects.sqlite import SQLITE
from console.dialects.trino import TRINO

DIALECTS = {dialect.name: dialect for dialect in (DUCKDB, POSTGRES, SQLITE, MYSQL, SPARK, TRINO)}


def dialect_named(name: str) -> Dialect:
    """For an engine without rules, enough to spell a probe's placeholders."""
    return DIALECTS.get(name) or replace(DUCKDB, name=name, instant_literal=Dialect.instant_literal)
