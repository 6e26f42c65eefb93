"""Tables as plain text."""

import io
from collections.abc import Collection, Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

UNLIMITED_WIDTH = 1_000_000  # so that no cell is wrapped or cut, on a terminal or in a pipe


def text_table(rows: Iterable[Sequence[str]], right: Collection[int] = (), indent: str = "") -> str:
    """Rows in aligned columns. `right` numbers the columns that are aligned to the right."""
    table, text = Table.grid(padding=(0, 2)), io.StringIO()
    for row in rows:
        table.add_row(*map(Text, row))  # as `Text`, a cell is never read as markup
    for number in right:
        table.columns[number].justify = "right"
    Console(file=text, width=UNLIMITED_WIDTH, color_system=None, force_jupyter=False).print(table)
    return "\n".join(indent + line.rstrip() for line in text.getvalue().splitlines())
