"""What this browser has open among the definitions: at most one panel, and any edits that are not yet saved."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import streamlit as st

from console.actions.runs import Ticket
from console.definitions.qpi import Qpi
from console.ui import session
from console.ui.builder.draft import Draft
from console.views.definitions import definition

NEW = ""
"""In the place of a name, for a QPI that has not been saved."""


class Panel(StrEnum):
    EDIT = "edit"
    RUN = "run"
    DELETE = "delete"
    VIEW = "view"
    RUN_TYPE = "run type"
    WATCH = "watch"


@dataclass
class Workspace:
    panel: Panel | None = None
    subject: str = NEW
    """The name of the QPI or the type that the panel is about."""
    alone: bool = False
    """Whether the panel has the page to itself, rather than a place below its card."""
    draft: Draft | None = None
    tickets: list[Ticket] = field(default_factory=list)
    unsaved: dict[str, Draft] = field(default_factory=dict)

    def open(self, panel: Panel | None, subject: str = NEW, *, alone: bool = False) -> None:
        """Edits that are left behind are kept, for when their QPI is opened again."""
        if self.draft and self.draft.is_changed:
            self.unsaved[NEW if self.draft.is_new else self.draft.data["name"]] = self.draft
        self.panel, self.subject, self.alone, self.draft, self.tickets = panel, subject, alone, None, []

    def edit(self, name: str, *, alone: bool = False) -> None:
        stored = definition(session.context(), session.actor(), name)
        self.open(Panel.EDIT, stored.name, alone=alone)
        self.draft = self.unsaved.pop(stored.name, None) or Draft.of(stored.data, stored.etag)

    def start(self, table: str | None = None, warehouse: str | None = None) -> None:
        self.open(Panel.EDIT, alone=True)
        left = self.unsaved.pop(NEW, None)
        self.draft = left if left and not table else blank_draft(table, warehouse)

    def close(self) -> None:
        self.draft = None
        self.open(None)
        st.rerun()


def workspace() -> Workspace:
    found: Workspace = st.session_state.setdefault("workspace", Workspace())
    return found


def blank_draft(table: str | None = None, warehouse: str | None = None) -> Draft:
    usual, known = Qpi.model_fields["warehouse"].default, list(session.context().settings.warehouses)
    warehouse = warehouse or (usual if usual in known or not known else known[0])
    data: dict[str, Any] = {"schedule": {"frequency": "daily", "earliest": "06:00"}}
    return Draft.of(
        data | ({"warehouse": warehouse} if warehouse != usual else {}) | ({"table": table} if table else {})
    )
