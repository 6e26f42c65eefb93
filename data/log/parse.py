"""The text of a log as rows. Each line is read by itself, since the simulator appends to re-saved files."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from data.images import PICTURE_SUFFIXES
from data.log.recording import Problem
from data.table import (
    MAX_LINE_CHARACTERS,
    PADDING,
    SEPARATORS,
    cell_number,
    column_name,
    find_column,
    is_decoration,
    is_picture,
    split_cells,
    split_lines,
)

MAX_SPEED_MPH = 100.0
MAX_SPLIT_SPEED_MPH = 45.0  # 1.5 times the top speed; it rules out wrong ways to rejoin numbers split at commas

STEERING_RANGE = "steering is beyond -1 to 1"
SPEED_RANGE = f"speed is outside 0 to {MAX_SPEED_MPH:.0f} mph"
PEDAL_RANGE = "throttle or brake is beyond -1 to 1"
AMBIGUOUS = "decimal commas make the numbers ambiguous"
TOO_FEW = "steering, throttle, brake and speed are not all there"
NOT_A_NUMBER = "a value is not a number"
NO_IMAGE = "no centre image is named"
CUT = "the line is cut short"
BAD_FRAME = "the frame was bad when it was driven"

_ENDINGS = "|".join(suffix[1:] for suffix in sorted(PICTURE_SUFFIXES, key=lambda suffix: suffix != ".jpg"))
AFTER_IMAGE = re.compile(rf"\.(?i:{_ENDINGS})\b[\"']* *([{SEPARATORS}])")
BLANKS = ("", "nan", "none", "null", "na", "n/a")
# In the simulator's order. An exact name is tried first, so that `speed` is preferred to `target_speed`.
COLUMN_NAMES = {
    "centre": ("cent(er|re)", ".*cent(er|re).*"),
    "left": ("left", ".*left.*"),
    "right": ("right", ".*right.*"),
    "steering": ("steer(ing)?(angle)?", "steer.*", ".*steer.*", ".*angle.*"),
    "throttle": ("throttle", ".*throttle.*"),
    "brake": ("brake", ".*(brake|break|reverse).*"),
    "speed": ("speed(mph)?", ".*speed.*"),
}
WHOLE = re.compile(r"-?(0|[1-9]\d*)|-?[1-9][Ee][-+]\d+")
SPLIT = re.compile(r"-?(0|[1-9]\d*)\.\d*[1-9]|-?[1-9]\.\d*[1-9][Ee][-+]\d+|-?\d+\.0")

Numbers = tuple[float, float, float, float]  # steering, throttle, brake, speed_mph


class Row(NamedTuple):
    line: int
    images: Sequence[str]  # centre, left and right as logged; empty where there is none
    numbers: Numbers
    run: str = ""  # rows of different runs never share a stretch


class Fault(Exception):
    """A line that cannot be used: the reason, then the detail."""


def parse_log(text: str) -> tuple[list[Row], list[Problem]]:
    """The rows of a simulator's log or of a run recorded by `drive`, and the lines that were left out."""
    lines = split_lines(text)
    layout = _Layout(lines)
    rows: list[Row] = []
    problems: list[Problem] = []
    for number, line in enumerate(lines, 1):
        try:
            row = layout.read(number, line)
        except Fault as fault:
            if rows or problems or AFTER_IMAGE.search(line) or fault.args[0] != NO_IMAGE:  # otherwise it is a title
                cut = number == len(lines) and fault.args[0] in (NO_IMAGE, TOO_FEW, NOT_A_NUMBER)
                problems.append(Problem(number, CUT) if cut else Problem(number, *fault.args))
            continue
        if row and number == len(lines) and rows and _speed_is_cut(line, row, rows[-1]):
            problems.append(Problem(number, CUT))
        elif row:
            rows.append(row)
    return rows, problems


def _speed_is_cut(line: str, row: Row, before: Row) -> bool:
    """A last line with no line end may be whole. It is not if its speed stops before the fraction or the exponent."""
    speed, earlier = row.numbers[3], before.numbers[3]
    lost_fraction = speed.is_integer() and abs(speed - earlier) > 1 and not earlier.is_integer()
    return not row.run and (lost_fraction or line.upper().endswith("E-0"))


