"""The ways out when a save is refused because the QPI, or the user's standing, has changed meanwhile."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from console.definitions.writing import to_yaml
from console.model.errors import Invalid, NotFound, QpiError
from console.store.differences import difference
from console.ui import session
from console.ui.builder.draft import Draft
from console.ui.feedback import show_error
from console.views.definitions import definition

Data = Mapping[str, Any]


def show_conflict(draft: Draft, error: QpiError) -> None:
    show_error(error)
    if draft.is_new:
        return
    try:
        theirs = definition(session.context(), session.actor(), draft.data["name"])
    except NotFound:
        if st.button("Keep mine as a new QPI", key=f"{draft.id}.anew"):
            draft.etag, draft.original, draft.notes["answer"] = None, {}, None
            st.rerun()
        return
    sides = {"Their change": theirs.data, "Yours, which is still in the form": draft.data}
    for column, (whose, data) in zip(st.columns(2), sides.items(), strict=True):
        column.caption(whose)
        column.code(difference(draft.original, data) or "No change.", "diff", wrap_lines=True)
    both = merged(draft.original, draft.data, theirs.data)
    with st.container(horizontal=True):
        about = "You changed different things. This puts both in the form, for you to look over and save."
        merging = both and st.button("Put mine on top of theirs", type="primary", help=about, key=f"{draft.id}.merge")
        discarding = st.button("Discard mine and open theirs", key=f"{draft.id}.reload")
    if merging or discarding:
        draft.reopen(theirs.data, theirs.etag)
        draft.data = both if both and merging else draft.data
        st.rerun()


def merged(original: Data, mine: Data, theirs: Data) -> dict[str, Any] | None:
    """None where both changed one key, each in their own way."""
    changed = {key for key in (*original, *mine) if mine.get(key) != original.get(key)}
    if any(theirs.get(key) not in (original.get(key), mine.get(key)) for key in changed):
        return None
    both = {**theirs, **{key: mine.get(key) for key in changed}}
    return {key: value for key, value in both.items() if value is not None}


def show_copy(draft: Draft) -> None:
    """Signing in again loads a new page, which knows nothing of this form."""
    if not isinstance(qpi := draft.parsed(), Invalid):
        st.caption("Your edits are not saved. Copy them before you sign in again; the YAML tab takes them back.")
        st.code(to_yaml([qpi]), "yaml")
