"""The builder: one QPI's whole form."""

from collections.abc import Callable

import streamlit as st

from console.definitions.qpi import Qpi
from console.ui.builder.dataset import propose_name
from console.ui.builder.draft import Draft
from console.ui.builder.fields import draw_field
from console.ui.builder.finishing import finishing
from console.ui.builder.modes import check_section
from console.ui.builder.options import more_options
from console.ui.builder.schedule import schedule_section
from console.ui.builder.shapes import fields_of


@st.fragment
def builder(draft: Draft, close: Callable[[], object]) -> None:
    """A fragment, so that an edit does not draw the cards around it again."""
    propose_name(draft)
    with st.container(border=True, key="builder"):
        check_section(draft)
        _about(draft)
        schedule_section(draft)
        more_options(draft)
        finishing(draft, close)


def _about(draft: Draft) -> None:
    st.subheader("Name and owner", anchor=False)
    fields = fields_of(Qpi)
    with st.grid(3):
        fixed = {} if draft.is_new else {"disabled": True, "help": "A name is fixed once the QPI is made."}
        draw_field(draft.at("name"), fields["name"], **fixed)
        draw_field(draft.at("type"), fields["type"])
        draw_field(draft.at("owner"), fields["owner"])
    draw_field(draft.at("description"), fields["description"])
