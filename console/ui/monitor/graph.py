"""Flows, and the QPIs that wait on them or on each other."""

from collections.abc import Container
from typing import Any

import streamlit as st
from streamlit_agraph import Config, Edge, Node, agraph

from console.model.outcomes import Outcome
from console.ui import formats
from console.ui.links import open_qpi
from console.ui.text import shortened
from console.views.definitions import Listing
from console.views.flows import Flow, Graph

_MOST_EDGES = 40
_ROW_PIXELS = 58
_LINE = "#8C96AA"
# Each box has a fill of its own, so its text is legible on either theme.
_FILLS = {
    Outcome.FAIL: "#FFE3CC",
    Outcome.ERROR: "#FBD9DC",
    Outcome.WARNING: "#FCF1C2",
    Outcome.PASS: "#D9F2E3",
    Outcome.INFO: "#DAEAFB",
    Outcome.NOT_RUN: "#E9ECF2",
}


def show_graph(graph: Graph, stale: Container[str]) -> None:
    links: list[tuple[Flow | Listing, Listing]] = [(flow, qpi) for flow in graph.flows for qpi in flow.dependents]
    links += graph.after
    if not links:
        st.caption("No QPI waits on a flow or on another QPI. Give one a dependency in Administration to see it here.")
        return
    shown = sorted(links, key=lambda link: link[1].last_outcome.rank)[:_MOST_EDGES]
    nodes = {_id(end): _node(end, stale) for link in shown for end in link}
    edges = [Edge(_id(start), _id(end), _LINE, dashes=isinstance(start, Listing)) for start, end in shown]
    leaves = len(nodes.keys() - {_id(start) for start, _ in shown})
    config = Config(
        height=max(160, _ROW_PIXELS * leaves + 40),
        physics=False,
        hierarchical=True,
        direction="LR",
        sortMethod="directed",
        levelSeparation=320,
        nodeSpacing=_ROW_PIXELS,
        treeSpacing=_ROW_PIXELS,
        interaction={"zoomView": False},  # or the wheel would stop scrolling the page
    )
    config.width = "100%"
    cut = f" These are {len(shown)} of {len(links):,} arrows, trouble first; filter to see the others."
    st.caption(
        "A flow (dark) starts its QPIs when it completes. A dashed arrow starts a QPI when the one before it passes."
        + (cut if len(links) > len(shown) else "")
    )
    selected = agraph(list(nodes.values()), edges, config)
    if selected in nodes and selected.startswith("qpi:"):
        open_qpi(selected.removeprefix("qpi:"))


def _id(end: Flow | Listing) -> str:
    return f"{'flow' if isinstance(end, Flow) else 'qpi'}:{end.name}"


def _node(end: Flow | Listing, stale: Container[str]) -> Any:
    if isinstance(end, Flow):
        # Not an age: the graph is drawn anew whenever a label changes.
        note = f"completed {formats.when(end.completed_at)}" if end.completed_at else "never reported"
        fill, border, ink = "#39435C", "#59658A", "#FFFFFF"
    else:
        note = end.last_outcome.word + (", retired" if end.retired else ", stale" if end.name in stale else "")
        fill, border, ink = _FILLS[end.last_outcome], formats.COLOURS[end.last_outcome], "#1B2233"
    colours = {"background": fill, "border": border}
    node = Node(
        _id(end),
        label=f"{shortened(' '.join(end.name.split()), 40)}\n{note}",
        shape="box",
        color={**colours, "highlight": colours},
        font={"color": ink, "size": 13, "face": "Source Sans, Helvetica, Arial, sans-serif"},
        margin=8,
        borderWidth=1.5,
    )
    # The component reads a title as HTML, and opens it as a URL on a double click.
    node.title, node.div = "", {"innerHTML": ""}
    return node
