"""The work of `python -m models`: describing a model file, and upgrading it."""

import json
from collections.abc import Iterator
from pathlib import Path

from lapwise.common.errors import InputError
from lapwise.common.messages import say
from lapwise.common.safe_write import prepare_output
from lapwise.common.tables import text_table
from models.files.layer_table import layer_table
from models.files.locate import model_files
from models.load import Compiled, load_compiled
from models.runtime import shape_text
from models.settings import ModelSettings
from models.steering.model import NotSteering, SteeringModel, UnknownPreprocessing, given_preprocessing, steering_from


def describe_model(settings: ModelSettings) -> Iterator[str]:
    """Lines of text, each as soon as it is known. The upgrade, if one is asked for, is written after the last."""
    if settings.upgrade:
        prepare_output(settings.upgrade, [*model_files(settings.model), settings.match])
    compiled, preprocessing = load_compiled(settings.model), given_preprocessing(settings)
    yield from [_as_json(compiled)] if settings.json else _contents(compiled)
    steering = None
    try:
        steering, note = steering_from(compiled, preprocessing, settings.match)
        outside = f"Preprocessing outside: {note or preprocessing or 'none'}"
    except NotSteering:
        if preprocessing or settings.match:
            raise
        outside = "It is not a steering model."
    except UnknownPreprocessing:
        if settings.upgrade:
            raise
        outside = "Preprocessing outside: unknown. Add --match LOG to find it from a recording."
    if settings.json:
        say(outside)
    else:
        yield outside
    if settings.upgrade:
        _write_upgrade(compiled, steering, settings.upgrade)


def _contents(compiled: Compiled) -> Iterator[str]:
    description = compiled.description
    kind = "compiled for LiteRT" if compiled.files.is_compiled else f"Keras {description.keras_version}".strip()
    yield f"{compiled.files.path}: {kind}, {len(compiled.files.content) / 1e6:.2f} MB"
    yield f"Input: {shape_text(description.input_shape)}"
    if description.layers:
        yield f"\n{text_table(layer_table(description.layers), right=[6], indent='  ')}\n"
    for name, formula in description.formulas:
        yield f"Preprocessing inside, {name}: {formula}"
    if description.settings:
        yield "It holds the settings that made it; --json prints them."


def _as_json(compiled: Compiled) -> str:
    """The settings that the file holds, and its layers."""
    description = compiled.description
    try:
        settings = dict(json.loads(description.settings or "{}"))
    except (ValueError, TypeError, RecursionError):
        settings = {"settings": description.settings[:1000]}
    layers = [layer._asdict() for layer in description.layers]
    return json.dumps(settings | {"input": description.input_shape, "layers": layers}, indent=2)


def _write_upgrade(compiled: Compiled, steering: SteeringModel | None, path: Path) -> None:
    say(f"Rebuilding it as {path}...")
    from models.files.save import save, why_not_in
    from models.steering.upgrade import settings_for, upgraded

    model = upgraded(compiled.files, steering)
    if reason := why_not_in(model, path):
        raise InputError(f"{reason} Write {path.with_suffix('.keras')} instead, or drive the original.")
    stored = compiled.description.settings or (settings_for(compiled.files.path, steering) if steering else "")
    say(f"Wrote {save(model, path, stored)}." + (" It takes raw 160x320 RGB frames." if steering else ""))