@dataclass
class _Layout:
    """What the lines so far have shown about the file."""

    lines: list[str]
    separator: str = ","
    header: list[str] = field(default_factory=list)
    columns: list[int | None] = field(default_factory=list)  # where a header puts COLUMN_NAMES, if not as usual
    widths_with_points: set[int] | None = None

    @property
    def _is_driven(self) -> bool:
        return "steeringcommand" in self.header

    def read(self, number: int, line: str) -> Row | None:
        if len(line) > MAX_LINE_CHARACTERS:
            raise Fault(f"the line is over {MAX_LINE_CHARACTERS:,} characters long")
        after_image = AFTER_IMAGE.search(line)
        if after_image:
            self.separator = after_image[1]
        elif is_decoration(line) or (not self._is_driven and self._read_header(line)):
            return None
        cells = split_cells(line, self.separator)
        if self._is_driven:
            return self._driven_row(number, cells)
        if self.columns and self._follows_header(cells):
            images = _named_images(cells, self.columns[:3])
            texts = ["0" if column is None else cells[column] for column in self.columns[3:]]
        else:
            images, rest = _images(cells)
            texts = self._number_texts(rest, len(cells))
        if not images[0]:
            raise Fault(NO_IMAGE)
        return Row(number, images, _numbers(texts))

    def _read_header(self, line: str) -> bool:
        separator = max(",;\t|", key=line.count)
        cells = split_cells(line, separator)
        if any(map(is_picture, cells)):
            return False
        names = [column_name(cell) for cell in cells]
        columns = [find_column(names, patterns) for patterns in COLUMN_NAMES.values()]
        found = [column for column in columns if column is not None]
        steering, throttle, _, speed = columns[3:]
        if steering is None or len(set(found)) < 2:
            return False
        is_usual = steering >= 3 and columns[0] is not None
        is_usual &= all(column in (None, steering - 3 + place) for place, column in enumerate(columns))
        # Some servers log no brake, since theirs is a negative throttle.
        is_enough = throttle is not None and speed is not None and len({steering, throttle, speed}) == 3
        self.separator, self.header = separator, names
        self.columns = columns if is_enough and not is_usual else []
        return True

    def _follows_header(self, cells: list[str]) -> bool:
        """False for a row that the simulator appended to a re-saved file. Trailing empty cells are ignored."""
        numbers = [column for column in self.columns[3:] if column is not None]
        if max(numbers) >= len(cells) or any(is_picture(cells[column]) for column in numbers):
            return False
        return len(cells) == len(self.header) or _width(cells) == _width(self.header)

    def _driven_row(self, number: int, cells: list[str]) -> Row:
        """The commands are what was steered; `steering_angle` is the wheels' earlier angle, in degrees."""
        named = dict(reversed(list(zip(self.header, cells, strict=False))))  # a simulator's own field may repeat a name
        if "problem" not in named:
            raise Fault(CUT)
        if named["problem"].strip():
            raise Fault(BAD_FRAME, named["problem"][:80])
        texts = [named.get("steeringcommand", ""), named.get("throttlecommand", ""), "0", named.get("speed", "")]
        steering, pedal, _, speed_mph = _numbers(texts)
        numbers = (steering, max(0.0, pedal), max(0.0, -pedal), speed_mph)
        return Row(number, (named.get("image", ""), "", ""), numbers, f"connection {named.get('connection')}")

    def _number_texts(self, cells: list[str], width: int) -> list[str]:
        """Steering, throttle, brake and speed from the cells after the images."""
        if self.separator != "," or len(cells) <= 4:
            return cells
        text = ",".join(cells)
        if "." in text or any("," in cell for cell in cells):
            return cells
        if text.count(", ") >= 3:
            return text.rstrip(", ").split(", ")
        if (width == len(self.header) and all(self.header[-2:])) or width in self._widths_with_points():
            return cells  # whole numbers, then extra columns
        pieces = list(itertools.takewhile(bool, (cell.strip(PADDING).replace("−", "-") for cell in cells)))
        if len(pieces) <= 4:
            return pieces
        if len(cells) - len(pieces) > 1:
            raise Fault(AMBIGUOUS, "a spreadsheet has split them, which loses signs and leading zeros")
        readings = {tuple(map(float, texts)): texts for texts in _rejoined(pieces, 4) if _is_drivable(texts)}
        if len(readings) != 1:
            raise Fault(AMBIGUOUS, text[:80])
        return next(iter(readings.values()))

    def _widths_with_points(self) -> set[int]:
        if self.widths_with_points is None:
            self.widths_with_points = {line.count(",") + 1 for line in self.lines if re.search(r", ?-?\d+\.\d", line)}
        return self.widths_with_points


