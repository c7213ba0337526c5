"""A few of each failed rule's bad rows."""

from collections.abc import Sequence

from sqlglot import exp

from console.checking.bad_rows import bad_rows_query
from console.checking.job import Job
from console.checking.known_rows import accepted, key_of, take_known
from console.checking.reader import Reader
from console.checking.scans import scalars
from console.checking.targets import Bound
from console.model.columns import Column
from console.model.results import Sample
from console.rules.measuring import Rows

MOST_RULES = 50
"""Each sample is a query, so only the first so many failed rules of a dataset get one."""


def visible(job: Job, columns: Sequence[Column]) -> list[Column]:
    hidden = {name.casefold() for name in job.qpi.samples.exclude}
    return [column for column in columns if column.name.casefold() not in hidden]


def sample_query(job: Job, rows: Rows, bound: Bound) -> exp.Select | None:
    shown = visible(job, rows.scope.dataset.columns)
    if not shown or not job.qpi.samples.limit:
        return None
    known = accepted(job, bound).total()
    columns = list(dict.fromkeys([*shown, *(rows.scope.row_key if known else ())]))
    return bad_rows_query(rows, bound, columns, job.qpi.samples.limit + known)


def take_sample(job: Job, reader: Reader, rows: Rows, bound: Bound) -> Sample | None:
    if (query := sample_query(job, rows, bound)) is None:
        return None
    shown, left = visible(job, rows.scope.dataset.columns), accepted(job, bound)
    found = reader.rows(query)
    if left:
        columns = list(dict.fromkeys([*shown, *rows.scope.row_key]))
        places = [columns.index(column) for column in rows.scope.row_key]
        found = [row for row in found if not take_known(left, key_of(bound, (row[place] for place in places)))]
    names = [column.name for column in shown]
    kept = tuple(
        dict(zip(names, scalars(rows.scope, shown, row), strict=True)) for row in found[: job.qpi.samples.limit]
    )
    return Sample(bound.name, bound.table, reader.dialect.statement(bad_rows_query(rows, bound, shown)), kept)
