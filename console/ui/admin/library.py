"""The tags and snippets that QPIs share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import streamlit as st

from console.actions import library
from console.context import Context
from console.model.people import Actor
from console.permissions import Permission, may
from console.ui import session
from console.ui.admin.paging import page_of
from console.ui.builder.controls import summarised_fold
from console.ui.feedback import done, reported
from console.ui.text import literal
from console.views.definitions import tags_and_snippets

_ON_A_PAGE = 10


@dataclass(frozen=True)
class Shelf:
    noun: str
    about: str
    label: str
    example: str
    save: Callable[[Context, Actor, str, str, str], None]
    """Given a name, the new text, and the text that the editor started from."""
    delete: Callable[[Context, Actor, str], None]


def _save_tag(context: Context, actor: Actor, name: str, text: str, seen: str) -> None:
    library.save_tag(context, actor, name, _lines(text), seen=_lines(seen))


def _save_snippet(context: Context, actor: Actor, name: str, text: str, seen: str) -> None:
    library.save_snippet(context, actor, name, text, seen=seen)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


_TAGS = Shelf(
    "tag",
    "One QPI can check every column that carries a tag, whatever each is called.",
    "Columns or tables, one on each line",
    "orders.cust_id\ncrm.client_id",
    _save_tag,
    library.delete_tag,
)
_SNIPPETS = Shelf(
    "snippet",
    "A condition that is written once, for any expression rule to use.",
    "SQL that is true for good rows",
    "${column} > 0",
    _save_snippet,
    library.delete_snippet,
)


def library_section() -> None:
    found = tags_and_snippets(session.context(), session.actor())
    left, right = st.columns(2, gap="large")
    with left:
        _shelf(_TAGS, {name: "\n".join(targets) for name, targets in found.tags.items()})
    with right:
        _shelf(_SNIPPETS, found.snippets)


def _shelf(shelf: Shelf, entries: Mapping[str, str]) -> None:
    is_admin = may(session.context(), session.actor(), Permission.EDIT)
    st.subheader(f"{shelf.noun.capitalize()}s", anchor=False)
    st.caption(shelf.about + ("" if entries else " There are none yet."))
    for name in page_of(sorted(entries, key=str.casefold), _ON_A_PAGE, f"{shelf.noun} page"):
        glimpse = entries[name].replace("\n", ", " if shelf is _TAGS else " ")
        if (box := summarised_fold(f"**{literal(name)}**", f"{shelf.noun} {name}", glimpse)).open:
            with box, reported():
                _edit(shelf, name, entries[name]) if is_admin else st.code(entries[name], None, wrap_lines=True)
    if is_admin:
        with st.expander(f"New {shelf.noun}", icon=":material/add:", expanded=not entries), reported():
            _add(shelf)


def _edit(shelf: Shelf, name: str, stored: str) -> None:
    key = f"{shelf.noun} {name}"
    if st.session_state.get(f"{key} body", stored) in (stored, st.session_state.get(f"{key} seen")):  # not edited
        st.session_state[f"{key} body"] = st.session_state[f"{key} seen"] = stored
    typed, seen = st.text_area(shelf.label, key=f"{key} body"), st.session_state[f"{key} seen"]
    if seen != stored:
        st.warning("Somebody has changed it meanwhile, to this:")
        st.code(stored, None, wrap_lines=True)
    with st.container(horizontal=True):
        saving = st.button("Save", type="primary", key=f"save {key}")
        if seen != stored:
            st.button("Discard mine", key=f"discard {key}", on_click=st.session_state.pop, args=(f"{key} body",))
        with st.popover("Delete", type="tertiary"):
            deleting = st.button(f"Delete the {shelf.noun} for good", key=f"delete {key}")
    if saving:
        shelf.save(session.context(), session.actor(), name, typed, seen)
        st.session_state[f"{key} seen"] = typed
        done(f"Saved the {shelf.noun} {name}.")
    if deleting:
        shelf.delete(session.context(), session.actor(), name)
        done(f"Deleted the {shelf.noun} {name}.")


def _add(shelf: Shelf) -> None:
    added = st.session_state.setdefault(f"{shelf.noun}s added", 0)
    name = st.text_input("Name", key=f"new {shelf.noun} name {added}").strip()
    body = st.text_area(shelf.label, placeholder=shelf.example, key=f"new {shelf.noun} body {added}")
    if st.button(f"Add {shelf.noun}", key=f"add {shelf.noun}"):
        shelf.save(session.context(), session.actor(), name, body, "")
        st.session_state[f"{shelf.noun}s added"] += 1
        done(f"Added the {shelf.noun} {name}.")
