"""An admin's ways to put more checks on a table."""

import streamlit as st

from console.actions import previews
from console.actions.suggestions import watch_table
from console.context import Context
from console.model.people import Actor
from console.permissions import Permission, may
from console.ui.feedback import reported
from console.ui.links import open_qpi, page_link
from console.ui.text import literal
from console.views.datasets import Dataset

_WATCHING = "Sets up learned monitors for freshness, volume, NULLs, drift, uniqueness and schema, and a daily profile."


def heading(context: Context, actor: Actor, dataset: Dataset) -> None:
    is_admin = may(context, actor, Permission.EDIT)
    st.space("xsmall")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(literal(dataset.table), anchor=False)
        if is_admin:
            page_link("administration", "Add a check", "add", table=dataset.table, warehouse=dataset.warehouse)
        wanted = is_admin and not dataset.profiled_by and _watch_button("watch_chosen")
    if wanted:
        _watch(context, actor, dataset.warehouse, dataset.table)


def another_table(context: Context, actor: Actor) -> None:
    if not may(context, actor, Permission.EDIT):
        return
    popover = st.popover("Watch a table", icon=":material/visibility:", key="watch_another", on_change="rerun")
    if not popover.open:
        return
    with popover, reported():
        names = list(context.settings.warehouses)
        if not names:
            st.info("No warehouse is configured. Start the console with `--warehouse`, or name one in qpi.toml.")
            return
        st.caption(_WATCHING)
        warehouse = st.selectbox("Warehouse", names) if len(names) > 1 else names[0]
        tables = [table.name for table in previews.tables(context, actor, warehouse)]
        table = st.selectbox("Table", tables, None, placeholder="Choose a table")
        if _watch_button("watch_other", disabled=not table) and table:
            _watch(context, actor, warehouse, table)


def _watch_button(key: str, *, disabled: bool = False) -> bool:
    return st.button("Watch this table", key=key, type="primary", help=_WATCHING, disabled=disabled)


def _watch(context: Context, actor: Actor, warehouse: str, table: str) -> None:
    with reported():
        with st.spinner("Looking at the table"):
            saved = watch_table(context, actor, warehouse, table)
        open_qpi(saved.name)
