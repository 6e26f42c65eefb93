"""From a file's list of layers to one flat Keras model. Keras's own loader never sees the file."""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lapwise.common.errors import InputError, explain
from models.files.keras_reader.contents import Stored, Weights
from models.files.keras_reader.errors import Unsupported
from models.files.keras_reader.graph import MAX_LAYERS, Graph, Tensor, is_tensor
from models.files.keras_reader.lambdas.trace import trace
from models.files.keras_reader.lambdas.unmarshal import read_code
from models.files.keras_reader.layers import LAYERS, MERGES, PASS_THROUGH, add_layer, class_of, details_of
from models.files.keras_reader.operations import Operations
from models.files.keras_reader.weights import MODELS, Layer, assign_weights, layers_of, name_of
from models.files.layer_table import LayerRow
from models.keras_import import keras

ADVICE = "No code from a model file is ever run. Save the model again with Keras's own layers in its place."
OPERATION_LAYERS = ("TFOpLambda", "SlicingOpLambda")
MAX_PASSES = 100  # layers are listed in order; only one that is used again needs another pass
PREPARING = {"Cropping2D": ("cropping",), "Rescaling": ("scale", "offset"), "Resizing": ("height", "width")}
UNUSED_SETTINGS = ("name", "trainable", "dtype", "data_format", "out")

Call = tuple[list[Any], dict[str, Any]]


@dataclass(frozen=True)
class Reference:
    layer: str
    call: int
    output: int


@dataclass(frozen=True)
class Rebuilt:
    model: Any
    layers: list[LayerRow]  # as the file has them
    formulas: list[tuple[str, str]]  # each preprocessing layer's name, and what it computes
    head: str  # the output that is kept, if there were several


def rebuild(
    path: Path, stored: Stored, *, for_compiling: bool = False, front: Callable[[Graph], tuple[Any, Any]] | None = None
) -> Rebuilt:
    """`front` adds layers before the file's own. It returns the new input, and the tensor that they make from it."""
    builder = _Builder(stored, Graph(for_compiling=for_compiling))
    try:
        builder.check_classes(stored.config)
        builder.weights = assign_weights(stored)
        if front:
            start, given = front(builder.graph)
        else:
            start = given = builder.graph.checked(keras.Input(_input_shape(stored.config), name=builder.graph.name()))
        outputs = builder.model(stored.config, [given])
        named = [output for output in outputs if re.search("steer|angle", _layer_name(output), re.IGNORECASE)]
        chosen = (named or outputs)[0]
        head = _layer_name(chosen) if len(outputs) > 1 else ""
        return Rebuilt(keras.Model(start, chosen), builder.layers, builder.formulas, head)
    except InputError:
        raise
    except Unsupported as error:
        holds_code = "rebuilt" in str(error) or "(Lambda)" in builder.place
        advice = ADVICE if holds_code else "Check that it is the right file."
        raise InputError(_printable(f"{path}: {builder.place} {error}. {advice}")) from error
    except Exception as error:  # Keras answers settings that make no sense with every kind of exception
        reason = " ".join(explain(error).split())[:200]
        raise InputError(_printable(f"{path}: {builder.place} is damaged ({reason}). Save the model again.")) from error


def _layer_name(tensor: Tensor) -> str:
    return str(tensor._keras_history.operation.name)


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)


def _input_shape(model: Layer) -> tuple[int | None, ...]:
    layers = layers_of(model)
    inputs = [layer for layer in layers if layer["class_name"] == "InputLayer"]
    if len(inputs) > 1:
        raise Unsupported(f"takes {len(inputs)} inputs, and only one picture can be given")
    first = (inputs or layers)[0]
    if first["class_name"] in MODELS:
        return _input_shape(first)
    shape = first["config"].get("batch_input_shape") or first["config"].get("batch_shape")
    shape = shape or (model["config"].get("build_input_shape") if isinstance(model["config"], dict) else None)
    if not shape:
        raise Unsupported("does not say what size of input it takes")
    return tuple(shape[1:])


def _is_reference(item: Any) -> bool:
    return isinstance(item, list) and len(item) in (3, 4) and isinstance(item[0], str) and isinstance(item[1], int)


def _mapped(item: Any, change: Callable[[Any], Any]) -> Any:
    """`item`, with `change` applied to each tensor that it refers to."""
    if isinstance(item, dict) and item.get("class_name") == "__keras_tensor__":
        item = item["config"]["keras_history"]
    if _is_reference(item):
        return item[2] if item[0] == "_CONSTANT_VALUE" else change(Reference(*item[:3]))
    if isinstance(item, dict):
        return {key: _mapped(value, change) for key, value in item.items()}
    return [_mapped(each, change) for each in item] if isinstance(item, list) else item


def _calls(layer: Layer) -> Iterator[Call]:
    for node in layer.get("inbound_nodes", []):
        if isinstance(node, dict):
            yield node["args"], node["kwargs"]
        elif _is_reference(node):
            yield [node], node[3] if len(node) > 3 else {}
        elif node:
            yield [node if len(node) > 1 else node[0]], node[0][3] if len(node[0]) > 3 else {}


