"""A QPI's rules: one line each, and the form of the one that is open."""

import math
from collections.abc import Sequence
from typing import Any

import streamlit as st

from console.model.wording import count, listed
from console.rules.registry import KINDS
from console.rules.rule import Rule
from console.ui.builder import controls, offers
from console.ui.builder.draft import Draft
from console.ui.builder.fields import column_type
from console.ui.builder.labels import in_words
from console.ui.builder.rule_form import rule_form
from console.ui.builder.shapes import Shape, fields_of
from console.ui.builder.summaries import read_rule, rule_details, rule_title
from console.ui.text import literal

PAGE_SIZE = 12


def rule_list(draft: Draft) -> None:
    for index in _page(draft):
        with st.container(border=True, key=f"rule-{index}"):
            _rule(draft, index)


def rule_adder(draft: Draft) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = st.selectbox("Kind of rule", KINDS, format_func=in_words, key=f"{draft.id}.kind", width=190)
        takes_columns = bool({"column", "columns"} & fields_of(KINDS[kind]).keys())
        key = f"{draft.id}.new_columns.{draft.notes.get('added', 0)}"
        columns = st.multiselect(
            "On columns",
            [column.name for column in offers.known_columns(draft)],
            key=key,
            accept_new_options=True,
            disabled=not takes_columns or bool(draft.data.get("tag")),
            placeholder="Choose one or several" if takes_columns else "It looks at the whole table",
        )
        if st.button("Add rule", icon=":material/add:", key=f"{draft.id}.add"):
            add_rules(draft, len(draft.rules), _rules_for(draft, kind, () if draft.data.get("tag") else columns))
            draft.notes["added"] = draft.notes.get("added", 0) + 1
            st.rerun()
    st.caption(KINDS[kind].__doc__)


def add_rules(draft: Draft, index: int, rules: list[dict[str, Any]]) -> None:
    """And turn to them."""
    draft.insert_rules(index, rules)
    draft.notes |= {"rule page": index // PAGE_SIZE + 1, "rule search": ""}


def _rules_for(draft: Draft, kind: str, columns: Sequence[str]) -> list[dict[str, Any]]:
    fields = fields_of(KINDS[kind])
    if columns and "columns" in fields and fields["columns"].shape is Shape.COLUMN_TYPES:
        return [{"kind": kind, "columns": {name: column_type(draft.at(), name) for name in columns}}]
    return [{"kind": kind, "column": name} for name in columns if "column" in fields] or [{"kind": kind}]


def _page(draft: Draft) -> list[int]:
    notes, rules = draft.notes, draft.rules
    if len(rules) <= PAGE_SIZE:
        return list(range(len(rules)))
    with st.container(horizontal=True, vertical_alignment="center"):
        search = notes.get("rule search", "")
        tied = controls.bound(f"{draft.id}.find", search, lambda typed: notes.update({"rule search": typed}))
        st.text_input("Find a rule", placeholder=f"Search {len(rules):,} rules", label_visibility="collapsed", **tied)
        found = [i for i, rule in enumerate(rules) if i in draft.open_rules[:1] or _matches(rule, search)]
        pages = max(1, math.ceil(len(found) / PAGE_SIZE))
        page = min(notes.get("rule page", 1), pages)
        st.pagination(pages, **controls.bound(f"{draft.id}.page", page, lambda n: notes.update({"rule page": n})))
    if not found:
        st.caption("No rule matches. Clear the search to see them all.")
    return found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]


def _matches(rule: dict[str, Any], search: str) -> bool:
    text = f"{rule_title(rule)} {list(rule.values())}".casefold() if search else ""
    return all(word in text for word in search.casefold().split())


def _rule(draft: Draft, index: int) -> None:
    place = draft.at("rules", index)
    rule = read_rule(place.value, under_tag=bool(draft.data.get("tag")))
    is_open = index in draft.open_rules[:1] and place.value.get("kind") in KINDS
    details = f":gray[{literal(rule_details(rule))}]" if isinstance(rule, Rule) else ":orange-badge[Unfinished]"
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container():
            label = f"{index + 1}\\. **{literal(rule_title(place.value))}** &ensp; {details}"
            icon = ":material/expand_more:" if is_open else ":material/chevron_right:"
            if st.button(label, icon=icon, type="tertiary", key=f"{place.key}.open"):
                draft.open_rules = () if is_open else (index,)
                st.rerun()
        if st.button("Copy", icon=":material/content_copy:", type="tertiary", key=f"{place.key}.copy"):
            add_rules(draft, index + 1, [{key: value for key, value in place.value.items() if key != "name"}])
            st.rerun()
        if st.button("Remove", icon=":material/close:", type="tertiary", key=f"{place.key}.remove"):
            draft.remove_rule(index)
            st.rerun()
    if not is_open:
        return
    if together := [draft.rules[other].get("column") for other in draft.open_rules[1:]]:
        others = f"the {count(len(together), 'rule')} added with it, on {listed(together)}"
        st.info(f"Until you close this rule, its settings also go to {literal(others)}.", icon=":material/link:")
    rule_form(place, without=("column",) * bool(draft.data.get("tag") and not (place / "column").value))
    if isinstance(rule, str):
        st.markdown(f":orange[:material/edit: {literal(rule)}]")
