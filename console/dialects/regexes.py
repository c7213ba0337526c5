"""Patterns are written in RE2's syntax for every engine. These are the pieces from which a dialect respells one."""

import re
from collections.abc import Mapping

_PIECE = re.compile(r"\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\(\?P?<\w+>|\(\?[a-zA-Z-]+[:)]|.", re.DOTALL)

_MONTH_DAY = "((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
_LEAP_YEAR = "([0-9]{2}(0[48]|[2468][048]|[13579][26])|(0[48]|[2468][048]|[13579][26])00)"
_YEAR = "([1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
ISO_DATE = f"({_YEAR}-{_MONTH_DAY}|{_LEAP_YEAR}-02-29)"
ISO_CLOCK = "[T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?"
ISO_OFFSET = " ?(Z|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)"


def pieces(regex: str) -> list[str]:
    """Escapes, character classes, flags and single characters. A named group opens as a plain one."""
    return ["(" if piece.endswith(">") and piece.startswith("(?") else piece for piece in _PIECE.findall(regex)]


def respelled(regex: str, spellings: Mapping[str, str]) -> str:
    return "".join(spellings.get(piece, piece) for piece in pieces(regex))
