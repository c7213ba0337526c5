"""The type of each CSV column. A column has one only if every value in the file is written in one way that gives it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb

from console.settings import FileOptions
from console.warehouses.csv_layout import Unreadable, doubt
from console.warehouses.duckdb_instances import listing, literal

_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Spelling:
    """One way to write values. In `reading`, `@` stands for the text; it gives NULL for what is no such value."""

    pattern: str
    reading: str
    option: str = ""
    """The per-file option that chooses between it and its rivals."""
    choice: str = ""

    def read(self, column: str) -> str:
        return self.reading.replace("@", f"trim({column})")

    def fits(self, column: str) -> str:
        matches = f"regexp_full_match(trim({column}), {literal(self.pattern)})"
        return f"coalesce(trim({column}) = '' OR ({matches} AND {self.read(column)} IS NOT NULL), true)"


def _numbers(point: str, other: str) -> Iterator[Spelling]:
    """A leading zero makes a code, not a number; and so do more digits than a DOUBLE holds."""
    mark, group = re.escape(point), f"[{other} '\u2019\u00a0\u202f]"
    whole = rf"(0|[1-9]\d{{0,15}}|[1-9]\d{{0,2}}({group}\d{{3}}){{1,5}})"
    bare = f"regexp_replace(@, {literal(group)}, '', 'g')"
    yield Spelling(rf"[-+]?{whole}", f"try_cast({bare} AS BIGINT)", "decimal", point)
    fraction = rf"[-+]?(({whole}({mark}\d*)?|{mark}\d+)([eE][-+]?\d+)?|(?i:nan|inf|infinity))"
    yield Spelling(fraction, f"try_cast(replace({bare}, ',', '.') AS DOUBLE)", "decimal", point)


def _dates(pattern: str, days: Sequence[str], order: str = "") -> Iterator[Spelling]:
    option = "date_order" if order else ""
    yield Spelling(pattern, f"try_strptime(@, {listing(days)})::DATE", option, order)
    clocks = ("", " %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p")
    times = listing([day + clock for day in days for clock in clocks])
    clock = r"( \d\d?:\d\d(:\d\d(\.\d{1,6})?)?( [AaPp][Mm])?)?"
    yield Spelling(f"({pattern}){clock}", f"try_strptime(@, {times})", option, order)


def _spellings() -> Iterator[Spelling]:
    yield Spelling(r"[-+]?(0|[1-9][0-9]*)", "try_cast(@ AS BIGINT)")
    yield from _numbers(".", ",")
    yield from _numbers(",", ".")
    yield Spelling("(?i:true|false)", "try_cast(@ AS BOOLEAN)")
    day, clock = r"\d{4}-\d\d?-\d\d?", r"[T ]\d\d?:\d\d(:\d\d(\.\d+)?)?"
    yield Spelling(day, "try_cast(@ AS DATE)")
    yield Spelling(f"{day}({clock})?", "try_cast(@ AS TIMESTAMP)")
    with_seconds = r"regexp_replace(@, '([T ]\d+:\d\d)([Z+-])', '\1:00\2')"
    yield Spelling(rf"{day}{clock}(Z| UTC|[-+]\d\d(:?\d\d)?)", f"try_cast({with_seconds} AS TIMESTAMPTZ)")
    for mark in "/.-":
        short, between = r"\d\d?", re.escape(mark)
        yield from _dates(between.join([r"\d{4}", short, short]), [mark.join(["%Y", "%m", "%d"])])
        for order, parts in (("dmy", ["%d", "%m"]), ("mdy", ["%m", "%d"])):
            yield from _dates(between.join([short, short, r"\d{4}"]), [mark.join([*parts, "%Y"])], order)
            two = r"\d\d" if mark == "." else short  # 1.2.10 is a version
            yield from _dates(between.join([two, two, r"\d\d"]), [mark.join([*parts, "%y"])], order)
        yield from _dates(between.join([r"\d\d"] * 3), [mark.join(["%y", "%m", "%d"])], "ymd")
    month = "[A-Za-z]{3,9}"
    yield from _dates(rf"\d\d?[ -]{month}[ -]\d{{4}}", ["%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%d-%B-%Y"])
    yield from _dates(rf"\d\d?-{month}-\d\d", ["%d-%b-%y"])
    yield from _dates(rf"{month} \d\d?,? \d{{4}}", ["%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"])


_SPELLINGS = tuple(_spellings())
_MEANINGS = {
    ".": "a decimal point",
    ",": "a decimal comma",
    "dmy": "the day first",
    "mdy": "the month first",
    "ymd": "the year first",
}


def typed_columns(
    rows: str,
    names: dict[str, str],
    delimiter: str,
    path: Path,
    options: FileOptions,
    cursor: duckdb.DuckDBPyConnection,
) -> dict[str, str]:
    """For each column of text in the query `rows`, the expression that reads it. `names` has the users' names."""

    def aggregates(expressions: Sequence[str]) -> tuple[object, ...]:
        return cursor.execute(f"SELECT {', '.join(expressions)} FROM ({rows})").fetchall()[0]

    # This first pass also reads every field, so a row that is out of shape shows now.
    examples = aggregates([f"min(nullif(trim({column}), ''))" for column in names])
    sample = cursor.execute(f"{rows} LIMIT {_SAMPLE_ROWS}").fetchall()
    candidates = {
        column: _candidates([example, *(row[place] for row in sample)], options)
        for place, (column, example) in enumerate(zip(names, examples, strict=True))
        if example and names[column] not in options.text_columns
    }
    fitting = _fitting(candidates, aggregates)
    settled = {(each[0].option, each[0].choice) for each in fitting.values() if len(each) == 1}
    readings = {column: column for column in names}
    for column, rivals in fitting.items():
        chosen = [each for each in rivals if (each.option, each.choice) in settled]
        if len(chosen) != 1:
            differs = " OR ".join(f"{rivals[0].read(column)} <> {other.read(column)}" for other in rivals[1:])
            (example,) = aggregates([f"min({column}) FILTER ({differs})"]) if differs else (None,)
            chosen = rivals if example is None else _by_custom(rivals, str(example), delimiter)
            if not chosen:
                raise _ambiguous(names[column], str(example), rivals, path)
        readings[column] = chosen[0].read(column)
    return readings


