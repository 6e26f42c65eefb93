"""A model's architecture as a table, for `python -m models` and for training reports."""

from collections.abc import Sequence
from typing import NamedTuple

HEADINGS = ("Layer", "Kind", "Kernel", "Stride", "Activation", "Output", "Parameters")


class LayerRow(NamedTuple):
    name: str
    kind: str
    kernel: str
    stride: str
    activation: str
    output: str
    parameters: int


def layer_table(layers: Sequence[LayerRow]) -> list[tuple[str, ...]]:
    """The headings, a row for each layer, and the total."""
    rows = [(*layer[:-1], f"{layer.parameters:,}") for layer in layers]
    return [HEADINGS, *rows, ("Total", *[""] * 5, f"{sum(layer.parameters for layer in layers):,}")]
