"""A tidy copy of a CSV file that DuckDB would misread: no titles, empty rows, footer or ragged rows."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

from console.model.wording import count
from console.settings import FileOptions
from console.warehouses.deadline import Deadline
from console.warehouses.folder.csv_layout import Layout
from console.warehouses.folder.csv_text import Record, all_figures, filled, filled_rows, is_figure, lines_of, opened
from console.warehouses.folder.unreadable import Unreadable

_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt\w*|totaa?le?|suma):?", re.IGNORECASE)


def is_plain(path: Path, layout: Layout, options: FileOptions) -> bool:
    """Whether DuckDB may try the file itself, which is many times as fast as making a tidy copy."""
    unusual = (
        layout.lines_above or layout.spaced or options.skip_footer or options.null_values or len(layout.names) == 1
    )
    if unusual or options.encoding != FileOptions.encoding or path.suffix.lower() == ".gz" or not layout.names[-1]:
        return False
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 8192))
        tail = file.read().decode(errors="replace")  # the cut may fall inside a character
    ending = filled_rows(tail.splitlines(keepends=True)[-20:], layout.delimiter)
    return bool(ending) and not _may_be_footer(ending[-1][1])


def _may_be_footer(cells: list[str]) -> bool:
    first = next((cell.strip() for cell in cells if cell.strip()), "")
    return bool(_TOTAL.fullmatch(first)) or (filled(cells) == 1 and " " in first and not is_figure(first))


def write_tidy(path: Path, layout: Layout, options: FileOptions, copy: Path, deadline: Deadline) -> None:
    """The table's rows alone, as UTF-8 with commas. Raises for a row that does not fit."""
    width = len(layout.names)
    with opened(path, options) as file, copy.open("w", encoding="utf-8", newline="") as output:
        writer = csv.writer(output, quoting=csv.QUOTE_ALL)
        recent: deque[Record] = deque(maxlen=20)
        for record in _without_footer(_records(file, layout), options.skip_footer or 0):
            line, cells = record
            if len(cells) < width or (len(cells) > width and filled(cells[width:])):
                raise _ragged(line, cells, layout)
            writer.writerow(cells[:width])
            recent.append(record)
            if not line % 10_000:
                deadline.check()
    if options.skip_footer is None and len(recent) > 1 and _is_footer([cells for _, cells in recent]):
        cause = f"its last row, line {recent[-1][0]} ({layout.delimiter.join(recent[-1][1])[:60]}), looks like a footer"
        raise Unreadable(cause, "skip_footer = 1 to leave it out, or skip_footer = 0 if it is data")


def _is_footer(rows: list[list[str]]) -> bool:
    *body, last = rows
    if not _may_be_footer(last):
        return False
    column = next(index for index, cell in enumerate(last) if cell.strip())
    label = last[column].strip()
    is_total = _TOTAL.fullmatch(label) and any(map(is_figure, last)) and all(row[column] != label for row in body)
    return len(last) > 1 and bool(is_total or all_figures(body, column))


def _ragged(line: int, cells: list[str], layout: Layout) -> Unreadable:
    shown = layout.delimiter.join(cells)[:60]
    cause = f"line {line} ({shown}) has {count(len(cells), 'field')} where the header has {len(layout.names)}"
    mend = "skip_footer, skip_rows or delimiter if it is a footer, a title or another separator; else mend that line"
    return Unreadable(cause, mend)


def _records(file: TextIO, layout: Layout) -> Iterator[Record]:
    """Empty rows are left out, except between the rows of a single column, where that is how NULL is written."""
    lines = lines_of(file, layout.lines_above)
    reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=layout.spaced, strict=True)
    line, blanks = layout.lines_above, 0
    try:
        for cells in islice(reader, layout.has_header, None):
            line = layout.lines_above + reader.line_num
            if "".join(cells).strip() or (cells and len(layout.names) == 1):
                yield from [(line, [""])] * blanks
                yield line, cells
                blanks = 0
            elif len(layout.names) == 1:
                blanks += 1
    except csv.Error as error:
        place = f"the row after line {max(line, layout.lines_above + 1)}"
        raise Unreadable(
            f'a quote in {place} is out of place ({error}). Close it, or write a " in text as "".'
        ) from None


def _without_footer(records: Iterator[Record], rows: int) -> Iterator[Record]:
    held: deque[Record] = deque()
    for record in records:
        held.append(record)
        if len(held) > rows:
            yield held.popleft()
