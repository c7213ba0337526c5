"""Widgets that show a draft's value and write to it only when the user changes them.

They hold nothing of their own: one that is folded away loses nothing, and one that is only looked at changes nothing.
"""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from console.ui.builder.draft import Place
from console.ui.builder.spelling import read_number, spell
from console.ui.text import literal, shortened


def bound(key: str, shown: Any, write: Callable[[Any], object]) -> dict[str, Any]:
    """The arguments that tie a widget to a value."""
    # Only where it differs: setting it on every run would overwrite what is being typed.
    if key not in st.session_state or st.session_state[key] != shown:
        st.session_state[key] = shown
    return {"key": key, "on_change": lambda: write(st.session_state[key])}


def text(place: Place, label: str, **options: Any) -> None:
    shown = spell(place.value)
    widget = st.text_area if "height" in options or "\n" in shown else st.text_input
    widget(label, **bound(place.key, shown, lambda typed: place.put(typed if typed.strip() else None)), **options)


def number(place: Place, label: str, **options: Any) -> None:
    st.text_input(label, **bound(place.key, spell(place.value), lambda typed: place.put(read_number(typed))), **options)


def flag(place: Place, label: str, default: bool, **options: Any) -> None:
    shown = default if place.value is None else bool(place.value)
    st.checkbox(label, **bound(place.key, shown, lambda on: place.put(None if on == default else on)), **options)


def one_of(
    place: Place,
    label: str,
    offered: Sequence[Any],
    default: Any = None,
    read: Callable[[Any], Any] = lambda chosen: chosen,
    **options: Any,
) -> None:
    shown = default if place.value is None else place.value
    tied = bound(place.key, shown, lambda chosen: place.put(None if chosen in (None, default) else read(chosen)))
    st.selectbox(label, _including(offered, [shown]), index=None if default is None else 0, **tied, **options)


def some_of(place: Place, label: str, offered: Sequence[Any], **options: Any) -> None:
    shown = list(dict.fromkeys(place.value or ()))
    tied = bound(place.key, shown, lambda chosen: place.put(list(chosen) or None))
    st.multiselect(label, _including(offered, shown), select_all=False, **tied, **options)


def switch(
    key: str, label: str, offered: Sequence[str], shown: str, write: Callable[[str], object], **options: Any
) -> None:
    st.segmented_control(label, offered, required=True, **bound(key, shown, write), **options)


def fold(label: str, key: str, **options: Any) -> Any:
    """An expander whose `.open` says whether its content is worth drawing."""
    return st.expander(label, key=key, on_change="rerun", **options)


def summarised_fold(label: str, key: str, summary: str, **options: Any) -> Any:
    """While it is closed, a line below says what has been set inside. Not its label: a new label is a new widget."""
    with st.container(gap="xxsmall"):
        box = fold(label, key, **options)
        if summary and not box.open:
            st.caption(literal(shortened(summary, 200)))
    return box


def _including(offered: Sequence[Any], values: Sequence[Any]) -> list[Any]:
    return list(dict.fromkeys([*offered, *(value for value in values if value is not None)]))
