"""The ways from one page to another."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

import streamlit as st

from console.ui.bundle import PAGES
from console.ui.text import literal


def page_file(page: str) -> Path:
    return PAGES / f"{page}.py"


def page_link(page: str, label: str, icon: str | None = None, **query: str) -> None:
    st.page_link(page_file(page), label=label, icon=icon and f":material/{icon}:", query_params=query)


def qpi_link(name: str) -> str:
    """Markdown."""
    return f"[{literal(name)}](qpi?name={quote(name)})"


def open_qpi(name: str, **query: str) -> None:
    st.switch_page(page_file("qpi"), query_params={"name": name, **query})


def qpi_column(key: str, width: int | None = None) -> Any:
    """A table's column of QPI names. Call `follow_click` with the same key before the table is drawn."""
    return st.column_config.ButtonColumn(
        key=key, type="tertiary", alignment="left", width=width, help="Select a name to open that QPI's page."
    )


def follow_click(key: str) -> None:
    # By the label and not the row's number: a refresh may have moved the rows since they were drawn.
    if click := st.session_state.get(key):
        open_qpi(click["label"])