class _Builder:
    def __init__(self, stored: Stored, graph: Graph) -> None:
        self.stored, self.graph = stored, graph
        self.operations = Operations(graph, stored.keras_version)
        self.place = "the model"
        self.layers: list[LayerRow] = []
        self.formulas: list[tuple[str, str]] = []
        self.weights: dict[int, Weights] = {}
        self.visits = 0

    def enter(self, layer: Layer) -> None:
        self.graph.source = name_of(layer)
        self.place = f"layer {name_of(layer)[:80]!r} ({layer['class_name'][:80]})"
        self.visits += 1
        if self.visits > 2 * MAX_LAYERS:
            raise Unsupported(f"passes the limit of {MAX_LAYERS:,} layers")

    def check_classes(self, model: Layer) -> None:
        """Refuse an unknown layer by name now. Later it would show only as a wrong count of weights."""
        if model["class_name"] not in MODELS:
            raise Unsupported(f"is a {model['class_name'][:80]}, whose code is not in the file and cannot be rebuilt")
        for layer in layers_of(model):
            self.enter(layer)
            known = class_of(layer) in {*LAYERS, *PASS_THROUGH, *OPERATION_LAYERS, "Lambda", "TensorFlowOpLayer"}
            if layer["class_name"] in MODELS:
                self.check_classes(layer)
            elif not known and not self.operations.knows(layer["class_name"]):
                raise Unsupported("is not among the layers that can be rebuilt")
        self.place, self.graph.source = "the model", "input"

    def model(self, model: Layer, inputs: list[Tensor]) -> list[Tensor]:
        layers = layers_of(model)
        if model["class_name"] == "Sequential":
            for layer in layers:
                inputs = self.layer(layer, ([inputs[0]], {}))
            return inputs
        starts: list[Reference] = []
        _mapped(model["config"]["input_layers"], starts.append)
        done = {start.layer: [[tensor]] for start, tensor in zip(starts, inputs, strict=True)}
        waiting = [(layer, call) for layer in layers for call in _calls(layer)]
        kinds, is_keras_3 = (
            {name_of(layer): layer["class_name"] for layer in layers},
            self.stored.keras_version[:1] == "3",
        )

        def tensor(reference: Reference, is_output: bool = False) -> Tensor:
            """An inner model's own definition counts as its first call. Keras 3 counts so only a functional output."""
            kind = kinds.get(reference.layer)
            skipped = is_output and kind == "Functional" if is_keras_3 else kind in MODELS
            return done[reference.layer][max(0, reference.call - skipped)][reference.output]

        for passes in itertools.count():
            if not waiting:
                break
            later = []
            for layer, (arguments, keywords) in waiting:
                try:
                    call = _mapped(arguments, tensor), _mapped(keywords, tensor)
                except LookupError:
                    later.append((layer, (arguments, keywords)))
                else:
                    done.setdefault(name_of(layer), []).append(self.layer(layer, call))
            if len(later) == len(waiting) or passes > MAX_PASSES:
                self.enter(later[0][0])
                raise Unsupported("takes its input from a layer that is not there")
            waiting = later
        outputs: list[Tensor] = []
        _mapped(model["config"]["output_layers"], lambda reference: outputs.append(tensor(reference, is_output=True)))
        return outputs

    def layer(self, layer: Layer, call: Call) -> list[Tensor]:
        self.enter(layer)
        (arguments, keywords), kind, config = call, class_of(layer), layer["config"]
        first = arguments[0] if arguments else next(iter(keywords.values()))
        weights = self.weights.get(id(layer), [])
        if kind in MODELS:
            return self.model(layer, first if isinstance(first, list) else [first])
        if kind == "Lambda":
            output = self.function(config, first)
        elif kind in OPERATION_LAYERS:
            keywords = {"key" if word == "slice_spec" else word: value for word, value in keywords.items()}
            output = self.operations(f"tf.{config['function']}", arguments, keywords)
        elif kind == "TensorFlowOpLayer":
            operands = list(first) if isinstance(first, list) else [first]
            for position, value in sorted(config["constants"].items()):
                operands.insert(int(position), value)
            if config["node_def"].get("attr", {}).keys() - {"T", "_cloned"}:
                raise Unsupported(f"uses {config['node_def']['op']} with settings that cannot be rebuilt")
            output = self.operations(f"tf.{config['node_def']['op']}", operands, {})
        elif kind in LAYERS | PASS_THROUGH and (kind not in MERGES or len(arguments) == 1):
            output = add_layer(self.graph, self.stored, layer, first, weights)
        else:  # Keras 3 lists its operations among the layers
            settings = {word: value for word, value in config.items() if word not in UNUSED_SETTINGS}
            output = self.operations(f"ops.{kind}", arguments, settings | keywords)
        outputs = list(output) if isinstance(output, tuple) else [output]
        if not outputs or not all(map(is_tensor, outputs)):
            raise Unsupported("gives something that is not a tensor")
        shape = "x".join(str(size or "any") for size in outputs[0].shape[1:])
        if kind in PREPARING and not any(weights for *_, weights in self.layers):
            shown = ", ".join(f"{word}={str(config.get(word))[:80]}" for word in PREPARING[kind])
            self.formulas.append((_printable(name_of(layer)), _printable(f"{kind}({shown})")))
        if kind != "InputLayer":
            details = [_printable(text[:40]) for text in details_of(kind, config)]
            count = sum(weight.size for weight in weights)
            self.layers.append(LayerRow._make([_printable(name_of(layer)), kind, *details, shape, count]))
        return outputs

    def function(self, config: dict[str, Any], x: Any) -> Any:
        function = config["function"]
        if isinstance(function, dict) and function.get("class_name") == "__lambda__":
            parts = function["config"]
        elif isinstance(function, dict) or config.get("function_type") == "function":
            module, name = (function["module"], function["config"]) if isinstance(function, dict) else ("", function)
            self.formulas.append((_printable(self.graph.source), _printable(f"{name}(x)")))
            return self.operations(f"{module}.{name}".lstrip("."), [x], config.get("arguments") or {})
        else:
            listed = [function] if isinstance(function, str) else function
            parts = dict(zip(("code", "defaults", "closure"), listed, strict=False))
        result = trace(read_code(parts["code"]), x, parts | {"arguments": config.get("arguments")}, self.operations)
        self.formulas.append((_printable(self.graph.source), _printable(result.text)))
        return result.value
