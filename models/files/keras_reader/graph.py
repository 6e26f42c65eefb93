"""Adding layers to a model under construction, within limits."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from data.camera import WIDTH
from models.files.keras_reader.errors import Unsupported
from models.keras_import import keras

MAX_LAYERS = 3000
MAX_VALUES = 50_000_000  # in one layer's output
MAX_MULTIPLICATIONS = 100_000_000_000  # for one picture: six times VGG16
MAX_RANK = 5
OPERATION_NAMES = frozenset(dir(keras.ops))  # Keras names its operations itself, and no layer may share a name

Tensor = Any  # a symbolic Keras tensor


def is_tensor(value: object) -> bool:
    return isinstance(value, keras.KerasTensor)


class Graph:
    """`for_compiling` allows steps that run quicker but cannot be saved."""

    def __init__(self, *, for_compiling: bool = False) -> None:
        self.for_compiling = for_compiling
        self.source = "input"  # the file's layer that is being rebuilt
        self._uses: dict[str, int] = {}
        self._steps = 0
        self._multiplications = 0

    def name(self) -> str:
        stem = re.sub(r"[^A-Za-z0-9_-]", "_", self.source)[:100].lstrip("_-") or "layer"
        if re.sub(r"_\d+$", "", stem) in OPERATION_NAMES:
            stem += "_layer"
        name = stem
        while name in self._uses:
            self._uses[stem] += 1
            name = f"{stem}_step{self._uses[stem]}"
        self._uses[name] = 1
        return name

    def add(self, kind: str, inputs: Any, weights: Sequence[Any] = (), /, **options: Any) -> Tensor:
        """Apply one of Keras's own layers, which takes `weights` in place of random ones."""
        layer = getattr(keras.layers, kind)(**options, name=self.name(), dtype="float32")
        waiting, add_weight = list(weights), layer.add_weight

        def add_stored_weight(*, shape: Any = (), **settings: Any) -> Any:
            # Checked here, so that a false shape in the file's settings cannot allocate a huge array.
            stored = np.array(waiting.pop(0)) if waiting else None
            if stored is None or stored.shape != tuple(shape):
                found = "none" if stored is None else stored.shape
                raise Unsupported(f"needs weights of shape {tuple(shape)}, but the file has {found}")
            if not np.isfinite(stored).all():
                raise Unsupported("has weights that are not numbers, as happens when training diverges")
            return add_weight(shape=shape, **settings | {"initializer": lambda _, dtype: stored.astype(dtype)})

        layer.add_weight = add_stored_weight
        output = layer(inputs)
        del layer.add_weight
        if waiting:
            raise Unsupported("has more weights in the file than it uses")
        positions = math.prod(size or WIDTH for size in output.shape[1:-1])
        window = math.prod(getattr(layer, "pool_size", ())) * (output.shape[-1] or 1)
        self._multiplications += positions * (window + sum(np.size(weight) for weight in weights))
        return self.checked(output)

    def checked(self, output: Tensor) -> Tensor:
        sizes = [WIDTH if size is None else size for size in output.shape[1:]]
        self._steps += 1
        if len(sizes) >= MAX_RANK or min(sizes, default=1) < 1 or math.prod(sizes) > MAX_VALUES:
            raise Unsupported(f"gives a result of shape {output.shape[1:]}; the limit is {MAX_VALUES:,} values")
        if self._steps > MAX_LAYERS or self._multiplications > MAX_MULTIPLICATIONS:
            raise Unsupported(f"passes the limit of {MAX_LAYERS:,} layers or {MAX_MULTIPLICATIONS:,} multiplications")
        return output

    def rescale(self, x: Tensor, scale: Any = 1.0, offset: Any = 0.0) -> Tensor:
        if not (np.isfinite(scale).all() and np.isfinite(offset).all()):
            raise Unsupported("divides by zero")
        if np.broadcast_shapes(np.shape(scale), np.shape(offset))[:-1]:
            return self.checked(x * np.asarray(scale, np.float32) + np.asarray(offset, np.float32))
        if np.size(scale) > 1 or np.size(offset) > 1:
            x = x if x.shape[-1] > 1 else self.mix(x, np.ones((1, max(np.size(scale), np.size(offset)))))
            np.broadcast_shapes(np.shape(scale), np.shape(offset), x.shape[-1:])
        return self.add("Rescaling", x, scale=np.asarray(scale).tolist(), offset=np.asarray(offset).tolist())

    def mix(self, x: Tensor, matrix: Any) -> Tensor:
        """Multiply the last axis by a fixed (in, out) matrix."""
        return self.add("Dense", x, [matrix], units=np.shape(matrix)[1], use_bias=False, trainable=False)

    def resample(self, x: Tensor, rows: Any, columns: Any) -> Tensor:
        """Any resize or blur that works on rows and columns separately, as two (in, out) matrices."""
        x = self.mix(self.add("Permute", x, dims=(2, 3, 1)), rows)
        x = self.mix(self.add("Permute", x, dims=(3, 2, 1)), columns)
        return self.add("Permute", x, dims=(1, 3, 2))
