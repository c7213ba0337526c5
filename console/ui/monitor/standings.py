"""Every QPI with its last result, trouble first."""

from collections.abc import Sequence

import streamlit as st

from console.ui import formats
from console.ui.links import follow_click, qpi_column
from console.ui.monitor.sidebar import Lens
from console.ui.tables import Columns, show_table, time_column
from console.views.monitor import Board, Standing

_WIDTHS = {"Type": 80, "Description": 150, "Message": 340, "Value": 62, "Error": 400}


def show(board: Board, lens: Lens) -> None:
    st.header("Last result per QPI", anchor="last-results")
    wanted = lens.filter.outcomes
    if standings := [each for each in board.trouble_first if not wanted or each.outcome in wanted]:
        standings_table(standings, key="standings")
    else:
        st.info("No QPI has that outcome. Clear the Outcome filter in the sidebar to see them all.")


def standings_table(standings: Sequence[Standing], *, key: str) -> None:
    follow_click(f"{key}_click")
    zone = formats.display_zone()
    columns: Columns = {
        "Outcome": [" · ".join([each.outcome.label, *marks(each)]) for each in standings],
        "QPI": [each.qpi.name for each in standings],
        "Type": [each.qpi.type for each in standings],
        "Description": [each.qpi.description for each in standings],
        "Message": [each.result.message or each.result.error for each in standings],
        "Value": [each.result.value for each in standings],
        "Last run": [formats.wall_clock(each.result.run_time, zone) for each in standings],
        "Error": [each.result.error for each in standings],
    }
    if not any(columns["Error"]):
        del columns["Error"]
    config = {name: st.column_config.TextColumn(width=width) for name, width in _WIDTHS.items()}
    config["Last run"] = time_column()
    config["QPI"] = qpi_column(f"{key}_click")
    show_table(columns, config=config, key=key, alt="Each QPI's last result", most_rows=20)


def marks(standing: Standing) -> list[str]:
    """What a reader must know beside the outcome."""
    qpi = standing.qpi
    found = {
        "stale": standing.staleness and not qpi.retired,
        "retired": qpi.retired,
        str(qpi.in_flight): qpi.in_flight,
    }
    return [word for word, holds in found.items() if holds]
