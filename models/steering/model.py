"""A steering model: a network, and whatever has to be done to a frame before it."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data.camera import HEIGHT, WIDTH
from data.images import Picture
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from models.files import cache
from models.load import Compiled, Description, load_compiled, shape_text
from models.options import COLOURS
from models.runtime import BUNDLED, Network
from models.steering.preprocessing import Layout, Preprocessing

MAX_OUTPUTS = 4  # steering first, then perhaps throttle, brake and speed
COURSE_SHAPE = [66, 200, 3]
COURSE_RECIPE = Preprocessing(rows=(60, 135), colour="yuv", blur=3, scale=255.0)  # 11 of 15 public models of that kind


class NotSteering(InputError):
    """The model runs, but does another job."""


class UnknownRecipe(InputError):
    """The model runs, but nothing says what it expects of a frame."""


@dataclass(frozen=True)
class SteeringModel:
    """Call it with a raw 160x320 RGB frame. Like its network, it serves one thread."""

    network: Network
    layout: Layout
    recipe: Preprocessing

    def prepare(self, frame: Picture) -> NDArray[Any]:
        """The network's input."""
        return self.recipe.prepare(frame, self.layout)

    def __call__(self, frame: Picture) -> float:
        return float(self.network(self.prepare(frame)).flat[0])


def load_steering(path: Path | None, recipe: Preprocessing | None = None, match: Path | None = None) -> SteeringModel:
    """The model at `path`, or the bundled pilot. `match` is a recording on which to find the recipe."""
    compiled = load_compiled(path or BUNDLED / "pilot.tflite")
    model, note = steering_from(compiled, recipe, match)
    if note:
        say(f"{compiled.files.path}: {note}")
    return model


def steering_from(compiled: Compiled, recipe: Preprocessing | None, match: Path | None) -> tuple[SteeringModel, str]:
    """The model, and what the user should be told about its preprocessing."""
    path, network = compiled.files.path, compiled.network()
    layout = Layout.of(network.input_shape)
    outputs = network(np.zeros(network.input_shape, np.float32)).size
    if layout is None or outputs > MAX_OUTPUTS or compiled.description.classifies:
        raise NotSteering(
            f"{path} is not a steering model: it turns {shape_text(network.input_shape)} values into {outputs:,}"
            f"{' class scores' if compiled.description.classifies else ''}. Give a model that steers."
        )
    model, note = SteeringModel(network, layout, Preprocessing()), ""
    if match:
        recipe, note = _match(compiled, model, match)
    elif recipe is None:
        recipe, note = _known_recipe(compiled, layout)
    if layout.channels != (3 if COLOURS[recipe.colour][1] is None else 1):
        fitting = "grey or saturation" if layout.channels == 1 else "rgb or yuv"
        raise InputError(
            f"{path} takes {shape_text(layout.shape)}, which {recipe.colour} is not. Try --colour {fitting}."
        )
    if compiled.description.head:
        note += f" Of its outputs, {compiled.description.head} is taken as the steering."
    if outputs > 1:
        note += f" The first of its {outputs} outputs is taken as the steering."
    return replace(model, recipe=recipe), note.strip()


def _match(compiled: Compiled, model: SteeringModel, log: Path) -> tuple[Preprocessing, str]:
    from data.log.read import read_recordings
    from models.steering.find_preprocessing import find_recipe

    recipe, correlation = find_recipe(compiled, model.network, model.layout, read_recordings([log]))
    kept = cache.store(f"{compiled.files.digest}.recipe", {"recipe": asdict(recipe), "correlation": correlation})
    ending = (
        "It is remembered for this file." if kept else "The cache cannot be written, so give these options next time."
    )
    return recipe, f"matched {recipe} (correlation {correlation:.2f} with the recorded steering). {ending}"


def _known_recipe(compiled: Compiled, layout: Layout) -> tuple[Preprocessing, str]:
    path, description = compiled.files.path, compiled.description
    if entry := cache.fetch(f"{compiled.files.digest}.recipe"):
        recipe = Preprocessing(**entry[0]["recipe"] | {"rows": tuple(entry[0]["recipe"]["rows"])})
        return recipe, f"using {recipe}, as found earlier by --match (correlation {entry[0]['correlation']:.2f})."
    if layout.shape == (HEIGHT, WIDTH, 3):
        ours = description.settings or path.resolve().parent == BUNDLED.resolve()
        return Preprocessing(), "" if ours else "assuming that it takes raw RGB frames, as models of this size do."
    if _follows_the_course(description):
        return COURSE_RECIPE, f"assuming {COURSE_RECIPE}, as most models of this kind do. --match LOG checks that."
    raise UnknownRecipe(
        f"{path} takes {shape_text(layout.shape)} pictures, and the file does not say how frames were prepared for it. "
        "Add --match LOG to find out from a recording, or give --rows, --colour, --blur and --scale."
    )


def _follows_the_course(description: Description) -> bool:
    """66x200, from Keras 2.2 on, and with no preprocessing of its own."""
    major, _, rest = description.keras_version.partition(".")
    recent = major == "3" or (major == "2" and rest.partition(".")[0] not in ("0", "1"))
    return description.input_shape == COURSE_SHAPE and recent and description.starts_with_convolution
