"""PostgreSQL."""

import re

from console.dialects.dialect import Dialect
from console.dialects.regexes import pieces, respelled
from console.model.columns import Column, Family
from console.model.errors import CheckError

_SPELLINGS = {".": r"[^\n]", r"\b": r"\y", r"\B": r"\Y", r"\z": r"\Z"}


class _Postgres(Dialect):
    def regex(self, regex: str) -> str:
        flags = "(?i)" if regex.startswith("(?i)") else ""
        regex = regex.removeprefix(flags)
        for piece in pieces(regex):
            if piece.startswith("(?") or re.search(r"(?<!\\)\\[pPQC]", piece):
                raise CheckError(f"PostgreSQL's patterns have no {piece}. Spell it out with character classes.")
        # There \x takes every hex digit that follows it.
        regex = re.sub(r"\\x\{(\w+)\}|\\x(\w\w)|\\\\", _code_point, regex)
        return f"{flags}^(?:{respelled(regex, _SPELLINGS)})$"

    def can_hold_nan(self, column: Column) -> bool:
        return column.family in (Family.FLOAT, Family.DECIMAL)


def _code_point(escape: re.Match[str]) -> str:
    if not (digits := escape[1] or escape[2]):
        return escape[0]
    return rf"\u{digits:0>4}" if len(digits) <= 4 else rf"\U{digits:0>8}"


POSTGRES = _Postgres(
    name="postgres",
    title="PostgreSQL",
    full_match='{0} COLLATE "C" ~ {1}',
    is_nan="{0} = 'NaN'",
    percentile="PERCENTILE_CONT({1}) WITHIN GROUP (ORDER BY {0})",
    in_zone="TIMEZONE({1}, {0})",
    text_time="CAST({0} AS TIMESTAMP)",
    text_instant="CAST({0} AS TIMESTAMPTZ)",
    epoch="EXTRACT(EPOCH FROM {0})",
    as_text="CAST({0} AS TEXT)",
    exact='{0} COLLATE "C"',
    as_double="CAST({0} AS DOUBLE PRECISION)",
    # By way of text, since a cast from a float keeps only 15 digits.
    has_more_decimals="SCALE(TRIM_SCALE(CAST(CAST({0} AS TEXT) AS NUMERIC))) > {1}",
    instant_literal="TIMESTAMPTZ {0}",
    parallel_distinct=False,
)