def _width(cells: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip(PADDING)), default=0)


def _named_images(cells: list[str], columns: list[int | None]) -> list[str]:
    """The centre, left and right images. Those that the header does not name are the row's other pictures."""
    pictures = {index: cell.strip(PADDING) for index, cell in enumerate(cells) if is_picture(cell)}
    others = [picture for index, picture in pictures.items() if index not in columns]
    centre, left, right = ("" if column is None else pictures.get(column, "") for column in columns)
    if not centre and others:
        centre = others.pop(0)
    if not (left or right) and len(others) == 2:
        left, right = others
    return [centre, left, right]


def _images(cells: list[str]) -> tuple[list[str], list[str]]:
    """The three image paths, and the cells after them. An index, or half of a folder's name, may come before each."""
    # The usual case, checked first for speed.
    if len(cells) > 3 and cells[0][-4:] == cells[1][-4:] == cells[2][-4:] == ".jpg":
        return [cells[0].lstrip(PADDING), cells[1].lstrip(PADDING), cells[2].lstrip(PADDING)], cells[3:]
    found = [index for index, cell in enumerate(cells) if is_picture(cell)]
    if not found:
        raise Fault(NO_IMAGE)
    if len(found) >= 3:
        return [cells[index].strip(PADDING) for index in found[:3]], cells[found[2] + 1 :]
    if found[0] and not cells[found[0] - 1].strip(PADDING) and len(found) == 2:
        return ["", "", ""], []  # the side images alone
    centre, rest = cells[found[0]].strip(PADDING), cells[found[0] + 1 :]
    sides = ["" if cell.strip(PADDING).lower() in BLANKS else cell.strip(PADDING) for cell in rest[:2]]
    if all(not side or is_picture(side) for side in sides):
        images, rest = [centre, *sides], rest[2:]
    else:
        images = [centre, "", ""]
        if len(found) > 1 or (len(rest) > 4 and "." in "".join(rest)):
            raise Fault(TOO_FEW if len(rest) < 4 else "the columns are not the simulator's")
    return images, rest


def _rejoined(pieces: list[str], count: int) -> Iterator[list[str]]:
    """Every way to read `pieces` as `count` numbers that the simulator could have written."""
    if not count <= len(pieces) <= 2 * count:
        return
    if not count:
        yield []
        return
    for used, form in ((1, WHOLE), (2, SPLIT)):
        text = ".".join(pieces[:used])
        if form.fullmatch(text) and text != "-0" and (count == 1 or abs(float(text)) <= 1):
            yield from ([text, *rest] for rest in _rejoined(pieces[used:], count - 1))


def _is_drivable(texts: list[str]) -> bool:
    _, throttle, brake, speed_mph = map(float, texts)
    return throttle >= 0 and brake >= 0 and 0 <= speed_mph <= MAX_SPLIT_SPEED_MPH


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))  # the usual case, checked first for speed
    except ValueError:
        pass
    try:
        return cell_number(cell, "mph")
    except ValueError:
        raise Fault(NOT_A_NUMBER, repr(cell.strip()[:40])) from None


def _numbers(texts: list[str]) -> Numbers:
    if len(texts) < 4:
        raise Fault(TOO_FEW)
    try:
        steering, throttle, brake, speed_mph = map(float, texts[:4])
    except ValueError:
        steering, throttle, brake, speed_mph = map(_number, texts[:4])
    if math.isnan(steering + speed_mph):
        raise Fault(NOT_A_NUMBER, "NaN")
    if not -1 <= steering <= 1:
        raise Fault(STEERING_RANGE, str(steering))
    if not 0 <= speed_mph <= MAX_SPEED_MPH:
        raise Fault(SPEED_RANGE, str(speed_mph))
    if not (-1 <= throttle <= 1 and -1 <= brake <= 1):
        raise Fault(PEDAL_RANGE, f"{throttle}, {brake}")
    return steering, throttle, brake, speed_mph
