"""A steering model: a network, and whatever has to be done to a frame before it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data.camera import HEIGHT, WIDTH
from data.images import Picture
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from lapwise.common.settings import PathLike
from lapwise.common.user_code import is_python
from models.files import cache
from models.load import Compiled, Description, load_compiled
from models.pilot.pilot import steering_function
from models.pilot.pilot_file import load_pilot
from models.runtime import BUNDLED, Network, shape_text
from models.settings import COLOURS, PREPROCESSING_STEPS, PreprocessingSettings
from models.steering.preprocessing import Layout, Preprocessing

MAX_OUTPUTS = 4  # steering first, then perhaps throttle, brake and speed
COURSE_SHAPE = [66, 200, 3]
# 11 of 15 public models of that shape were trained with this.
COURSE_PREPROCESSING = Preprocessing(rows=(60, 135), colour="yuv", blur=3, scale=255.0)


class NotSteering(InputError):
    """The model runs, but does another job."""


class UnknownPreprocessing(InputError):
    """The model runs, but nothing says what it expects of a frame."""


@dataclass(frozen=True)
class SteeringModel:
    """Call it with a raw 160x320 RGB frame, to get steering from -1 to 1."""

    network: Network = field(repr=False)
    layout: Layout = field(repr=False)
    preprocessing: Preprocessing
    path: Path | None = None  # None for the bundled pilot

    def prepare(self, frame: Picture) -> NDArray[Any]:
        """The network's input."""
        return self.preprocessing.prepare(frame, self.layout)

    def __call__(self, frame: Picture) -> float:
        return float(self.network(self.prepare(frame)).flat[0])


def load_steering(
    path: PathLike | None = None, preprocessing: Preprocessing | None = None, match: PathLike | None = None
) -> SteeringModel:
    """The model at `path`, or the bundled pilot. `match` is a recording on which to find the preprocessing."""
    compiled = load_compiled(BUNDLED / "pilot.tflite" if path is None else Path(path))
    model, note = steering_from(compiled, preprocessing, match)
    if note:
        say(f"{compiled.files.path}: {note}")
    return model if path is None else replace(model, path=Path(path))


def open_steering(path: PathLike | None, settings: PreprocessingSettings) -> SteeringModel:
    """`load_steering`, with the preprocessing that a command's settings ask for."""
    return load_steering(path, given_preprocessing(settings), settings.match)


def open_driver(path: PathLike | None, settings: PreprocessingSettings, speed_mph: float) -> Callable[..., Any]:
    """What a command drives with: a steering model, or the pilot that a Python file defines."""
    if path is None or not is_python(Path(path)):
        return open_steering(path, settings)
    if given := settings.given(*PreprocessingSettings.options()):
        raise InputError(f"--{next(iter(given))} is for a model's file. {path} prepares its own frames.")
    return load_pilot(Path(path), speed_mph)


def given_preprocessing(settings: PreprocessingSettings) -> Preprocessing | None:
    steps = settings.given(*PREPROCESSING_STEPS)
    return Preprocessing(**steps) if steps else None


def steering_from(
    compiled: Compiled, preprocessing: Preprocessing | None, match: PathLike | None
) -> tuple[SteeringModel, str]:
    """The model, and what the user should be told about its preprocessing."""
    path, network = compiled.files.path, compiled.network()
    layout = Layout.of(network.input_shape)
    outputs = network(np.zeros(network.input_shape, np.float32)).size
    if layout is None or outputs > MAX_OUTPUTS or compiled.description.classifies:
        raise NotSteering(
            f"{path} is not a steering model: it turns {shape_text(network.input_shape)} values into {outputs:,}"
            f"{' class scores' if compiled.description.classifies else ''}. Give a model that steers."
        )
    note = ""
    if match:
        preprocessing, note = _match(compiled, network, layout, Path(match))
    elif preprocessing is None:
        preprocessing, note = _known_preprocessing(compiled, layout)
    if layout.channels != (3 if COLOURS[preprocessing.colour][1] is None else 1):
        fitting = "grey or saturation" if layout.channels == 1 else "rgb or yuv"
        raise InputError(
            f"{path} takes {shape_text(layout.shape)}, which {preprocessing.colour} is not. Try --colour {fitting}."
        )
    if compiled.description.head:
        note += f" Of its outputs, {compiled.description.head} is taken as the steering."
    if outputs > 1:
        note += f" The first of its {outputs} outputs is taken as the steering."
    return SteeringModel(network, layout, preprocessing), note.strip()


def _match(compiled: Compiled, network: Network, layout: Layout, log: Path) -> tuple[Preprocessing, str]:
    from data.log.read import read_recordings
    from models.steering.find_preprocessing import find_preprocessing

    found, correlation = find_preprocessing(compiled, network, layout, read_recordings([log]))
    kept = cache.store(f"{compiled.files.digest}.recipe", {"recipe": asdict(found), "correlation": correlation})
    ending = (
        "It is remembered for this file." if kept else "The cache cannot be written, so give these options next time."
    )
    return found, f"matched {found} (correlation {correlation:.2f} with the recorded steering). {ending}"


def _known_preprocessing(compiled: Compiled, layout: Layout) -> tuple[Preprocessing, str]:
    path, description = compiled.files.path, compiled.description
    if entry := cache.fetch(f"{compiled.files.digest}.recipe"):
        steps, correlation = entry[0]["recipe"], entry[0]["correlation"]
        found = Preprocessing(**steps | {"rows": tuple(steps["rows"])})
        return found, f"using {found}, as found earlier by --match (correlation {correlation:.2f})."
    if layout.shape == (HEIGHT, WIDTH, 3):
        ours = description.settings or path.resolve().parent == BUNDLED.resolve()
        return Preprocessing(), "" if ours else "assuming that it takes raw RGB frames, as models of this size do."
    if _follows_the_course(description):
        note = f"assuming {COURSE_PREPROCESSING}, as most models of this kind do. --match LOG checks that."
        return COURSE_PREPROCESSING, note
    raise UnknownPreprocessing(
        f"{path} takes {shape_text(layout.shape)} pictures, and the file does not say how frames were prepared for it. "
        "Add --match LOG to find out from a recording, or give --rows, --colour, --blur and --scale."
    )


def _follows_the_course(description: Description) -> bool:
    """66x200, from Keras 2.2 on, and with no preprocessing of its own."""
    major, _, rest = description.keras_version.partition(".")
    recent = major == "3" or (major == "2" and rest.partition(".")[0] not in ("0", "1"))
    return description.input_shape == COURSE_SHAPE and recent and description.starts_with_convolution


def name_of(driver: Callable[..., Any]) -> str:
    """What to call a loaded model, a steering function or a `Pilot`."""
    steer = steering_function(driver) or driver
    if isinstance(steer, SteeringModel):
        return str(steer.path or "bundled pilot")
    return getattr(steer, "__name__", type(steer).__name__)


def network_of(driver: Callable[..., Any]) -> SteeringModel:
    """The network whose attention can be shown."""
    steer = getattr(driver, "steer", driver)
    if not isinstance(steer, SteeringModel):
        raise InputError(f"--attention needs a steering network, and {name_of(driver)} is not one.")
    return steer
