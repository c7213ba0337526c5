"""The Gantt chart of runs."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import streamlit as st

from console.model.outcomes import LIVE, Outcome, State
from console.model.results import Result
from console.ui import formats
from console.ui.charts import Trace, marker
from console.ui.monitor.lanes import hover, lanes_for, show_lanes

_KINDS: dict[Outcome | State, str] = {
    **{outcome: formats.COLOURS[outcome] for outcome in reversed(Outcome)},
    State.SKIPPED: formats.COLOURS[Outcome.NOT_RUN],
    State.QUEUED: "#A463D2",
    State.RUNNING: formats.ACCENT,
}
_WINDOWS = {"Hour": timedelta(hours=1), "Day": timedelta(1), "Week": timedelta(7), "All": timedelta.max}


def show(newest_first: Sequence[Result], now: datetime, zone: ZoneInfo) -> None:
    """The window ends with the newest run, so that it is never empty."""
    window = st.segmented_control(
        "Span", _WINDOWS, default="Day", required=True, key="span", bind="query-params", label_visibility="collapsed"
    )
    end = max(span(result, now)[1] for result in newest_first)
    recent = [result for result in newest_first if end - span(result, now)[1] <= _WINDOWS[window]]
    newest = {result.qpi: result for result in reversed(recent)}
    names = sorted(newest, key=lambda name: (_urgency(newest[name]), name.casefold()))
    lanes = lanes_for(names)
    runs = [result for result in recent if result.qpi in lanes]
    traces = [
        trace
        for kind in _KINDS
        if (of_kind := [result for result in runs if (result.outcome or result.state) is kind])
        for trace in _bars(kind, of_kind, lanes, now, zone)
    ]
    length = min(end - min(span(result, now)[0] for result in runs), _WINDOWS[window])
    margin = max(length / 50, timedelta(milliseconds=50))
    axis = {
        "type": "date",
        "title": {"text": f"Time ({zone.key}). Drag to zoom in."},
        "range": [formats.wall_clock(end - length - margin, zone), formats.wall_clock(end + margin, zone)],
        "showgrid": True,
    }
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "reversed"}
    alt = "Each run as a bar from its start to its end"
    show_lanes(traces, names, key="timeline", alt=alt, xaxis=axis, barmode="overlay", legend=legend)


def span(result: Result, now: datetime) -> tuple[datetime, datetime]:
    """A run in flight lasts up to now."""
    start = result.started_at or result.run_time or now
    return start, max(start, now if result.state in LIVE else result.finished_at or start)


def _urgency(result: Result) -> int:
    return -1 if result.state in LIVE else (result.outcome or Outcome.NOT_RUN).rank


def _bars(
    kind: Outcome | State, runs: list[Result], lanes: dict[str, int], now: datetime, zone: ZoneInfo
) -> list[Trace]:
    spans = [span(result, now) for result in runs]
    starts = [formats.wall_clock(start, zone) for start, _ in spans]
    is_marked = isinstance(kind, Outcome) and kind is not Outcome.PASS
    common = {"y": [lanes[result.qpi] for result in runs], "name": kind.word, "legendgroup": kind.word}
    bars = {
        "type": "bar",
        "orientation": "h",
        "base": starts,
        "x": [max((end - start) / timedelta(milliseconds=1), 1) for start, end in spans],
        "width": 0.6,
        # The outline keeps the shortest run visible at any zoom, and its length true.
        "marker": {"color": _KINDS[kind], "line": {"color": _KINDS[kind], "width": 4}},
        "hoverinfo": "skip",
        "showlegend": not is_marked,
    }
    lengths = [formats.duration(end - start) for start, end in spans]
    heads = {
        "x": starts,
        "mode": "markers",
        "marker": marker(kind) if isinstance(kind, Outcome) and is_marked else {"opacity": 0, "color": _KINDS[kind]},
        "text": [hover(result, zone, length) for result, length in zip(runs, lengths, strict=True)],
        "hoverinfo": "text",
        "showlegend": is_marked,
    }
    return [common | bars, common | heads]
