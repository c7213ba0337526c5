"""What an unsaved check would send, and what it would say."""

from collections.abc import Sequence
from datetime import timedelta

import streamlit as st

from console.actions import previews
from console.model.errors import Invalid, QpiError
from console.model.outcomes import Outcome
from console.model.results import Result, RuleResult
from console.model.wording import count, listed
from console.ui import formats, session
from console.ui.builder import controls
from console.ui.builder.draft import Draft
from console.ui.builder.moments import read_as_of
from console.ui.feedback import reported, show_error
from console.ui.tables import show_table
from console.ui.text import literal
from console.ui.verdict import backtest_chart, rule_label, show_result

_ALARMS = (Outcome.FAIL, Outcome.WARNING, Outcome.ERROR)
_LONG_LINES = 25
_COST = (
    "The table's owner can have the warehouse itself refuse bad rows. The console never runs these statements. "
    "Mind the cost: one bad row then fails a whole write, and on Delta, older writers are locked out."
)


def generated_sql(draft: Draft, as_of: str) -> None:
    if not (box := controls.fold("Generated probe SQL", f"{draft.id}.generated", icon=":material/code:")).open:
        return
    with box:
        if isinstance(qpi := draft.parsed(), Invalid):
            st.caption(f"Nothing is sent until the check is complete. {literal(qpi.findings[0].message)}")
            return
        statements = draft.recall(
            "sql",
            (draft.version, as_of),
            lambda: previews.planned_sql(session.context(), session.actor(), qpi, at=read_as_of(as_of)),
        )
        if isinstance(statements, Invalid):
            st.caption("Nothing is sent until the blocking findings below are mended.")
        elif isinstance(statements, QpiError):
            show_error(statements)
        else:
            # One element however many there are, as each rule may bring a statement of its own.
            text = "\n\n".join(f"-- {' '.join(each.purpose.split())}\n{each.sql}" for each in statements)
            st.code(text, "sql", height=480 if text.count("\n") > _LONG_LINES else "content")


def show_trial(trial: previews.Trial) -> None:
    found = trial.verdict
    said = {name: getattr(found, name) for name in ("message", "value", "error", "batch", "score", "rules")}
    show_result(Result("", "", "", found.outcome, **said))
    batch = f" on the batch of {literal(found.batch)}" if found.batch else ""
    st.caption(f"Tried{batch} in {formats.duration(timedelta(seconds=trial.seconds))}. No run was recorded.")


def show_backtest(draft: Draft, results: Sequence[Result]) -> None:
    if not results:
        st.info("There are no past batches to judge. Check the batch's column and the filter.")
        return
    alarms = [result for result in results if result.outcome in _ALARMS]
    judged = f"{count(len(results), 'batch', 'batches')}, from {_batch(results[0])} to {_batch(results[-1])}"
    st.markdown(f"**This would have alarmed on {len(alarms):,} of {literal(judged)}.**")
    if learning := sum(result.outcome is Outcome.INFO for result in results):
        st.caption(f"On {learning:,} of them it had too little history to judge.")
    if rules := _noisiest_first(results):
        chosen = st.selectbox("Rule to draw", rules, key=f"{draft.id}.backtested", width=420)
        backtest_chart(results, rules[chosen], key=f"{draft.id}.band")
    if alarms:
        columns = {
            "Batch": [_batch(result) for result in alarms],
            "Outcome": [formats.status(result) for result in alarms],
            "Rules": [listed([rule.name for rule in result.rules if rule.outcome in _ALARMS], 3) for result in alarms],
            "Message": [result.error or result.message for result in alarms],
        }
        show_table(columns, alt="The batches that would have alarmed", most_rows=7)


def _batch(result: Result) -> str:
    return result.batch or formats.when(result.run_time)


def _noisiest_first(results: Sequence[Result]) -> dict[str, RuleResult]:
    """Those with a band or a limit to draw come before those without."""
    with_place = len({rule.table for rule in results[-1].rules}) > 1
    rules: dict[str, RuleResult] = {}
    alarms: dict[str, int] = {}
    for rule in (rule for result in results for rule in result.rules):
        rules[label := rule_label(rule, with_place=with_place)] = rule
        alarms[label] = alarms.get(label, 0) + (rule.outcome in _ALARMS)
    order = sorted(rules, key=lambda label: (not (rules[label].expected or rules[label].limit), -alarms[label]))
    return {f"{label} ({count(alarms[label], 'alarm')})": rules[label] for label in order}


def hard_rules(draft: Draft) -> None:
    st.caption(_COST)
    if isinstance(qpi := draft.parsed(), Invalid):
        st.caption("Finish the check to see which of its rules can be one.")
        return
    if st.button("Check against today's data", icon=":material/gavel:", key=f"{draft.id}.hard"):
        with reported(), st.spinner("Checking…"):
            draft.notes["hard rules"] = draft.version, previews.hard_rules(session.context(), session.actor(), qpi)
    version, found = draft.notes.get("hard rules", (None, ()))
    if version != draft.version:
        return
    if not found:
        st.info("None of these rules can be a CHECK constraint. It takes a row rule that looks at one row of a table.")
    for each in found:
        st.markdown(f"**{literal(each.rule)}**")
        st.code(each.sql, "sql", wrap_lines=True)
