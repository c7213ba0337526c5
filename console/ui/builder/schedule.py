"""When a QPI runs, with its next run times shown as they are chosen."""

from functools import partial
from itertools import islice

import streamlit as st

from console.definitions.qpi import Qpi
from console.definitions.reading import parse_qpi
from console.definitions.schedule import Frequency, Schedule
from console.model.errors import Invalid
from console.ui import formats, session
from console.ui.builder import controls
from console.ui.builder.draft import Draft, Place
from console.ui.builder.fields import draw_field
from console.ui.builder.shapes import fields_of
from console.ui.text import literal

_ON_REQUEST, _CRON = "on request", "cron"
_CYCLE = ("interval", "earliest")
_KEYS: dict[str, tuple[str, ...]] = {
    _ON_REQUEST: (),
    **dict.fromkeys(("minutely", "hourly", "daily"), _CYCLE),
    "weekly": (*_CYCLE, "weekdays"),
    "monthly": (*_CYCLE, "days"),
    "yearly": (*_CYCLE, "month", "days"),
    _CRON: ("cron",),
    "never": (),
}
_LABELS = {_ON_REQUEST: "On request or flow", "never": "Never (retired)"}
_TIMING = ("schedule", "timezone", "paused_until")


def schedule_section(draft: Draft) -> None:
    st.subheader("When it runs", anchor=False)
    place, fields = draft.at("schedule"), fields_of(Schedule)
    chosen = (place / "frequency").value or (_CRON if (place / "cron").value else draft.notes.get("when", _ON_REQUEST))
    with st.grid(5, min_column_width=150):
        tied = controls.bound((place / "frequency").key, chosen, partial(_choose, place))
        st.selectbox("Frequency", _KEYS, format_func=_label, help=fields["frequency"].help, **tied)
        for key in _KEYS[chosen]:
            draw_field(place / key, fields[key])
        draw_field(draft.at("timezone"), fields_of(Qpi)["timezone"])
        in_schedule = (place / "paused_until").value is not None
        if in_schedule:
            draw_field(place / "paused_until", fields["paused_until"])
        if not in_schedule or draft.data.get("paused_until"):
            about = "A date, or a date and time: 2026-05-01 06:00. Until then it rests, and keeps its schedule."
            draw_field(draft.at("paused_until"), fields_of(Qpi)["paused_until"], help=about)
    st.caption(_coming_runs(draft))


def _label(choice: str) -> str:
    return _LABELS.get(choice, choice.capitalize())


def _choose(place: Place, choice: str) -> None:
    place.draft.notes["when"] = choice if choice == _CRON else _ON_REQUEST
    (place / "frequency").put(choice if choice in tuple(Frequency) else None)
    if choice == Frequency.NEVER:  # the rest stays, for the day it is brought back
        return
    for key in fields_of(Schedule).keys() - {"frequency", "paused_until"}:
        if key in _KEYS[choice]:
            (place / key).bring_back()
        else:
            (place / key).set_aside()
    if choice == _CRON:
        (place / "cron").bring_back("0 6 * * *")


def _coming_runs(draft: Draft) -> str:
    try:
        qpi = parse_qpi({"name": "timing", "external": True, **{key: draft.data.get(key) for key in _TIMING}})
    except Invalid as invalid:
        return f":orange[:material/edit: {literal(' '.join(finding.message for finding in invalid.findings))}]"
    if qpi.retired:
        return "Retired: its history stays, and only a request by name starts it."
    slots = qpi.schedule.slots_after(session.context().clock(), qpi.zone, qpi.paused_until) if qpi.schedule else ()
    times = [f"{slot.astimezone(qpi.zone):%a} {formats.when(slot, zone=qpi.zone)}" for slot in islice(slots, 3)]
    if not times:
        return "It runs when somebody asks, and on the flows and QPIs under More options."
    return f"Next runs: {' &ensp;·&ensp; '.join(map(literal, times))}"
