"""The Administration page without a browser, driven by the labels that a user reads."""

import html
import re

from console.ui import session
from console.views.definitions import definition
from tests.support.pages import drawn, opened
from tests.support.stores import ADMIN

_INPUTS = ("text_input", "text_area", "selectbox", "multiselect", "checkbox", "toggle", "button_group")
_WORDS = ("markdown", "caption", "success", "info", "warning", "error", "toast", "code", "html")


def plain(markdown):
    return re.sub(r"\\(.)", r"\1", markdown.replace(":gray[]", ""))


class Administration:
    def __init__(self, context, actor=ADMIN, **query):
        self.context, self.actor, self._held = context, actor, {}
        self.app = opened(context, "administration", actor, **query)

    def run(self):
        for key, value in self._held.items():  # a browser would send these with each run
            self.app.session_state[key] = value
        session.attach(self.context, lambda: self.actor)
        drawn(self.app)
        return self

    @property
    def draft(self):
        return self.app.session_state["workspace"].draft

    @property
    def inputs(self):
        return [widget for kind in _INPUTS for widget in self.app.get(kind)]

    @property
    def buttons(self):
        return [plain(button.label) for button in self.app.button]

    def text(self, *kinds):
        read = {"code": lambda each: each.value, "html": lambda each: html.unescape(each.proto.body)}
        return "\n".join(
            read[kind](each) if kind in read else plain(each.value)
            for kind in kinds or _WORDS
            for each in self.app.get(kind)
        )

    def input(self, label, nth=0):
        found = [widget for widget in self.inputs if plain(widget.label) == label]
        assert found, f"There is no {label} among {[widget.label for widget in self.inputs]}"
        return found[nth]

    def set(self, label, value, nth=0):
        self.input(label, nth).set_value(value)
        return self.run()

    def click(self, label, nth=0):
        """The button with just that label, or else one that holds it."""
        buttons = list(zip(self.buttons, self.app.button, strict=True))
        found = [each for text, each in buttons if text == label] or [each for text, each in buttons if label in text]
        assert found, f"There is no {label} among {self.buttons}"
        found[nth].click()
        return self.run()

    def hold(self, keys):
        """Open folds and tabs, by their keys."""
        self._held |= keys
        return self.run()

    def unfold(self, name, tab=None):
        """One of the builder's folds."""
        return self.hold({f"{self.draft.id}.{name}": True} | ({f"{self.draft.id}.options": tab} if tab else {}))

    def stored(self, name):
        return definition(self.context, ADMIN, name)
