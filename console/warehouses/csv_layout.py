"""Where the table is in a CSV file: its separator, its header, and what stands above and below it."""

import csv
import gzip
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from console.model.wording import count
from console.settings import FileOptions
from console.warehouses.deadline import Deadline

LINE_CHARACTERS = 2_000_000
_HEAD_LINES = 500
_DELIMITERS = ",;\t|"
_FIGURE = re.compile(r"[-+]?[.,]?\d[\d.,:/ T+-]*Z?")
_YEAR = re.compile(r"(19|20)\d\d")
_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|sum|summe|gesamt\w*|totaa?le?|suma):?", re.IGNORECASE)

csv.field_size_limit(max(csv.field_size_limit(), LINE_CHARACTERS))

Record = tuple[int, list[str]]
"""A row's place in lines, and its cells."""


class Unreadable(Exception):
    """Why a file is not a table, and the mend."""


def doubt(cause: str, path: Path, option: str) -> Unreadable:
    return Unreadable(f'{cause}. In qpi.toml, under [warehouses.NAME.files."{path.name}"], set {option}.')


@dataclass(frozen=True)
class Layout:
    delimiter: str
    names: tuple[str, ...]
    """One for each column, "" where the header has none."""
    lines_above: int
    """The lines before the header, or before the first row where there is no header."""
    has_header: bool
    spaced: bool
    """Whether a space follows each separator."""


def find_layout(path: Path, options: FileOptions) -> Layout:
    with _opened(path, options) as file:
        lines = list(islice(_lines(file, options.skip_rows or 0), _HEAD_LINES))
    above = options.skip_rows or 0
    declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0]) if lines else None  # Excel's own hint
    if declared:
        lines, above = lines[1:], above + 1
    delimiter = options.delimiter or (declared[1] if declared else _delimiter(lines, path))
    rows = _head(lines, delimiter)
    if not rows:
        raise Unreadable("it is empty. A table needs at least its header line.")
    first = 0 if options.skip_rows is not None else _header_index(rows, above, path)
    start, cells = rows[first]
    if options.header is None and any(_is_figure(cell) and not _YEAR.fullmatch(cell.strip()) for cell in cells):
        shown = delimiter.join(cells)[:60]
        mend = "header = false if it has none, or header = true if that is it"
        raise doubt(f"line {above + start + 1} ({shown}) looks like data, not like a header", path, mend)
    has_header = options.header is not False
    names = tuple(cell.strip() if has_header else "" for cell in cells)
    spaced = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])
    if spaced:
        names = tuple(name.strip('"') for name in names)
    return Layout(delimiter, names, above + start, has_header, spaced)


def _head(lines: list[str], delimiter: str) -> list[Record]:
    """The rows that hold anything, each with the number of lines before it."""
    reader, rows, start = csv.reader(lines, delimiter=delimiter), [], 0
    try:
        for cells in reader:
            if _filled(cells):
                rows.append((start, cells))
            start = reader.line_num
    except csv.Error:
        pass  # a quote that this separator leaves open; reading the whole file reports it
    return rows


def _delimiter(lines: list[str], path: Path) -> str:
    """The one that cuts the most rows into the same number of cells."""
    scores = {}
    for delimiter in _DELIMITERS:
        widths = [len(cells) for _, cells in _head(lines, delimiter)]
        if split := [width for width in widths if width > 1]:
            width, agreeing = max(Counter(split).items(), key=lambda item: item[::-1])
            first = next(index for index, each in enumerate(widths) if each > 1)
            if 2 * len(split) > len(widths) - first and (len(split) > 1 or first == 0):
                scores[delimiter] = (agreeing, width)
    best = [delimiter for delimiter, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise doubt(f"both {best[0]!r} and {best[1]!r} could be its separator", path, 'delimiter = ";", or the other')
    return best[0] if best else ","


def _header_index(rows: list[Record], above: int, path: Path) -> int:
    """Past the titles: rows of one cell, and rows of notes narrower than a header that figures follow."""
    table = [cells for _, cells in rows]
    width = Counter(len(cells) for cells in table if len(cells) > 1).most_common(1)
    if not width or 2 * width[0][1] < sum(len(cells) == 1 for cells in table[-width[0][1] * 2 :]):
        return 0
    first = next((index for index, cells in enumerate(table) if not _is_title(cells)), 0)
    for index in range(first + 1, min(first + 20, len(table) - 1)):
        cells, below = table[index], table[index + 1 :]
        if _filled(cells) < len(cells) or any(map(_is_figure, cells)) or len(cells) != width[0][0]:
            continue
        figures = sum(_all_figures(below, column) for column in range(len(cells)))
        notes = [each for each in table[first:index] if not _is_title(each)]
        if figures and all(not any(cell.strip() for cell in each[len(cells) - 1 :]) for each in notes):
            if all(2 * _filled(each) <= len(cells) or len(each) < len(cells) for each in notes):
                return index
        elif index > first + 1 or not (figures > 1 or (figures and _is_sentence(table[first], cells))):
            break
        lines = (above + rows[first][0], above + rows[index][0])
        cause = f"either line {lines[0] + 1} or line {lines[1] + 1} could be its header"
        raise doubt(cause, path, f"skip_rows = {lines[0]} or skip_rows = {lines[1]}, the lines above the header")
    return first


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell.strip()))


