"""A QPI's rules, bound to the real columns of each dataset that they are about."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from console.checking.browsing import NO_BOUNDS, columns_of, find_table, query_source, table_dataset
from console.checking.job import Job
from console.checking.reader import Reader
from console.definitions.library import Library
from console.definitions.qpi import digest
from console.dialects import syntax
from console.dialects.dialect import Dialect
from console.model.errors import CheckError, QueryError
from console.model.outcomes import Outcome
from console.model.results import RuleResult
from console.rules.kinds.values import Expression
from console.rules.measuring import Term
from console.rules.placeholders import Placeholders
from console.rules.rule import Rule
from console.rules.scope import Dataset, Scope


@dataclass(frozen=True)
class Source:
    """What the warehouse said of one dataset. Binding rules to it asks nothing more."""

    dialect: Dialect
    dataset: Dataset
    tagged_column: str | None = None
    others: Mapping[str, Dataset | CheckError] = field(default_factory=dict)


@dataclass(frozen=True)
class Bound:
    """A rule on one dataset."""

    name: str
    rule: Rule
    scope: Scope
    terms: Mapping[str, Term]
    table: str | None
    column: str | None

    @cached_property
    def identity(self) -> str:
        return self.result(Outcome.INFO, "").identity

    def result(self, outcome: Outcome, message: str) -> RuleResult:
        return RuleResult(self.name, self.rule.kind, outcome, message, self.table, self.column)


@dataclass(frozen=True)
class Target:
    scope: Scope
    rules: tuple[Bound, ...]
    broken: tuple[RuleResult, ...]
    """An Error for each rule that could not be bound."""


def is_rule_fault(error: CheckError) -> bool:
    """Whether the other rules can still be judged: not so after a time-out, or with the warehouse gone."""
    return type(error) in (CheckError, QueryError)


def sources(job: Job, reader: Reader) -> Iterator[Source | tuple[str, CheckError]]:
    """One, or one for each entry of the tag; an entry that is not found comes with its error."""
    qpi, names = job.qpi, {name for rule in job.qpi.rules for name in rule.other_tables}
    others = {name: _or_error(reader, name) for name in sorted(names)}
    if qpi.tag is None:
        yield Source(reader.dialect, _dataset(job, reader), others=others)
        return
    seen = set()
    for entry in job.library.tags[qpi.tag]:
        try:
            dataset, column = _tagged(reader, entry)
        except CheckError as error:
            if not is_rule_fault(error):
                raise
            yield entry, CheckError(f"The tag {qpi.tag} lists {entry}. {error}")
            continue
        if (dataset.label, column) not in seen:
            seen.add((dataset.label, column))
            yield Source(reader.dialect, dataset, column, others)


def _or_error(reader: Reader, name: str) -> Dataset | CheckError:
    try:
        return table_dataset(reader, name)
    except CheckError as error:
        if is_rule_fault(error):
            return error
        raise


def _dataset(job: Job, reader: Reader) -> Dataset:
    if job.qpi.table:
        return table_dataset(reader, job.qpi.table)
    source = query_source(job.qpi.query or "", Placeholders(reader.dialect, job.now, NO_BOUNDS))
    return Dataset("The query", source, columns_of(reader, source))


def _tagged(reader: Reader, entry: str) -> tuple[Dataset, str | None]:
    table, _, column = entry.rpartition(".")
    try:
        find_table(reader, table or entry)
    except CheckError as error:
        if not is_rule_fault(error):
            raise
        table = ""
    dataset = table_dataset(reader, table or entry)
    return dataset, dataset.column(re.sub(r'^"(.+)"$', r"\1", column)).name if table else None


def bind(job: Job, source: Source, bounds: Mapping[str, str] | None = None, *, keeps_times: bool = False) -> Target:
    """Pure: the definition, the columns and the dialect give each rule's SQL."""
    qpi, dialect, dataset = job.qpi, source.dialect, source.dataset
    given = {**(bounds or NO_BOUNDS), **({} if qpi.query else {"table": dialect.inline(dataset.source)})}
    placeholders = _with_column(Placeholders(dialect, job.now, given, keeps_times), source.tagged_column)
    dataset = replace(
        dataset,
        source=query_source(qpi.query, placeholders) if qpi.query else dataset.source,
        filter=dialect.enclosed(placeholders.fill(qpi.where)) if qpi.where else None,
    )
    segments, key = (tuple(map(dataset.column, names)) for names in (qpi.segment_by, qpi.key))
    scope = Scope(dataset, placeholders, qpi.batch, segments, key)
    table = None if qpi.query else dataset.label
    rules, broken, aliases = [], [], set[str]()
    for name, written in zip(qpi.rule_names, qpi.rules, strict=True):
        rule = completed(written, job.library, source.tagged_column)
        try:
            rules.append(_bound(name, rule, replace(scope, alias=_alias(name, aliases)), source, table))
        except CheckError as error:
            column = source.tagged_column or ", ".join(rule.column_names) or None
            broken.append(RuleResult(name, rule.kind, Outcome.ERROR, str(error), table, column))
    return Target(scope, tuple(rules), tuple(broken))


def completed(rule: Rule, library: Library, tagged_column: str | None) -> Rule:
    """With its snippet's SQL, and the column that its tag implies."""
    if isinstance(rule, Expression) and rule.use:
        rule = rule.model_copy(update={"sql": library.snippets[rule.use]})
    if tagged_column and "column" in type(rule).model_fields and not rule.column_names:
        return rule.model_copy(update={"column": tagged_column})
    return rule


def _bound(name: str, rule: Rule, scope: Scope, source: Source, table: str | None) -> Bound:
    if rule.needs_column:
        raise CheckError(f"The tag lists the table {table}, and this rule needs a column. List table.column instead.")
    columns = [scope.column(each).name for each in rule.column_names]
    others = {}
    for other in rule.other_tables:
        if isinstance(found := source.others[other], CheckError):
            raise found
        others[other] = found
    placeholders = _with_column(scope.placeholders, columns[0] if len(columns) == 1 else None)
    scope = replace(scope, others=others, placeholders=placeholders)
    rule.joins(scope)  # so that a fault in them is this rule's alone
    return Bound(name, rule, scope, rule.terms(scope), table, source.tagged_column or ", ".join(columns) or None)


def _with_column(placeholders: Placeholders, column: str | None) -> Placeholders:
    if column is None:
        return placeholders
    return replace(
        placeholders, given={**placeholders.given, "column": placeholders.dialect.inline(syntax.name(column))}
    )


def _alias(name: str, taken: set[str]) -> str:
    """Needs no quotes, and with its suffixes fits PostgreSQL's 63 characters."""
    alias = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:36]
    if not alias[:1].isalpha() or alias == "total" or alias in taken:
        alias = f"rule_{alias[:24]}_{digest(name)[:6]}"
    taken.add(alias)
    return alias
