"""The one reader of tables, as people and spreadsheets save them: logs, waypoints and lists of signs.

`read_table` reads a whole one. A log is built from the same parts a line at a time, since the simulator appends to
files that were re-saved in another form.
"""

import csv
import itertools
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from data.downloads import refuse_packed, refuse_placeholder
from data.images import PICTURE_SUFFIXES
from data.unity_text import parse_number
from lapwise.common.errors import InputError

Patterns = Mapping[str, Sequence[str]]  # for each column, the names that it may have

SEPARATORS = "\t;|,"  # the comma is last, since it may be a decimal mark
PADDING = " \t\"'\xa0\ufeff"
MAX_LINE_CHARACTERS = 100_000
MAX_LINES_IN_A_CELL = 20
SAMPLED_LINES = 200

_SUFFIXES = tuple(PICTURE_SUFFIXES)
_CLOSES_A_CELL = re.compile(rf'(?:[^"]|"")*+"(?:[{SEPARATORS}]|$)')
_GROUPED = re.compile(r"[-−(]?\d{1,3}([,. '])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+[-)]?")
_SPREADSHEET_ERROR = re.compile(r"#[¡¿]?[A-Z][A-Z/0]*[!?]?")
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


def read_text(path: Path, max_bytes: int) -> str:
    """A table's text, from UTF-8 or UTF-16, with every line end as `\\n`."""
    refuse_placeholder(path)
    refuse_packed(path)
    if path.stat().st_size > max_bytes:
        raise InputError(f"{path} is over the limit of {max_bytes // 10**6} MB. Split it, or give fewer rows.")
    content = path.read_bytes()
    text = content.decode(json.detect_encoding(content), "replace")
    if "\0" in text[:16]:
        raise InputError(f"{path} is not text. Give a CSV file.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_lines(text: str) -> list[str]:
    """The lines. A quoted cell with line breaks is joined onto its first line, leaving the others empty."""
    lines = text.split("\n")
    unclosed = [index for index, line in enumerate(lines) if line.count('"') % 2] if '"' in text else []
    for first, last in itertools.pairwise(unclosed):
        if lines[first] and last - first < MAX_LINES_IN_A_CELL and _CLOSES_A_CELL.match(lines[last]):
            lines[first : last + 1] = [" ".join(lines[first : last + 1]), *[""] * (last - first)]
    return lines


def split_cells(line: str, separator: str) -> list[str]:
    """The cells, which may still have PADDING round them."""
    if '"' not in line:
        return line.split(separator)
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    # A spreadsheet that expects another separator saves the whole line as one quoted cell.
    return cells[0].split(separator) if len(cells) == 1 else cells


def is_decoration(line: str) -> bool:
    """An empty row, the code fence of a pasted table, or a row of totals."""
    first = re.split(f"[{SEPARATORS}]", line.lstrip(PADDING + SEPARATORS), maxsplit=1)[0].strip(PADDING)
    return not first or first.startswith("```") or bool(_TOTAL.fullmatch(first))


def is_picture(cell: str) -> bool:
    return cell.rstrip(PADDING)[-5:].lower().endswith(_SUFFIXES)


def column_name(cell: str) -> str:
    """`Class ID`, `class_id` and `ClassId` are all `classid`."""
    return re.sub(r"[\W_]", "", cell.lower())


def find_column(names: Sequence[str], patterns: Sequence[str]) -> int | None:
    """The first column whose whole name fits, trying each pattern in turn."""
    fits = (index for pattern in patterns for index, name in enumerate(names) if re.fullmatch(pattern, name))
    return next(fits, None)


def cell_number(cell: str, unit: str = "") -> float:
    """A number in any system's format, perhaps followed by `unit`. Raises ValueError.

    A lone mark is the decimal one. Thousands are recognised only where a different decimal mark follows them.
    """
    text = unicodedata.normalize("NFKC", cell).strip(PADDING).removesuffix(unit).rstrip()
    if len(text) > 6 and (grouped := _GROUPED.fullmatch(text)):
        text = text.replace(grouped[1], "")
    return parse_number(text)


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    path: Path
    columns: dict[str, int]  # where each one that was asked for is
    rows: list[Row]

    def texts(self, column: str) -> list[str]:
        texts = [self._cell(row, column) for row in self.rows]
        if "" in texts:
            raise self._fault(self.rows[texts.index("")], column, "empty")
        return texts

    def numbers(self, column: str, unit: str = "") -> list[float]:
        numbers = []
        for row in self.rows:
            try:
                numbers.append(cell_number(self._cell(row, column), unit))
            except ValueError:
                raise self._fault(row, column, "not a number") from None
        return numbers

    def whole_numbers(self, column: str, allowed: range) -> list[int]:
        numbers = self.numbers(column)
        for row, number in zip(self.rows, numbers, strict=True):
            if not number.is_integer() or int(number) not in allowed:
                raise self._fault(row, column, f"not a whole number from {allowed[0]} to {allowed[-1]}")
        return list(map(int, numbers))

    def _cell(self, row: Row, column: str) -> str:
        index = self.columns[column]
        return row.cells[index] if index < len(row.cells) else ""

    def _fault(self, row: Row, column: str, fault: str) -> InputError:
        shown = f" ({cell[:40]!r})" if (cell := self._cell(row, column)) else ""
        return InputError(f"Line {row.line} of {self.path}: its {column} is {fault}{shown}. Correct or delete it.")


def read_table(
    path: Path, wanted: Patterns, max_bytes: int, *, in_order: bool = False, optional: Patterns | None = None
) -> Table:
    """The rows of a table, without titles, `#` comments and empty rows.

    `wanted` gives each column's patterns for `find_column`. With `in_order` a header is optional, and without one
    the columns are taken to come first, in that order. The `optional` columns are found only by a header.
    """
    rows = list(_rows(path, read_text(path, max_bytes)))
    header, found = _header(path, rows[:SAMPLED_LINES], wanted, optional=in_order)
    if header:
        rows = [row for row in rows if row.line > header.line and row.cells != header.cells]
    rows = [row for row in rows if not _is_comment(row.cells)]
    rows = list(itertools.dropwhile(lambda row: not _holds_data(row.cells), rows))  # titles, or a row of units
    if header:
        _refuse_split_numbers(path, header, rows)
        found |= _columns(header, optional or {})
    else:
        margin = min((next(index for index, cell in enumerate(row.cells) if cell) for row in rows), default=0)
        found = {name: margin + index for index, name in enumerate(wanted)}
    return Table(path, found, rows)


def _rows(path: Path, text: str) -> Iterator[Row]:
    lines = [(number, line) for number, line in enumerate(split_lines(text), 1) if not is_decoration(line)]
    if long := next((number for number, line in lines if len(line) > MAX_LINE_CHARACTERS), None):
        raise InputError(f"Line {long} of {path} is over the limit of {MAX_LINE_CHARACTERS:,} characters.")
    sample = [line for _, line in lines[:SAMPLED_LINES]]
    separator = max(SEPARATORS + " ", key=lambda separator: _fit(sample, separator))
    for number, line in lines:
        if any(cells := _clean_cells(line, separator)):
            yield Row(number, cells)


def _clean_cells(line: str, separator: str) -> list[str]:
    cells = [cell.strip(PADDING) for cell in split_cells(line, separator)]
    while cells and not cells[-1]:
        cells.pop()
    if separator == " ":  # as NumPy writes a table, with `# ` before its header
        return re.sub(r"^\s*#\s*", "#", " ".join(cells)).split()
    return cells


def _fit(lines: Sequence[str], separator: str) -> tuple[float, int]:
    """How well a separator splits lines into values; then, for a header alone, how many lines it splits."""
    rows = [cells for line in lines if len(cells := list(filter(None, _clean_cells(line, separator)))) > 1]
    values = sum(sum(map(_is_value, cells)) / len(cells) for cells in rows if not _is_comment(cells))
    return (values, len(rows)) if separator != " " else (values - 0.5, 0)  # spaces also separate the words of a title


def _is_value(cell: str) -> bool:
    try:
        cell_number(cell.rstrip("m"))  # with or without metres
    except ValueError:
        return is_picture(cell)
    return True


def _holds_data(cells: Sequence[str]) -> bool:
    return any(map(_is_value, cells))


def _is_comment(cells: Sequence[str]) -> bool:
    first = next(filter(None, cells))
    is_broken_row = _SPREADSHEET_ERROR.fullmatch(first) and len(cells) > 1 and _is_value(cells[1])
    return first.startswith("#") and not is_broken_row


def _columns(header: Row, wanted: Patterns) -> dict[str, int]:
    names = [column_name(cell) for cell in header.cells]
    return {name: index for name in wanted if (index := find_column(names, wanted[name])) is not None}


def _header(path: Path, rows: Sequence[Row], wanted: Patterns, *, optional: bool) -> tuple[Row | None, dict[str, int]]:
    """The row that names the columns, and where each one is."""
    missing = list(wanted)
    for row in rows:
        if len(row.cells) > 1 and all(map(_is_value, filter(None, row.cells))):
            break  # the data has begun
        found = _columns(row, wanted)
        if len(found) == len(wanted):
            return row, found
        if not (_is_comment(row.cells) or _holds_data(row.cells)):
            missing = min(missing, [name for name in wanted if name not in found], key=len)
    if optional and len(missing) == len(wanted):
        return None, {}
    raise InputError(f"{path} has no column named {missing[0]}. Its header must name {', '.join(wanted)}.")


def _refuse_split_numbers(path: Path, header: Row, rows: Sequence[Row]) -> None:
    """`179,31,98,67` under `x,y` is two numbers with decimal commas, but `179,31,98` can be read in two ways."""
    wide = [row for row in rows if len(row.cells) > len(header.cells) + 1]
    if wide and all(re.fullmatch(r"-?\d+", cell) for row in rows for cell in row.cells[: len(header.cells) + 1]):
        raise InputError(
            f"Line {wide[0].line} of {path} has more cells than the header, as if decimal commas had split its "
            "numbers. Use decimal points, or semicolons between the columns."
        )
