"""The fixed list of operations that a Lambda may use, each rebuilt from Keras's own layers where they can say it."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from models.files.keras_reader import colour_ops as colours
from models.files.keras_reader import resize_ops as resizing
from models.files.keras_reader import slice_ops as slicing
from models.files.keras_reader.errors import Unsupported
from models.files.keras_reader.graph import Graph, Tensor, is_tensor
from models.keras_import import keras

# Globals are stored only by name, so these are the names that people give to TensorFlow, Keras and NumPy.
LIBRARIES = re.compile(
    r"k?tf\d?|tensorflow|keras\w*|k|kb|\w*backend|np|numpy|math|ops|image|operator|nn", re.IGNORECASE
)
NAMED = {"pi": math.pi, "newaxis": None, "float": "float32", "NEAREST_NEIGHBOR": "nearest"}
NAMED |= {name: name for name in ("float32", "float64")} | {method.upper(): method for method in resizing.METHODS}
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
ACTIVATIONS = ("relu", "relu6", "elu", "tanh", "sigmoid", "softsign", "softplus", "silu")
PLAIN: dict[str, Callable[..., Any]] = {
    "square": np.square,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
}
MAX_WHOLE_NUMBER = 2**53


class Operations:
    """Call it with a dotted name from a file. The name only ever picks from `self.table`."""

    def __init__(self, graph: Graph, keras_version: str) -> None:
        self.graph = graph
        self.table: dict[str, Callable[..., Any]] = {
            **{name: partial(self.arithmetic, name) for name in ARITHMETIC},
            **{name: partial(self.plain, name) for name in PLAIN},
            **{name: partial(self.activation, name) for name in ACTIVATIONS},
            **{name: partial(self.reduce, name) for name in ("mean", "sum", "max", "min", "std", "var")},
            **{name: partial(graph.mix, matrix=np.array(matrix)) for name, matrix in colours.MATRICES.items()},
            **{f"resize{name}": partial(resizing.resize_by, graph, name) for name in ("bilinear", "bicubic", "area")},
            "resizenearestneighbor": partial(resizing.resize_by, graph, "nearest"),
            "resizeimages": partial(resizing.resize_images, graph),
            "resize": partial(resizing.resize_either, graph, keras_version),
            "repeatpixels": partial(resizing.repeat_pixels, graph),
            "rgbtohsv": partial(colours.rgb_to_hsv, graph),
            "preprocessinput": partial(colours.imagenet, graph),
            "perimagestandardization": self.standardise,
            "croptoboundingbox": partial(slicing.crop_to_box, graph),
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
            "getitem": partial(slicing.get_item, graph),
            "dot": self.dot,
            "reshape": lambda x, shape: graph.add("Reshape", x, target_shape=tuple(shape[1:])),
            "expanddims": partial(slicing.change_axes, graph, np.expand_dims),
            "squeeze": partial(slicing.change_axes, graph, np.squeeze),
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
        keywords = {KEYWORDS.get(word, word): value for word, value in keywords.items() if not _is_idle(word, value)}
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
        return getattr(keras.ops, {"pow": "power", "floordiv": "floor_divide"}.get(kind, kind))(x, y)

    def plain(self, kind: str, x: Any) -> Any:
        return getattr(keras.ops, kind)(x) if is_tensor(x) else PLAIN[kind](_numbers(x))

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


def _is_idle(keyword: str, value: Any) -> bool:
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
    function = {"div": "floor_divide" if whole else "divide", "floordiv": "floor_divide", "pow": "power"}.get(
        kind, kind
    )
    if np.size(x) > 1 and np.size(y) > 1 and np.shape(x) != np.shape(y):
        raise ValueError("shapes differ")
    result = getattr(np, function)(_numbers(x), _numbers(y))
    return int(result) if whole and abs(result) < MAX_WHOLE_NUMBER and result % 1 == 0 else result
