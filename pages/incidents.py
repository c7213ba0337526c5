"""Incidents: what is in trouble, who owns it, and since when."""

import streamlit as st

from console.ui import session
from console.ui.feedback import reported
from console.ui.incidents import lists

st.title("Incidents", anchor=False)
with reported():
    context, actor = session.context(), session.actor()
    qpi = lists.chosen_qpi()
    lists.unresolved_incidents(context, actor, qpi)
    lists.resolved_incidents(context, actor, qpi)
