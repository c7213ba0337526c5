"""The QPI Monitor: can today's data be trusted?"""

from dataclasses import replace

import streamlit as st

from console.ui import session
from console.ui.feedback import reported
from console.ui.monitor import dependencies, execution, incomplete, past, sidebar, standings, summary
from console.views.monitor import board
from console.views.runs import incomplete_runs

REFRESH_SECONDS = 15


def monitor(lens: sidebar.Lens) -> None:
    context, actor = session.context(), session.actor()
    with reported():
        found = board(context, actor, replace(lens.filter, outcomes=()))
        if not found.defined:
            summary.nothing_to_show(lens)
            return
        unfinished = incomplete_runs(context, actor, lens.filter)
        earlier = past.before_today(context, actor, lens, found, unfinished)
        summary.show(context, found, earlier, lens)
        standings.show(found, lens)
        execution.show(context, actor, earlier, lens)
        incomplete.show(context, actor, unfinished, lens)
        dependencies.show(context, actor, found, lens)


with reported():
    chosen = sidebar.show(session.context(), session.actor())
    st.fragment(monitor, run_every=REFRESH_SECONDS if chosen.refreshes else None)(chosen)
