"""Deciding which stored weights belong to which layer."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from models.files.keras_reader.contents import Stored, Weights
from models.files.keras_reader.errors import Unsupported
from models.files.keras_reader.layers import has_weights

MODELS = ("Sequential", "Model", "Functional")
OWNER = re.compile(r"(.*)/[^/]*|(.*?)_(W|b|gamma|beta|running_mean|running_std|alphas|\w+wise_kernel)(_\d+)?(:\d+)?")

Layer = dict[str, Any]


def layers_of(model: Layer) -> list[Layer]:
    config = model["config"]
    return list(config if isinstance(config, list) else config["layers"])


def name_of(layer: Layer) -> str:
    config = layer["config"]
    return str(layer.get("name") or (config.get("name") if isinstance(config, dict) else None) or layer["class_name"])


def assign_weights(stored: Stored) -> dict[int, Weights]:
    """Each layer's weights, by the `id` of its settings."""
    if not stored.named_weights:
        return dict(_by_class(stored.config, "", stored.numbered_weights))
    owners = [layer for layer in layers_of(stored.config) if any(_with_weights(layer))]
    assigned = {}
    for layer, named in _pair(owners, stored.named_weights):
        if layer["class_name"] not in MODELS:
            assigned[id(layer)] = [array for _, array in named]
            continue
        # An inner model's weights are one list: first all that train, then all that are frozen.
        groups: dict[str, Weights] = {}
        for name, array in named:
            match = OWNER.fullmatch(name)
            groups.setdefault((match[1] or match[2]) if match else name, []).append(array)
        inner = sorted(_with_weights(layer), key=_is_frozen)
        assigned |= {id(each): weights for each, weights in _pair(inner, groups)}
    return assigned


def _is_frozen(layer: Layer) -> bool:
    return not layer["config"].get("trainable", True) or layer["class_name"] == "Normalization"


def _with_weights(layer: Layer) -> Iterator[Layer]:
    if layer["class_name"] in MODELS:
        for inner in layers_of(layer):
            yield from _with_weights(inner)
    elif has_weights(layer):
        yield layer


def _pair(layers: list[Layer], groups: dict[str, Any]) -> list[tuple[Layer, Any]]:
    """By name where the names agree. They differ when a notebook built the model again, but the order does not."""
    for named in (groups, {name.rpartition("/")[2]: group for name, group in groups.items()}):
        if len(named) == len(groups) and Counter(map(name_of, layers)) == Counter(named.keys()):
            return [(layer, named[name_of(layer)]) for layer in layers]
    if len(layers) != len(groups):
        raise Unsupported(f"has {len(layers)} layers that need weights, but weights for {len(groups)}")
    return list(zip(layers, groups.values(), strict=True))


def _by_class(model: Layer, path: str, numbered: dict[str, Weights]) -> Iterator[tuple[int, Weights]]:
    """Keras 3 stores weights under the class's name in snake case, counting repeats."""
    seen: Counter[str] = Counter()
    for layer in layers_of(model):
        words = re.sub(r"(.)([A-Z][a-z]+)", r"\1_\2", layer["class_name"])
        kind = re.sub(r"([a-z])([A-Z])", r"\1_\2", words).lower()
        place = path + (f"{kind}_{seen[kind]}" if seen[kind] else kind)
        seen[kind] += 1
        if layer["class_name"] in MODELS:
            yield from _by_class(layer, f"{place}/", numbered)
        elif has_weights(layer):
            yield id(layer), numbered.get(place, [])
