"""A QPI's runs, and the SQL that each one sent."""

import streamlit as st

from console.model.clock import iso
from console.model.results import Result
from console.ui import formats
from console.ui.links import open_qpi
from console.ui.qpi.subject import Subject
from console.ui.tables import Columns, show_table
from console.views.filters import Filter
from console.views.runs import run_list

_MOST_RUNS = 200


def show(subject: Subject) -> None:
    if subject.result:
        subject.fold("SQL that this run sent", "sql", "code", _sql)
    listed = run_list(subject.context, subject.actor, Filter(names=[subject.name]), limit=_MOST_RUNS)
    if not listed.results:
        return
    st.subheader("Runs", anchor=False)
    more = f" These are the newest {_MOST_RUNS}; the Monitor's Run detail reaches further back."
    st.caption("Select a run's time to see its result and its SQL above." + (more if listed.next_page else ""))
    _table(subject, listed.results)


def _sql(subject: Subject) -> None:
    statements = subject.result.sql if subject.result else ()
    for statement in statements:
        st.code(statement, "sql", wrap_lines=True)
    if not statements:
        st.caption("It sent none.")


def _table(subject: Subject, results: tuple[Result, ...]) -> None:
    zone, click = formats.display_zone(), subject.key("run_click")
    times = [result.run_time for result in results if result.run_time]
    labels = [formats.when(time, seconds=True, zone=zone) for time in times]
    # Two runs can share a second, and a click is known by its label.
    labels = [label if labels.count(label) == 1 else iso(time) for label, time in zip(labels, times, strict=True)]
    if (clicked := st.session_state.get(click)) and clicked["label"] in labels:
        open_qpi(subject.name, run=iso(times[labels.index(clicked["label"])]))
    shown = subject.result and subject.result.run_time
    columns: Columns = {
        "Run time": labels,
        "Outcome": [formats.status(result) + (" · shown" if result.run_time == shown else "") for result in results],
        "Batch": [result.batch for result in results],
        "Value": [result.value for result in results],
        "Trigger": [result.trigger for result in results],
        "Took": [_took(result) for result in results],
        "Message": [result.error or result.message for result in results],
    }
    config = {"Run time": st.column_config.ButtonColumn(key=click, type="tertiary", alignment="left")}
    show_table(columns, config=config, key=subject.key("runs"), alt="Its runs", most_rows=8, drop_empty=True)


def _took(result: Result) -> str | None:
    return (
        formats.duration(result.finished_at - result.started_at) if result.started_at and result.finished_at else None
    )
