"""A report, built from top to bottom. The templates escape all that they are given, so users' text stays text."""

import base64
import io
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from numpy.typing import NDArray
from PIL import Image

from lapwise.common.report.charts import Chart, lay_out_chart
from lapwise.common.report.maps import Map, lay_out_map
from lapwise.common.safe_write import write_output

Tone = Literal["good", "bad", "unsure", "plain"]
Captioned = Iterable[tuple[NDArray[np.uint8] | bytes, str]]  # RGB pictures or JPEGs, each with its caption

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class Cell(NamedTuple):
    """A table's cell that is coloured, or links to an anchor on the page."""

    text: str
    tone: Tone = "plain"
    anchor: str = ""


def _address(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _figures(captioned: Captioned) -> list[tuple[str, str]]:
    figures = []
    for picture, caption in captioned:
        if not isinstance(picture, bytes):
            Image.fromarray(picture).save(jpeg := io.BytesIO(), "JPEG", quality=88)
            picture = jpeg.getvalue()
        figures.append((_address(picture, "image/jpeg"), caption))
    return figures


class Report:
    """`folder` is where the work was done; by default, the current one."""

    def __init__(self, title: str, folder: Path | None = None) -> None:
        self._title, self._folder, self._made = title, (folder or Path()).absolute(), datetime.now().astimezone()
        self._parts: list[Markup] = []

    def _add(self, macro: str, *arguments: Any) -> None:
        self._parts.append(getattr(_TEMPLATES.get_template("parts.html").module, macro)(*arguments))

    def conclusion(self, headline: str, tone: Tone, sentences: Iterable[str] = ()) -> None:
        self._add("conclusion", headline, tone, list(sentences))

    def heading(self, text: str, level: int = 2, anchor: str = "") -> None:
        self._add("heading", text, level, anchor)

    def text(self, text: str) -> None:
        self._add("paragraph", text)

    def bullets(self, items: Iterable[str]) -> None:
        self._add("bullets", list(items))

    def facts(self, named: Iterable[tuple[str, object]]) -> None:
        self._add("facts", list(named))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """On a narrow screen, each row becomes a card."""
        cells = [[cell if isinstance(cell, Cell) else Cell(str(cell)) for cell in row] for row in rows]
        self._add("table", header, cells)

    def pictures(self, captioned: Captioned) -> None:
        self._add("pictures", _figures(captioned))

    def folded_pictures(self, summary: str, captioned: Captioned, anchor: str, is_open: bool) -> None:
        """A line that opens to show its pictures."""
        self._add("folded_pictures", summary, _figures(captioned), anchor, is_open)

    def chart(self, chart: Chart) -> None:
        self._add("chart", chart, lay_out_chart(chart))

    def map(self, drawn: Map) -> None:
        self._add("map", drawn, lay_out_map(drawn))

    def video(self, mp4: bytes) -> None:
        self._add("video", _address(mp4, "video/mp4"))

    def html(self) -> str:
        """The report as one element, for a notebook or a page."""
        template = _TEMPLATES.get_template("report.html")
        return template.render(title=self._title, made=self._made, folder=self._folder, parts=self._parts)

    def save(self, path: Path) -> Path:
        """Write the page, keeping what was there, and return the name that it got."""
        page = _TEMPLATES.get_template("page.html").render(title=self._title, report=Markup(self.html()))
        return write_output(path, page.encode(errors="replace"))