def _is_title(cells: list[str]) -> bool:
    """`,amount` is not one: that is a header whose first column has no name."""
    return _filled(cells) == 1 and (bool(cells[0].strip()) or len(cells) > 2)


def _is_sentence(cells: list[str], header: list[str]) -> bool:
    return cells[-1].startswith(" ") and not header[-1].startswith(" ")


def _all_figures(rows: list[list[str]], column: int) -> bool:
    values = [cells[column] for cells in rows if column < len(cells) and cells[column].strip()]
    return bool(values) and all(map(_is_figure, values))


def is_plain(path: Path, layout: Layout, options: FileOptions) -> bool:
    """Whether DuckDB may try the file itself, which is many times as fast as making a tidy copy."""
    unusual = (
        layout.lines_above or layout.spaced or options.skip_footer or options.null_values or len(layout.names) == 1
    )
    if unusual or options.encoding != FileOptions.encoding or path.suffix.lower() == ".gz" or not layout.names[-1]:
        return False
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 8192))
        ending = _head(file.read().decode(errors="replace").splitlines(keepends=True)[-20:], layout.delimiter)
    return bool(ending) and not _may_be_footer(ending[-1][1])


def _may_be_footer(cells: list[str]) -> bool:
    first = next((cell.strip() for cell in cells if cell.strip()), "")
    return bool(_TOTAL.fullmatch(first)) or (_filled(cells) == 1 and " " in first and not _is_figure(first))


def write_tidy(path: Path, layout: Layout, options: FileOptions, copy: Path, deadline: Deadline) -> None:
    """The table's rows alone, as UTF-8 with commas. Raises for a row that does not fit."""
    width = len(layout.names)
    with _opened(path, options) as file, copy.open("w", encoding="utf-8", newline="") as output:
        writer = csv.writer(output, quoting=csv.QUOTE_ALL)
        recent: deque[Record] = deque(maxlen=20)
        for record in _without_footer(_records(file, layout, path), options.skip_footer or 0):
            line, cells = record
            if len(cells) < width or (len(cells) > width and _filled(cells[width:])):
                raise _ragged(line, cells, layout, path)
            writer.writerow(cells[:width])
            recent.append(record)
            if not line % 10_000:
                deadline.check()
    if options.skip_footer is None and len(recent) > 1 and _is_footer([cells for _, cells in recent]):
        cause = f"its last row, line {recent[-1][0]} ({layout.delimiter.join(recent[-1][1])[:60]}), looks like a footer"
        raise doubt(cause, path, "skip_footer = 1 to leave it out, or skip_footer = 0 if it is data")


def _is_footer(rows: list[list[str]]) -> bool:
    *body, last = rows
    if not _may_be_footer(last):
        return False
    column = next(index for index, cell in enumerate(last) if cell.strip())
    label = last[column].strip()
    is_total = _TOTAL.fullmatch(label) and any(map(_is_figure, last)) and all(row[column] != label for row in body)
    return len(last) > 1 and bool(is_total or _all_figures(body, column))


def _ragged(line: int, cells: list[str], layout: Layout, path: Path) -> Unreadable:
    shown = layout.delimiter.join(cells)[:60]
    cause = f"line {line} ({shown}) has {count(len(cells), 'field')} where the header has {len(layout.names)}"
    mend = "skip_footer, skip_rows or delimiter if it is a footer, a title or another separator; else mend that line"
    return doubt(cause, path, mend)


def _records(file: TextIO, layout: Layout, path: Path) -> Iterator[Record]:
    """Empty rows are left out, except between the rows of a single column, where that is how NULL is written."""
    lines = _lines(file, layout.lines_above)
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


def _lines(file: TextIO, skipped: int) -> Iterator[str]:
    for line in islice(iter(lambda: file.readline(LINE_CHARACTERS), ""), skipped, None):
        if len(line) == LINE_CHARACTERS:
            raise Unreadable(f"a line is longer than the limit of {LINE_CHARACTERS:,} characters.")
        if "\0" in line:
            raise UnicodeError
        yield line


@contextmanager
def _opened(path: Path, options: FileOptions) -> Iterator[TextIO]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=options.encoding, newline="") as file:
            yield file
    except UnicodeError:
        expected = "UTF-8" if options.encoding == FileOptions.encoding else options.encoding
        mend = 'encoding = "cp1252" for a CSV file from Excel on Windows, or "utf-16" for its Unicode text'
        raise doubt(f"it is not {expected} text", path, mend) from None
