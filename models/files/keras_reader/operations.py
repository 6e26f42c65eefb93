"""The fixed list of operations that a Lambda may use, each rebuilt from Keras's own layers where possible."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from models.files.keras_reader import colour_ops, resize_ops, slice_ops
from models.files.keras_reader.errors import Unsupported
from models.files.keras_reader.graph import Graph, Tensor, is_tensor
from models.keras_import import keras

# Globals are stored only by name, so these are the names that people give to TensorFlow, Keras and NumPy.
LIBRARIES = re.compile(
    r"k?tf\d?|tensorflow|keras\w*|k|kb|\w*backend|np|numpy|math|ops|image|operator|nn", re.IGNORECASE
)
NAMED = {"pi": math.pi, "newaxis": None, "float": "float32", "NEAREST_NEIGHBOR": "nearest"}
NAMED |= {name: name for name in ("float32", "float64")} | {method.upper(): method for method in resize_ops.METHODS}
SYNONYMS = {
    **dict.fromkeys(("truediv", "truedivide", "realdiv"), "divide"),
    **dict.fromkeys(("addv2", "biasadd"), "add"),
    **dict.fromkeys(("mul", "scalarmul"), "multiply"),
    **dict.fromkeys(("constant", "array", "asarray", "variable", "converttotensor", "casttofloatx"), "cast"),
    **dict.fromkeys(("tofloat", "float32", "float", "astype", "convertimagedtype"), "cast"),
    **dict.fromkeys(("value", "aslist", "stopgradient", "tuple", "list"), "identity"),
    **dict.fromkeys(("intshape", "getshape"), "shape"),
    **{"sub": "subtract", "neg": "negative", "power": "pow", "absolute": "abs", "arctan": "atan", "matmul": "dot"},
    **{"clipbyvalue": "clip", "concat": "concatenate", "permutedimensions": "transpose"},
}
KEYWORDS = {"keep_dims": "keepdims", "reduction_indices": "axis", "dim": "axis", "pattern": "perm", "axes": "perm"}
KEYWORDS |= dict.fromkeys(("min_value", "clip_value_min", "x_min"), "low") | {"bias": "y", "newshape": "shape"}
KEYWORDS |= dict.fromkeys(("max_value", "clip_value_max", "x_max"), "high") | {"images": "x", "tensor": "x"}
ARITHMETIC = ("add", "subtract", "multiply", "divide", "div", "floordiv", "pow", "maximum", "minimum")
NUMPY_NAMES = {"pow": "power", "floordiv": "floor_divide"}
ACTIVATIONS = ("relu", "relu6", "elu", "tanh", "sigmoid", "softsign", "softplus", "silu")
ELEMENTWISE = ("square", "sqrt", "abs", "exp", "log")
MAX_WHOLE_NUMBER = 2**53


class Operations:
    """Call it with a dotted name from a file. The name only ever picks from `self.table`."""

    def __init__(self, graph: Graph, keras_version: str) -> None:
        self.graph = graph
        self.table: dict[str, Callable[..., Any]] = {
            **{name: partial(self.arithmetic, name) for name in ARITHMETIC},
            **{name: partial(self.elementwise, name) for name in ELEMENTWISE},
            **{name: partial(self.activation, name) for name in ACTIVATIONS},
            **{name: partial(self.reduce, name) for name in ("mean", "sum", "max", "min", "std", "var")},
            **{name: partial(graph.mix, matrix=np.array(matrix)) for name, matrix in colour_ops.MATRICES.items()},
            **{f"resize{name}": partial(resize_ops.resize_by, graph, name) for name in ("bilinear", "bicubic", "area")},
            "resizenearestneighbor": partial(resize_ops.resize_by, graph, "nearest"),
            "resizeimages": partial(resize_ops.resize_images, graph),
            "resize": partial(resize_ops.resize_either, graph, keras_version),
            "repeatpixels": partial(resize_ops.repeat_pixels, graph),
            "rgbtohsv": partial(colour_ops.rgb_to_hsv, graph),
            "preprocessinput": partial(colour_ops.imagenet, graph),
            "perimagestandardization": self.standardise,
            "croptoboundingbox": partial(slice_ops.crop_to_box, graph),
            "negative": lambda x: self.arithmetic("multiply", x, -1),
            "atan": lambda x: keras.ops.arctan2(x, graph.rescale(x, 0.0, 1.0)),  # LiteRT has only the two-argument form
            "arctan2": lambda x, y: keras.ops.arctan2(x, y),
            "clip": self.clip,
            "cast": self.cast,
            "identity": lambda x: x,
            "int": lambda x: int(x),
            "dtype": lambda x: "float32",
            "floatx": lambda: "float32",
            "shape": lambda x: (-1, *x.shape[1:]),
            "getitem": partial(slice_ops.get_item, graph),
            "dot": self.dot,
            "reshape": lambda x, shape: graph.add("Reshape", x, target_shape=tuple(shape[1:])),
            "expanddims": partial(slice_ops.change_axes, graph, np.expand_dims),
            "squeeze": partial(slice_ops.change_axes, graph, np.squeeze),
            "transpose": lambda x, perm: graph.add("Permute", x, dims=tuple(perm[1:])),
            "stack": lambda x, axis: self.table["concatenate"]([self.table["expanddims"](t, axis) for t in x], axis),
            "concatenate": lambda x, axis=-1: graph.add("Concatenate", list(x), axis=self.axis(x[0], axis)),
        }

    def __call__(self, name: str, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
        *modules, last = name.split(".")
        if name == "named":
            return self.named(arguments[0])
        key = _key(last)
        known = LIBRARIES.fullmatch(modules[0]) if modules else name in ("abs", "int", "float", "tuple", "list")
        if key == "preprocessinput" and modules:
            known, arguments = True, [modules[-1], *arguments]
        elif key == "resizeimages" and modules[-1:] != ["image"]:
            key = "repeatpixels"
        elif key == "resize" and "v1" in modules:
            key = "resizeimages"
        if not known or key not in self.table or (key == "resize" and modules[-1] not in ("image", "ops")):
            raise Unsupported(f"uses {name[:80]}, which is not among the operations that can be rebuilt")
        keywords = {
            KEYWORDS.get(word, word): value for word, value in keywords.items() if not _has_no_effect(word, value)
        }
        try:
            with np.errstate(all="ignore"):
                result = self.table[key](*arguments, **keywords)
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
            raise Unsupported(f"uses {name[:80]} in a way that cannot be rebuilt") from error
        return self.graph.checked(result) if is_tensor(result) else result

    def knows(self, name: str) -> bool:
        return _key(name) in self.table

    def named(self, name: str) -> Any:
        root, last = name.partition(".")[0], name.rpartition(".")[2]
        if last not in NAMED or not (LIBRARIES.fullmatch(root) or root in ("ResizeMethod", "float")):
            raise Unsupported(f"uses {name[:80]}, whose value is not stored in the file")
        return NAMED[last]

    def arithmetic(self, kind: str, x: Any, y: Any) -> Any:
        if not is_tensor(x) and not is_tensor(y):
            return _fold(kind, x, y)
        kind = "divide" if kind == "div" else kind
        if is_tensor(x) and is_tensor(y) and kind in ("add", "subtract", "multiply") and x.shape == y.shape:
            return self.graph.add(kind.title(), [x, y])
        x, y = (value if is_tensor(value) else _numbers(value) for value in (x, y))
        tensor, number = (x, y) if is_tensor(x) else (y, x)
        if not is_tensor(number):
            if kind in ("add", "subtract"):
                sign = -1 if kind == "subtract" else 1
                return self.graph.rescale(x, offset=sign * y) if tensor is x else self.graph.rescale(y, sign, x)
            if kind == "multiply" or (kind == "divide" and tensor is x):
                return self.graph.rescale(tensor, number if kind == "multiply" else 1 / number)
        x, y = (value if is_tensor(value) else value.tolist() for value in (x, y))
        return getattr(keras.ops, NUMPY_NAMES.get(kind, kind))(x, y)

    def elementwise(self, kind: str, x: Any) -> Any:
        return getattr(keras.ops, kind)(x) if is_tensor(x) else getattr(np, kind)(_numbers(x))

    def activation(self, kind: str, x: Tensor) -> Tensor:
        return self.graph.add("Activation", x, activation=kind)

    def clip(self, x: Tensor, low: float, high: float) -> Tensor:
        raised = self.graph.add("ReLU", self.graph.rescale(x, offset=-low), max_value=float(high - low))
        return self.graph.rescale(raised, offset=low)

    def cast(self, x: Any, dtype: str = "float32", shape: Any = None) -> Any:
        if dtype not in ("float32", "float64", "float") and (is_tensor(x) or dtype not in ("int32", "int64")):
            raise Unsupported(f"casts to {str(dtype)[:40]}")
        return x if is_tensor(x) else _numbers(x).astype(dtype).reshape(shape or np.shape(x))

    def axis(self, x: Tensor, axis: int) -> int:
        return range(1, len(x.shape)).index(axis + len(x.shape) if axis < 0 else axis) + 1

    def reduce(self, kind: str, x: Tensor, axis: Any = None, keepdims: bool = False) -> Tensor:
        """A car drives on one picture at a time, so a statistic of the whole batch is that of the picture."""
        if axis is None:
            return getattr(keras.ops, kind)(x, axis=tuple(range(1, len(x.shape))), keepdims=True)
        axes = tuple(self.axis(x, int(each)) for each in np.ravel(axis))
        if kind in ("sum", "mean") and axes == (len(x.shape) - 1,):
            total = self.graph.mix(x, np.full((x.shape[-1], 1), 1 if kind == "sum" else 1 / x.shape[-1]))
            return total if keepdims else self.table["squeeze"](total)
        return getattr(keras.ops, kind)(x, axis=axes, keepdims=bool(keepdims))

    def standardise(self, x: Tensor) -> Tensor:
        deviation = keras.ops.maximum(self.reduce("std", x), math.prod(x.shape[1:]) ** -0.5)
        return (x - self.reduce("mean", x)) / deviation

    def dot(self, x: Tensor, y: Any) -> Tensor:
        mixed = self.graph.mix(x, _numbers(y).reshape(x.shape[-1], -1))
        return mixed if np.ndim(y) > 1 else self.table["squeeze"](mixed)


def _key(name: str) -> str:
    """One spelling for `reduce_mean` and `Mean`, or `true_divide` and `RealDiv`."""
    key = name.lower().replace("_", "").removeprefix("reduce")
    return SYNONYMS.get(key, key)


def _has_no_effect(keyword: str, value: Any) -> bool:
    return keyword == "name" or (keyword == "data_format" and value in (None, "NHWC", "channels_last"))


def _numbers(value: Any) -> Any:
    array = np.asarray(value)
    if array.dtype.kind not in "fiub":
        raise TypeError("not numbers")
    return array.astype(np.float64)


def _fold(kind: str, x: Any, y: Any) -> Any:
    """Arithmetic on constants. Whole numbers stay whole, since they may be sizes."""
    if isinstance(x, tuple | list) and not isinstance(y, np.ndarray):
        if kind != "add":
            raise TypeError("sequences can only be joined")
        return (*x, *y)
    whole = isinstance(x, int) and isinstance(y, int) and kind != "divide"
    if kind == "div":  # Python 2's division
        kind = "floordiv" if whole else "divide"
    if np.size(x) > 1 and np.size(y) > 1 and np.shape(x) != np.shape(y):
        raise ValueError("shapes differ")
    result = getattr(np, NUMPY_NAMES.get(kind, kind))(_numbers(x), _numbers(y))
    return int(result) if whole and abs(result) < MAX_WHOLE_NUMBER and result % 1 == 0 else result
