"""Each QPI's results in time order, with those that flap named apart from those that steadily fail."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from zoneinfo import ZoneInfo

import streamlit as st

from console.model.outcomes import Outcome
from console.model.results import Result
from console.model.wording import listed
from console.ui.charts import marker
from console.ui.links import qpi_link
from console.ui.monitor.lanes import hover, lanes_for, show_lanes
from console.views.patterns import patterns

_FIRST_VIEW = 60


def show(newest_first: Sequence[Result], zone: ZoneInfo) -> None:
    histories: dict[str, list[Result]] = defaultdict(list)
    for result in newest_first:
        if result.outcome:
            histories[result.qpi].append(result)
    if not histories:
        st.info("None of these runs has an outcome yet. They will show here as they finish.")
        return
    found = patterns(newest_first)
    with st.container(gap="xxsmall"):
        st.markdown(f"**Steadily failing:** {_named(found.failing, 'in a row')}")
        st.markdown(f"**Flapping:** {_named(found.flapping, 'flips')}")

    def trouble_first(name: str) -> tuple[bool, bool, int, str]:
        last = histories[name][0].outcome or Outcome.NOT_RUN
        return name not in found.failing, name not in found.flapping, last.rank, name.casefold()

    names = sorted(histories, key=trouble_first)
    places = [(lane, *run) for name, lane in lanes_for(names).items() for run in enumerate(histories[name])]
    traces = [
        {
            "x": [ago for _, ago, _ in chosen],
            "y": [lane for lane, _, _ in chosen],
            "text": [hover(result, zone) for _, _, result in chosen],
            "hoverinfo": "text",
            "mode": "markers",
            "name": outcome.word,
            "marker": marker(outcome) | {"size": 8 if outcome is Outcome.PASS else 11},
        }
        for outcome in Outcome
        if (chosen := [place for place in places if place[2].outcome is outcome])
    ]
    depth = min(max(ago for _, ago, _ in places), _FIRST_VIEW)
    axis = {"title": {"text": "Runs ago (newest on the right)"}, "range": [depth + 0.7, -0.7], "zeroline": False}
    axis |= {"dtick": 1} if depth < 10 else {}
    show_lanes(traces, names, key="outcome_history", alt="Each QPI's outcomes in time order", xaxis=axis)


def _named(amounts: Mapping[str, int], unit: str) -> str:
    ordered = sorted(amounts, key=amounts.__getitem__, reverse=True)
    return listed([f"{qpi_link(name)} ({amounts[name]:,} {unit})" for name in ordered], most=8) or "none"
