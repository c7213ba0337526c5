"""Alerts in an outcome's own colour. Streamlit's have no orange, and would show a Fail as a Warning."""

from collections.abc import Iterable
from html import escape
from urllib.parse import quote

import streamlit as st

from console.model.outcomes import Outcome
from console.ui.formats import COLOURS


def callout(
    outcome: Outcome,
    head: str,
    said: str = "",
    *,
    remark: str = "",
    error: str = "",
    qpis: Iterable[str] = (),
    more: int = 0,
) -> str:
    """HTML for `show_callouts`, from plain text. Only trouble is tinted, so that it stands out."""
    colour = COLOURS[outcome]
    frame = f"border-left: 4px solid {colour}; border-radius: 0.5rem; padding: 0.55rem 0.9rem; overflow-wrap: anywhere"
    fill = f"{colour}24" if outcome.is_trouble else f"{COLOURS[Outcome.NOT_RUN]}14"
    links = [*map(_link, qpis), *([f"and {more:,} more"] if more else [])]
    lines = (
        f"<strong>{escape(head)}</strong>{escape(remark)}",
        escape(said),
        error and f'<samp style="font-size: 0.85em">{escape(error)}</samp>',
        ", ".join(links),
    )
    body = "".join(f'<div style="white-space: pre-wrap">{line}</div>' for line in lines if line)
    return f'<div role="status" style="{frame}; background: {fill}">{body}</div>'


def show_callouts(*callouts: str) -> None:
    """Side by side, where there is room."""
    grid = "display: grid; gap: 0.5rem; grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr))"
    st.html(f'<div style="{grid}">{"".join(callouts)}</div>')


def _link(name: str) -> str:
    style = "color: inherit; text-decoration: underline 1px #8C96AA; text-underline-offset: 0.3em"
    return f'<a href="qpi?name={quote(name)}" style="{style}">{escape(name)}</a>'
