"""Definitions out as YAML, and back in, with the changes shown first."""

from collections import Counter

import streamlit as st

from console.actions.applying import Applied, apply
from console.actions.changes import Change
from console.definitions.reading import Definitions, read_text
from console.model import limits
from console.model.wording import count, listed
from console.permissions import Permission, may
from console.store.qpis import Origin
from console.ui import session
from console.ui.admin.paging import page_of
from console.ui.feedback import done, reported, show_findings
from console.ui.text import literal
from console.views.definitions import export_yaml

_ON_A_PAGE = 10


def files_section() -> None:
    context, identify = session.context(), session.identifier()
    st.caption("Every QPI, tag and snippet as one file, to keep in git or to carry to another console.")
    st.download_button(
        "Download definitions",
        lambda: export_yaml(context, identify()),
        "qpis.yaml",
        "application/yaml",
        icon=":material/download:",
        on_click="ignore",
    )
    if not may(context, session.actor(), Permission.EDIT):
        return
    file = st.file_uploader(
        "Upload definitions. Nothing changes until you have seen what would.",
        type=["yaml", "yml"],
        max_upload_size=limits.FILE_BYTES // 1_000_000,
        key=f"upload {st.session_state.setdefault('uploads', 0)}",
    )
    if file:
        prune = st.checkbox("Retire the QPIs that the file does not hold")
        with reported():
            review(file.getvalue(), file.name, prune)


def review(content: bytes, name: str, prune: bool) -> None:
    """What is applied is what was shown: the preview is kept until it is applied or found to be out of date."""
    asked, kept = (hash(content), prune), st.session_state.get("preview")
    if not kept or kept[0] != asked:
        with st.spinner("Checking the file…"):
            read = read_text(content, name)
            kept = asked, read, apply(session.context(), session.actor(), read, dry_run=True, prune=prune)
        st.session_state["preview"] = kept
    _, definitions, preview = kept
    show_findings(preview.advisories)
    if not preview.changes:
        del st.session_state["preview"]
        st.success("The file holds nothing new, so there is nothing to apply.")
        return
    _show_changes(preview)
    if st.button(f"Apply {count(len(preview.changes), 'change')}", type="primary"):
        _apply(definitions, preview, prune)


def _show_changes(preview: Applied) -> None:
    tally = [f"{number:,} to {action}" for action, number in Counter(each.action for each in preview.changes).items()]
    st.markdown(f"**{listed(tally)}**; {count(preview.unchanged, 'QPI')} unchanged.")
    if preview.overwritten:
        st.warning(
            f"This overwrites what was edited in the browser or over HTTP: {literal(listed(preview.overwritten))}."
        )
    for change in page_of(preview.changes, _ON_A_PAGE, "changes page"):
        with st.expander(_headline(change), expanded=len(preview.changes) <= 3):
            st.code(change.difference, "diff", wrap_lines=True)


def _headline(change: Change) -> str:
    kind = "QPI" if change.kind == "qpi" else change.kind
    return f":gray-badge[{change.action}] {kind} **{literal(change.name)}**"


def _apply(definitions: Definitions, preview: Applied, prune: bool) -> None:
    del st.session_state["preview"]
    context, actor = session.context(), session.actor()
    apply(context, actor, definitions, prune=prune, force=True, origin=Origin.CONSOLE, previewed=preview)
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
    done(f"Applied {count(len(preview.changes), 'change')}.")
