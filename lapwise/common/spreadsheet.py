"""Cells that stay text when a spreadsheet opens them."""

import re

_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")


def as_text(cell: str) -> str:
    """The cell on one line, marked as text if a spreadsheet would run it as a formula."""
    cell = re.sub(r"[\x00-\x1f]", " ", cell)
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(cell) else cell
