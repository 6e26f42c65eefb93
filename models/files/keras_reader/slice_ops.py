"""Indexing a tensor, and adding or dropping its axes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from models.files.keras_reader.errors import Unsupported
from models.files.keras_reader.graph import Graph, Tensor, is_tensor
from models.files.keras_reader.resize_ops import MAX_SIDE
from models.keras_import import keras

STAND_IN_BATCH = 2


def _shape_after(x: Tensor, change: Callable[[Any], Any]) -> tuple[int, ...]:
    """NumPy works out the shape, on an array that takes no memory."""
    batch, *shape = change(np.broadcast_to(0, (STAND_IN_BATCH, *x.shape[1:]))).shape
    if batch != STAND_IN_BATCH:
        raise Unsupported("changes the batch's axis")
    return tuple(shape)


def change_axes(graph: Graph, change: Callable[..., Any], x: Tensor, axis: Any = -1) -> Tensor:
    """`change` is NumPy's `expand_dims` or `squeeze`."""
    return graph.add("Reshape", x, target_shape=_shape_after(x, lambda array: change(array, tuple(np.ravel(axis)))))


def get_item(graph: Graph, x: Any, key: Any) -> Any:
    if not is_tensor(x):
        return x[key]
    key = tuple(key) if isinstance(key, tuple | list) else (key,)
    if not all(each is None or each is ... or isinstance(each, int | slice) for each in key):
        raise Unsupported("picks from a tensor by a list")
    axes = [each for each in key if each is not None]
    at = axes.index(...) if ... in axes else len(axes)
    axes[at : at + 1] = [slice(None)] * (len(x.shape) - len(axes) + (... in axes))
    if axes[0] not in (slice(None), slice(0, None)):
        raise Unsupported("slices across the batch")
    sizes = x.shape[1:]
    if len(sizes) not in (1, 3) or None in sizes or max(sizes) > MAX_SIDE:
        return keras.ops.get_item(x, key)

    shape = _shape_after(x, lambda array: array[key])
    kept = [np.atleast_1d(np.arange(size)[each]) for size, each in zip(sizes, axes[1:], strict=True)]

    def picker(axis: int) -> Any:
        return np.equal.outer(np.arange(sizes[axis]), kept[axis]).astype(np.float32)

    if any((np.diff(indices) != 1).any() for indices in kept[:-1]):
        x = graph.resample(x, picker(0), picker(1))
    elif any(len(indices) < size for indices, size in zip(kept[:-1], sizes, strict=False)):
        x = graph.add("Cropping2D", x, cropping=[(int(kept[n][0]), sizes[n] - 1 - int(kept[n][-1])) for n in (0, 1)])
    if not np.array_equal(kept[-1], np.arange(sizes[-1])):
        x = graph.mix(x, picker(-1))
    return x if x.shape[1:] == shape else graph.add("Reshape", x, target_shape=shape)


def crop_to_box(
    graph: Graph, x: Tensor, offset_height: int, offset_width: int, target_height: int, target_width: int
) -> Tensor:
    rows = slice(offset_height, offset_height + target_height)
    return get_item(graph, x, (slice(None), rows, slice(offset_width, offset_width + target_width)))
