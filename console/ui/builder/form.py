"""The builder: one QPI's whole form."""

from collections.abc import Callable

import streamlit as st

from console.ui.builder.about import about_section
from console.ui.builder.dataset import propose_name
from console.ui.builder.draft import Draft
from console.ui.builder.finishing import finishing
from console.ui.builder.modes import check_section
from console.ui.builder.options import more_options
from console.ui.builder.schedule import schedule_section

# The theme has no setting for the font of one text area, and SQL is hard to read in a proportional one.
_SQL_FONT = '<style>[class*="st-key-sql-"] textarea { font: 0.85rem/1.5 "Source Code Pro", monospace; }</style>'


@st.fragment
def builder(draft: Draft, close: Callable[[], object]) -> None:
    """A fragment, so that an edit does not draw the cards around it again."""
    propose_name(draft)
    st.html(_SQL_FONT)
    with st.container(border=True, key="builder"):
        check, side = st.columns([5, 2], gap="medium", divider=True)
        with check:
            check_section(draft)
        with side:
            about_section(draft)
            schedule_section(draft)
        more_options(draft)
        finishing(draft, close)
