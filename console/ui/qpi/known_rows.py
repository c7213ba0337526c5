"""Bad rows that have been accepted as known."""

from datetime import datetime, time, timedelta

import streamlit as st

from console.actions.memory import accept_rows, withdraw_rows
from console.model.wording import count
from console.permissions import Permission
from console.ui import formats
from console.ui.feedback import done
from console.ui.qpi.subject import Subject
from console.ui.text import literal
from console.views.memory import Acceptance, remembered


def show(subject: Subject) -> None:
    has_bad_rows = subject.result and any(rule.failed_rows for rule in subject.result.rules)
    if subject.qpi and subject.qpi.rules and (subject.qpi.key or (has_bad_rows and subject.may(Permission.OPERATE))):
        subject.fold("Known rows", "known_rows", "playlist_add_check", _contents)


def _contents(subject: Subject) -> None:
    st.caption("Old faults that nobody will mend can be accepted as known. After that, only other rows fail.")
    if not (subject.qpi and subject.qpi.key):
        st.info(
            "Rows are known by their key, and this QPI has none. Edit it, and give the columns that identify a row."
        )
        return
    acceptances = remembered(subject.context, subject.actor, subject.name).acceptances
    for acceptance in acceptances:
        _acceptance(subject, acceptance)
    if subject.may(Permission.OPERATE):
        _form(subject)
    elif not acceptances:
        st.write("No rows are known. An admin can accept today's bad rows here.")


def _acceptance(subject: Subject, known: Acceptance) -> None:
    has_expired = known.expires_at and known.expires_at <= subject.context.clock()
    expiry = f"{'expired' if has_expired else 'expires'} {formats.when(known.expires_at)}"
    terms = f"{known.accepted_by}, {formats.when(known.accepted_at)}; {expiry if known.expires_at else 'no expiry'}"
    what = f"**{count(known.row_count, 'row')}** of {literal(known.rule.rpartition('@')[0])}"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"{what}: {literal(known.reason or 'no reason given')}  \n:gray[{literal(terms)}]", width="stretch")
        if subject.may(Permission.OPERATE) and st.button("Withdraw", key=f"withdraw:{known.id}"):
            withdraw_rows(subject.context, subject.actor, subject.name, known.id)
            done("Those rows count as bad again from the next run.")


def _form(subject: Subject) -> None:
    zone = formats.display_zone()
    today = subject.context.clock().astimezone(zone).date()
    with st.form(subject.key("accept"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        reason = st.text_input("Reason", placeholder="Why these rows will not be mended", max_chars=500)
        last_day = st.date_input("Known until (optional)", None, min_value=today, format="YYYY-MM-DD", width=180)
        submitted = st.form_submit_button("Accept today's bad rows")
    if not submitted:
        return
    if not reason.strip():
        st.error("Give a reason, so that others know why these rows no longer fail.")
        return
    expires_at = datetime.combine(last_day + timedelta(1), time(), zone) if last_day else None
    with st.spinner("Reading the bad rows' keys"):
        accepted = sum(accept_rows(subject.context, subject.actor, subject.name, reason, expires_at).values())
    done(
        f"Accepted {count(accepted, 'row')} as known, from the next run." if accepted else "There are no new bad rows."
    )
