"""What the reader chooses to look at. All of it lives in the link."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import streamlit as st

from console.context import Context
from console.model.outcomes import Outcome
from console.model.people import Actor
from console.ui import formats
from console.views.definitions import choices
from console.views.filters import Filter

_DEFAULT_DAYS = 60
_PRESETS = {"Today": 1, "Last 7 days": 7, "Last 30 days": 30, "Last 60 days": 60, "Last year": 366}
_FIRST_DAY, _LAST_DAY = date(1970, 1, 2), date(2999, 1, 1)
_OUTCOMES = {outcome.word: outcome for outcome in Outcome}


@dataclass(frozen=True)
class Lens:
    filter: Filter
    max_records: int
    zone: ZoneInfo
    refreshes: bool

    @property
    def hides_qpis(self) -> bool:
        return any((self.filter.types, self.filter.owners, self.filter.datasets, self.filter.search.strip()))


def show(context: Context, actor: Actor) -> Lens:
    in_use = choices(context, actor)
    with st.sidebar:
        search = st.text_input(
            "Search", key="search", placeholder="Name or description", icon=":material/search:", bind="query-params"
        )
        outcomes = _several("Outcome", tuple(_OUTCOMES))
        types = _several("Type", in_use.types)
        owners = _several("Owner", in_use.owners)
        tables = _several("Table", in_use.datasets)
        st.space("xxsmall")
        dates = st.container()
        max_records = st.slider(
            "Max records",
            100,
            5000,
            500,
            step=100,
            key="max_records",
            bind="query-params",
            help="The most runs that Execution draws and lists. Last results and incomplete runs are never cut.",
        )
        zone = _zone()
        refreshes = st.toggle(
            "Refresh by itself",
            True,
            key="refresh",
            bind="query-params",
            help="Turn it off to keep a chart zoomed in while new runs arrive.",
        )
        with dates:
            since, until = _range(context.clock().astimezone(zone).date(), zone)
    chosen = [_OUTCOMES[word] for word in outcomes]
    narrowed = Filter(since, until, types=types, owners=owners, datasets=tables, outcomes=chosen, search=search)
    return Lens(narrowed, max_records, zone, refreshes)


def _several(label: str, options: tuple[str, ...]) -> list[str]:
    return st.multiselect(label, options, key=label.lower(), placeholder="All", select_all=False, bind="query-params")


def _zone() -> ZoneInfo:
    names = formats.zone_names()
    default = names.index(formats.browser_zone_name())
    st.session_state[formats.ZONE_KEY] = st.selectbox("Time zone", names, default, key="zone", bind="query-params")
    return formats.display_zone()


def _range(today: date, zone: ZoneInfo) -> tuple[datetime | None, datetime | None]:
    """A range that reaches today stays open, so that a page left up overnight goes on showing new runs."""
    was_today, chosen = st.session_state.get("dates_chosen_on", today), st.session_state.get("dates", ())
    if was_today != today and len(chosen) == 2 and chosen[1] == was_today:
        st.session_state["dates"] = (chosen[0] + (today - was_today), today)
    st.session_state["dates_chosen_on"] = today
    presets = {label: (today - timedelta(days - 1), today) for label, days in _PRESETS.items()}
    days = st.date_input(
        "Date range",
        (today - timedelta(_DEFAULT_DAYS - 1), today),
        min_value=_FIRST_DAY,
        max_value=_LAST_DAY,
        format="YYYY-MM-DD",
        key="dates",
        bind="query-params",
        quick_select_options={**presets, "All time": (_FIRST_DAY, today)},
    )
    first, last = (*days, None, None)[:2]
    since = datetime.combine(first, time(), zone) if first else None
    return since, datetime.combine(last + timedelta(1), time(), zone) if last and last < today else None
