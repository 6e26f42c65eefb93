"""Opening what a command drives with: a steering model, or the pilot that a Python file defines."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from lapwise.common.errors import InputError
from lapwise.common.settings import PathLike
from lapwise.common.user_code import is_python
from models.pilot.pilot_file import load_pilot
from models.settings import PreprocessingSettings
from models.steering.model import Finding, SteeringModel, open_steering


def search_built_in_lake(model: SteeringModel, scales_pixels: bool, is_assumed: bool) -> Finding | None:
    from sim.preprocessing_search import search  # few models need it, and the renderer is slow to import

    return search(model, scales_pixels, is_assumed)


def open_driver(path: PathLike | None, settings: PreprocessingSettings, speed_mph: float) -> Callable[..., Any]:
    if path is None or not is_python(Path(path)):
        return open_steering(path, settings, search_built_in_lake)
    if given := settings.given(*PreprocessingSettings.options()):
        raise InputError(f"--{next(iter(given))} is for a model's file. {path} prepares its own frames.")
    return load_pilot(Path(path), speed_mph)