def _candidates(values: Sequence[object], options: FileOptions) -> list[Spelling]:
    texts = {str(value).strip(" ") for value in values if value is not None} - {""}
    return [
        spelling
        for spelling in _SPELLINGS
        if (not spelling.option or getattr(options, spelling.option) in (None, spelling.choice))
        and all(re.fullmatch(spelling.pattern, text) for text in texts)
    ]


def _fitting(
    candidates: dict[str, list[Spelling]], aggregates: Callable[[Sequence[str]], tuple[object, ...]]
) -> dict[str, list[Spelling]]:
    """For each column, the first spelling that fits the whole file, with its rivals that fit too. Mostly one pass."""
    fitting: dict[str, list[Spelling]] = {}
    while trying := [
        (column, spelling)
        for column, left in candidates.items()
        if column not in fitting
        for spelling in left
        if spelling is left[0] or (spelling.option and spelling.option == left[0].option)
    ]:
        verdicts = aggregates([f"bool_and({spelling.fits(column)})" for column, spelling in trying])
        for (column, spelling), fits in zip(trying, verdicts, strict=True):
            candidates[column].remove(spelling)
            if fits and all(other.choice != spelling.choice for other in fitting.get(column, ())):
                fitting.setdefault(column, []).append(spelling)
    return fitting


def _by_custom(rivals: list[Spelling], example: str, delimiter: str) -> list[Spelling]:
    """Where commas separate fields, a point is a decimal point. Dates with points start with the day."""
    if rivals[0].option == "decimal":
        return [each for each in rivals if each.choice == "." and delimiter == "," and "," not in example]
    return [each for each in rivals if each.choice == "dmy" and re.match(r"\s*\d+\.", example)]


def _ambiguous(name: str, example: str, rivals: list[Spelling], path: Path) -> Unreadable:
    meanings = " or ".join(_MEANINGS[each.choice] for each in rivals)
    choices = " or ".join(f'{each.option} = "{each.choice}"' for each in rivals)
    return doubt(f"{example} in the column {name} is ambiguous: it could have {meanings}", path, choices)
