"""Self-contained HTML reports. Everything given to a report is escaped, so users' text stays text."""

import base64
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from lapwise.common.safe_write import write_output

# Every rule is scoped to the report's own element, so that none restyles a notebook that shows it.
STYLE = """
.lapwise { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem }
.lapwise h2 { margin-top: 2.2rem; border-bottom: 1px solid #d8dee6 }
.lapwise table { border-collapse: collapse; display: block; overflow-x: auto; font-variant-numeric: tabular-nums }
.lapwise th, .lapwise td { padding: .3rem .8rem; text-align: left; border-bottom: 1px solid #e6eaf0 }
.lapwise img, .lapwise video { max-width: 100% }
.lapwise .pictures { display: flex; flex-wrap: wrap; gap: .6rem; margin: .6rem 0 }
.lapwise figure { margin: 0 }
.lapwise figcaption { font-size: .8rem; opacity: .75; width: 0; min-width: 100% }
"""
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>{title}</title>
<body style="color: #1c2430; max-width: 62rem; margin: 2rem auto; padding: 0 1rem">{report}"""


def _picture(content: bytes, kind: str, description: str) -> str:
    return f'<img alt="{escape(description)}" src="data:image/{kind};base64,{base64.b64encode(content).decode()}">'


def chart_axes(figure: Figure, title: str) -> Axes:
    axes = figure.subplots()
    axes.set_title(title, loc="left", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def png_of(figure: Figure, dots_per_inch: int) -> bytes:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=dots_per_inch)
    return png.getvalue()


class Report:
    """A page built from top to bottom."""

    def __init__(self, title: str) -> None:
        self._title = escape(title)
        self._parts = [f"<h1>{self._title}</h1>"]

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def bullets(self, items: Iterable[str]) -> None:
        self._parts.append("<ul>" + "".join(f"<li>{escape(item)}</li>" for item in items) + "</ul>")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        def row(cells: Sequence[object], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

        self._parts.append(f"<table>{row(header, 'th')}{''.join(row(cells, 'td') for cells in rows)}</table>")

    def pictures(self, captioned: Iterable[tuple[NDArray[np.uint8], str]]) -> None:
        """A wrapping row of RGB pictures, each with its caption."""
        self._parts.append('<div class="pictures">')
        for pixels, caption in captioned:
            jpeg = io.BytesIO()
            Image.fromarray(pixels).save(jpeg, "JPEG", quality=88)
            image = _picture(jpeg.getvalue(), "jpeg", caption)
            self._parts.append(f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>")
        self._parts.append("</div>")

    @contextmanager
    def chart(self, title: str, size_inches: tuple[float, float] = (9.6, 3.0)) -> Iterator[Axes]:
        """Yield axes to draw on; the chart joins the page when the block ends."""
        figure = Figure(figsize=size_inches, layout="tight")
        yield chart_axes(figure, title)
        self._parts.append(_picture(png_of(figure, 100), "png", title))

    def video(self, mp4: bytes) -> None:
        self._parts.append(f'<video controls src="data:video/mp4;base64,{base64.b64encode(mp4).decode()}"></video>')

    def html(self) -> str:
        """The report as one element, for a notebook or a page."""
        return "\n".join(['<div class="lapwise">', f"<style>{STYLE}</style>", *self._parts, "</div>"])

    def save(self, path: Path) -> Path:
        """Write the page, keeping what was there, and return the name that it got."""
        return write_output(path, PAGE.format(title=self._title, report=self.html()).encode(errors="replace"))
