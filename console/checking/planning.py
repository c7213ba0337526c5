"""Every statement that a run may send, shown beforehand. Only the columns are asked of the warehouse."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from console.checking import arrivals, counterparts, increments, probe_form, profiles
from console.checking.bad_rows import records_query, row_rules
from console.checking.batches import Batches
from console.checking.history import depth_of, learns_from_batches
from console.checking.inspection import Inspection, batch_depth, beyond_marker, find_window, whole_target
from console.checking.job import Job
from console.checking.known_rows import known_query
from console.checking.precheck import check_selection, refuse_blocked
from console.checking.probes import probe_sql
from console.checking.reader import Reader, open_reader
from console.checking.samples import sample_query
from console.checking.scans import Wrap, chunks, listing_queries, scan_query
from console.checking.targets import Bound, Source, bind, sources
from console.checking.windows import Window
from console.dialects.syntax import Expr
from console.model.errors import CheckError, Refused
from console.model.outcomes import Mode
from console.rules.kinds.metrics import Reconcile
from console.rules.measuring import Rows

Step = tuple[str, Expr]


@dataclass(frozen=True)
class Statement:
    purpose: str
    sql: str
    """A value that is known only at run time stands as `{{{its_name}}}`. Empty for a rule that cannot run."""


@dataclass(frozen=True)
class HandOver:
    sql: str
    lost: list[str]
    """What the rules do that the probe will not."""


def planned_sql(job: Job) -> list[Statement]:
    """Should a shared statement fail, it is also sent with fewer rules, to find the one at fault."""
    check_selection(job.qpi, job.selection)
    refuse_blocked(job)
    if not job.qpi.rules:
        return [Statement("The probe", probe_sql(job))]
    statements = []
    with open_reader(job) as reader:
        for source in sources(job, reader):
            statements += (
                _of_source(job, reader, source) if isinstance(source, Source) else [Statement(str(source[1]), "")]
            )
    return statements


def as_probe(job: Job) -> HandOver:
    """Raises Refused, with the reason, where the rules cannot be one."""
    refuse_blocked(job)
    qpi = job.qpi
    if obstacle := probe_form.obstacle(qpi):
        raise Refused(obstacle)
    with open_reader(job) as reader:
        source = next(sources(job, reader))
    assert isinstance(source, Source), "only a tag's entry can be missing"
    target = bind(job, source, keeps_times=True)
    if target.broken:
        raise Refused(f"Mend the rule {target.broken[0].name} first. {target.broken[0].message}")
    rows = Rows(target.scope, Batches(target.scope, qpi.batch).any_time_condition() if qpi.batch else None)
    probe = probe_form.as_probe_query(qpi, target.rules, scan_query(rows, target.rules))
    return HandOver(source.dialect.statement(probe), probe_form.losses(qpi))


def _of_source(job: Job, reader: Reader, source: Source) -> list[Statement]:
    whole, first = whole_target(job, source), list[Step]()
    if job.mode is Mode.INCREMENTAL:
        axis = beyond_marker(job, source, whole)
        lower = increments.lower_edge(job, axis)
        first, window = (
            [("Find the new rows", axis.highest_query(lower))],
            increments.increment(axis, lower, "upper_bound"),
        )
    elif job.mode is Mode.FULL and job.qpi.batch and not job.qpi.batch.grain:
        batches = Batches(whole.scope, job.qpi.batch)
        first = [("Look for stamps that are no times", batches.newest_query())] if batches.column.is_text else []
        first.append(("Find the newest load", batches.stamps_query(batch_depth(whole))))
        window = Window(batches.column.within("batch_start", "batch_end"))
    else:
        window = find_window(job, reader, source, whole)
    look = Inspection(job, reader, source, whole, window)
    steps = [*first, *_measuring(look), *_history(look), *_extras(look)]
    statements = [Statement(purpose, source.dialect.statement(query)) for purpose, query in steps]
    statements += [_counterpart(look, bound) for bound in look.target.rules if isinstance(bound.rule, Reconcile)]
    statements += [Statement(f"The rule {each.name} cannot run. {each.message}", "") for each in look.target.broken]
    return (
        [replace(each, purpose=f"{source.dataset.label}: {each.purpose}") for each in statements]
        if job.qpi.tag
        else statements
    )


def _scan(purpose: str, rows: Rows, rules: list[Bound], batches: int = 1, wrap: Wrap | None = None) -> Iterator[Step]:
    for some in chunks(rules):
        query = scan_query(rows, some, batches)
        yield purpose, wrap(query) if wrap else query
    for bound in rules:
        for query in listing_queries(rows, bound, batches).values():
            yield f"{purpose}: count the values of {bound.column}", query


def _measuring(look: Inspection) -> Iterator[Step]:
    yield from _scan("Measure", look.rows, look.scanned_rules, wrap=look.wrap)
    for bound in look.ageing_rules:
        for rows in look.ageing_rows(bound, (look.window.start or "batch_start") if look.batches else None):
            yield from _scan(f"Find the newest {bound.column}", rows, [bound])


def _history(look: Inspection) -> Iterator[Step]:
    if not (batches := look.batches):
        return
    if learning := list(filter(learns_from_batches, look.target.rules)):
        rows = batches.rows_between("history_start", look.window.start or "batch_start")
        yield from _scan("Measure earlier batches", rows, learning, batch_depth(look.whole))
        before = look.window.start or "batch_start"
        yield "If the earliest of those is empty: find the first rows", batches.started_query(before)
    for bound in filter(depth_of, look.ageing_rules):
        yield f"Learn the cadence of {bound.column}", arrivals.arrivals_query(bound, arrivals.earlier_times(bound))
    yield "If the batch is empty: find the newest that is not", batches.newest_query()


def _extras(look: Inspection) -> Iterator[Step]:
    job, rows, rules = look.job, look.rows, row_rules(look.target.rules)
    for bound in rules:
        if job.qpi.key:
            yield f"If {bound.name} has known rows: count them", known_query(rows, bound, None)
        if query := sample_query(job, rows, bound):
            yield f"If {bound.name} fails: sample its bad rows", query
    if job.qpi.records:
        yield "Write the records", records_query(rows, rules, only_bad=not job.qpi.records.good)
    if job.qpi.profile:
        whole = profiles.unsegmented(rows)
        yield from _scan("Profile", whole, profiles.counting_rules(job, whole))
        yield from _scan("Profile the columns that have few values", whole, profiles.listing_rules(job, whole))


def _counterpart(look: Inspection, bound: Bound) -> Statement:
    try:
        with counterparts.counterpart(look.job, look.reader, bound, look.same_rows) as (there, rows, other):
            return Statement(f"Measure {other.scope.dataset.label}", there.dialect.statement(scan_query(rows, [other])))
    except CheckError as error:
        return Statement(f"The rule {bound.name} cannot run. {error}", "")
