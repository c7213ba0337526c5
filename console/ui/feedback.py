"""The one place where errors, findings and confirmations become messages on a page."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NoReturn

import streamlit as st

from console.model.errors import Forbidden, Invalid, NotSignedIn, QpiError
from console.model.findings import Finding
from console.ui.text import literal, literal_lines

_MOST_FINDINGS = 30
_CONFIRMATION = "confirmation"


@dataclass
class Attempt:
    ok: bool = False


@contextmanager
def reported() -> Iterator[Attempt]:
    """A QpiError ends the block and is shown in its place. Afterwards, `.ok` says whether the block got through."""
    attempt = Attempt()
    try:
        yield attempt
    except QpiError as error:
        show_error(error)
    else:
        attempt.ok = True


def show_error(error: QpiError) -> None:
    if isinstance(error, Invalid):
        show_findings(error.findings)
    elif isinstance(error, NotSignedIn | Forbidden):
        st.warning(literal_lines(error), icon=":material/lock:")
    else:
        st.error(literal_lines(error), icon=":material/error:")


def show_findings(findings: Iterable[Finding]) -> None:
    """Blocking ones and advisory ones, apart."""
    found = list(findings)
    if blocking := [finding for finding in found if finding.blocks]:
        st.error(_bullets(blocking), title="Blocking: mend these first", icon=":material/block:")
    if advisory := [finding for finding in found if not finding.blocks]:
        st.warning(_bullets(advisory), title="Advisory: these stop nothing", icon=":material/lightbulb:")


def done(message: str) -> NoReturn:
    """Draw the whole page afresh, and confirm an action there in plain text. A toast sent now could be lost."""
    st.session_state[_CONFIRMATION] = message
    st.rerun()


def show_confirmation() -> None:
    if message := st.session_state.pop(_CONFIRMATION, None):
        st.toast(literal(message), icon=":material/check_circle:")


def _bullets(findings: list[Finding]) -> str:
    lines = [f"- {literal(finding)}" for finding in findings[:_MOST_FINDINGS]]
    more = len(findings) - len(lines)
    return "\n".join([*lines, *([f"- and {more:,} more"] if more else [])])
