"""Every watched table with its score and QPIs. The chosen one lives in the link."""

from collections.abc import Sequence

import streamlit as st

from console.model.wording import listed
from console.ui import formats
from console.ui.monitor.standings import standings_table
from console.ui.tables import Columns, show_table
from console.views.datasets import Dataset

_CLICK = "dataset_click"


def show(datasets: Sequence[Dataset]) -> Dataset | None:
    """Returns the one to show in full: the chosen one, or else the worst."""
    if not datasets:
        st.info("No QPI names a table yet. An admin can watch a table here, or build a check in Administration.")
        return None
    several = len({each.warehouse for each in datasets}) > 1
    labelled = {f"{each.table} ({each.warehouse})" if several else each.table: each for each in datasets}
    if (click := st.session_state.get(_CLICK)) and (clicked := labelled.get(click["label"])):
        st.query_params.update(table=clicked.table, warehouse=clicked.warehouse)
    st.caption("The tables that QPIs watch, trouble first. Select one to see its QPIs and its profile below.")
    columns: Columns = {
        "Table": list(labelled),
        "Outcome": [each.outcome.label + (" · stale" if _is_stale(each) else "") for each in datasets],
        "Score": [each.score for each in datasets],
        "QPIs": [listed([standing.qpi.name for standing in each.standings], 4) for each in datasets],
        "Owners": [listed(sorted({s.qpi.owner for s in each.standings if s.qpi.owner}), 3) for each in datasets],
        "Profile": ["daily" if each.profiled_by else "" for each in datasets],
    }
    score = st.column_config.ProgressColumn(
        min_value=0, max_value=100, format="%.0f%%", color=formats.ACCENT, help="The reliability score of its QPIs."
    )
    table = st.column_config.ButtonColumn(key=_CLICK, type="tertiary", alignment="left")
    show_table(columns, config={"Table": table, "Score": score}, key="datasets", alt="Watched tables", most_rows=9)
    return _chosen(datasets)


def show_qpis(dataset: Dataset) -> None:
    standings = sorted(dataset.standings, key=lambda each: (each.qpi.retired, each.outcome.rank))
    standings_table(standings, key="dataset_qpis")


def _chosen(datasets: Sequence[Dataset]) -> Dataset:
    table, warehouse = st.query_params.get("table"), st.query_params.get("warehouse")
    named = [each for each in datasets if each.table.casefold() == (table or "").casefold()]
    if table and not named:
        st.warning("No QPI watches the table that the link names. Select another above.")
    return next((each for each in named if warehouse in (None, each.warehouse)), datasets[0])


def _is_stale(dataset: Dataset) -> bool:
    return any(each.staleness and not each.qpi.retired for each in dataset.standings)
