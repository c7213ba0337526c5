"""The Gantt chart of runs."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from console.model.outcomes import LIVE, Outcome, State
from console.model.results import Result
from console.ui import formats
from console.ui.charts import Trace, marker
from console.ui.monitor.lanes import hover, lanes_for, show_lanes

_FIRST_VIEW = timedelta(hours=24)
_KINDS: dict[Outcome | State, str] = {
    **{outcome: formats.COLOURS[outcome] for outcome in reversed(Outcome)},
    State.SKIPPED: formats.COLOURS[Outcome.NOT_RUN],
    State.QUEUED: "#A463D2",
    State.RUNNING: formats.ACCENT,
}
_ZOOMS = [
    {"label": "1 hour", "count": 1, "step": "hour"},
    {"label": "24 hours", "count": 24, "step": "hour"},
    {"label": "7 days", "count": 7, "step": "day"},
    {"label": "All", "step": "all"},
]


def show(newest_first: Sequence[Result], now: datetime, zone: ZoneInfo) -> None:
    newest = {result.qpi: result for result in reversed(newest_first)}
    names = sorted(newest, key=lambda name: (_urgency(newest[name]), name.casefold()))
    lanes = lanes_for(names)
    runs = [result for result in newest_first if result.qpi in lanes]
    traces = [
        trace
        for kind in _KINDS
        if (of_kind := [result for result in runs if (result.outcome or result.state) is kind])
        for trace in _bars(kind, of_kind, lanes, now, zone)
    ]
    spans = [span(result, now) for result in runs]
    end = max(finish for _, finish in spans)
    start = max(min(begin for begin, _ in spans), end - _FIRST_VIEW)
    margin = max((end - start) / 50, timedelta(milliseconds=50))
    axis = {
        "type": "date",
        "title": {"text": f"Time ({zone.key}). Drag to zoom in."},
        "range": [formats.wall_clock(start - margin, zone), formats.wall_clock(end + margin, zone)],
        "showgrid": True,
        "rangeselector": {
            "buttons": _ZOOMS,
            "x": 1,
            "xanchor": "right",
            "bgcolor": "rgba(140, 150, 170, 0.15)",
            "activecolor": "rgba(140, 150, 170, 0.4)",
        },
    }
    legend = {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "traceorder": "reversed"}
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
