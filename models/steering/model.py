"""A steering model: a network, and whatever has to be done to a frame before it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from data.camera import HEIGHT, WIDTH
from data.images import Picture
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from lapwise.common.settings import PathLike
from models.files import cache
from models.load import Compiled, Description, load_compiled
from models.pilot.pilot import steering_function
from models.runtime import BUNDLED, Network, shape_text
from models.settings import COLOURS, PREPROCESSING_STEPS, PreprocessingSettings
from models.steering.preprocessing import Layout, Preprocessing

MAX_OUTPUTS = 4  # steering first, then perhaps throttle, brake and speed
COURSE_SHAPE = [66, 200, 3]
# 11 of 15 public models of that shape were trained with this.
COURSE_PREPROCESSING = Preprocessing(rows=(60, 135), colour="yuv", blur=3, scale=255.0)
SEARCH_FORMAT = 1  # raise this whenever the same model's search could end differently

Source = Literal["given", "assumed", "found", "built in"]  # the last: it needs none, being ours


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
    source: Source = "given"  # of its preprocessing

    def prepare(self, frame: Picture) -> NDArray[Any]:
        """The network's input."""
        return self.preprocessing.prepare(frame, self.layout)

    def __call__(self, frame: Picture) -> float:
        return float(self.network(self.prepare(frame)).flat[0])


class Finding(NamedTuple):
    preprocessing: Preprocessing
    correlation: float  # of the model's steering with the labels that it was tried on


# Given a model, whether it scales its own pixels, and whether its present preprocessing is an assumption to beat.
Search = Callable[[SteeringModel, bool, bool], Finding | None]


def load_steering(
    path: PathLike | None = None,
    preprocessing: Preprocessing | None = None,
    match: PathLike | None = None,
    search: Search | None = None,
) -> SteeringModel:
    """The model at `path`, or the bundled pilot.

    `match` is a recording on which to find the preprocessing. With neither, `search` looks for it if it must.
    """
    compiled = load_compiled(BUNDLED / "pilot.tflite" if path is None else Path(path))
    model, note = steering_from(compiled, preprocessing, match, search)
    if note:
        say(f"{compiled.files.path}: {note}")
    return model if path is None else replace(model, path=Path(path))


def open_steering(
    path: PathLike | None, settings: PreprocessingSettings, search: Search | None = None
) -> SteeringModel:
    """`load_steering`, with the preprocessing that a command's settings ask for."""
    return load_steering(path, given_preprocessing(settings), settings.match, search)


def given_preprocessing(settings: PreprocessingSettings) -> Preprocessing | None:
    steps = settings.given(*PREPROCESSING_STEPS)
    return Preprocessing(**steps) if steps else None


def steering_from(
    compiled: Compiled, preprocessing: Preprocessing | None, match: PathLike | None, search: Search | None = None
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
    model, note = SteeringModel(network, layout, preprocessing or Preprocessing()), ""
    if match:
        model, note = _matched(compiled, model, Path(match))
    elif preprocessing is None:
        model, note = _with_no_options(compiled, model, search)
    preprocessing = model.preprocessing
    if layout.channels != (3 if COLOURS[preprocessing.colour][1] is None else 1):
        fitting = "grey or saturation" if layout.channels == 1 else "rgb or yuv"
        raise InputError(
            f"{path} takes {shape_text(layout.shape)}, which {preprocessing.colour} is not. Try --colour {fitting}."
        )
    if compiled.description.head:
        note += f" Of its outputs, {compiled.description.head} is taken as the steering."
    if outputs > 1:
        note += f" The first of its {outputs} outputs is taken as the steering."
    return model, note.strip()


def _found(model: SteeringModel, finding: Finding) -> SteeringModel:
    return replace(model, preprocessing=finding.preprocessing, source="found")


def _remember(key: str, finding: Finding | None) -> bool:
    fields = {"recipe": asdict(finding.preprocessing), "correlation": finding.correlation} if finding else {}
    return cache.store(key, fields)


def _recalled(fields: dict[str, Any]) -> Finding:
    steps: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in fields["recipe"].items()
    }
    return Finding(Preprocessing(**steps), fields["correlation"])


def _matched(compiled: Compiled, model: SteeringModel, log: Path) -> tuple[SteeringModel, str]:
    from data.log.read import read_recordings
    from models.steering.match import match_preprocessing

    found = Finding(*match_preprocessing(compiled, model.network, model.layout, read_recordings([log])))
    kept = _remember(f"{compiled.files.digest}.recipe", found)
    ending = (
        "It is remembered for this file." if kept else "The cache cannot be written, so give these options next time."
    )
    note = f"matched {found.preprocessing} (correlation {found.correlation:.2f} with the recorded steering). {ending}"
    return _found(model, found), note


def _with_no_options(compiled: Compiled, model: SteeringModel, search: Search | None) -> tuple[SteeringModel, str]:
    path, description = compiled.files.path, compiled.description
    if entry := cache.fetch(f"{compiled.files.digest}.recipe"):
        matched = _recalled(entry[0])
        note = f"using {matched.preprocessing}, as found earlier by --match (correlation {matched.correlation:.2f})."
        return _found(model, matched), note
    assumption = ""
    if model.layout.shape == (HEIGHT, WIDTH, 3):
        if description.settings or path.resolve().parent == BUNDLED.resolve():
            return replace(model, source="built in"), ""
        assumption = "assuming that it takes raw RGB frames, as models of this size do."
    elif _follows_the_course(description):
        model = replace(model, preprocessing=COURSE_PREPROCESSING)
        assumption = f"assuming {COURSE_PREPROCESSING}, as most models of this kind do. --match LOG checks that."

    key, found = f"{compiled.files.digest}.{SEARCH_FORMAT}.search", None
    if entry := cache.fetch(key):
        found = _recalled(entry[0]) if entry[0] else None
    elif search:
        _remember(key, found := search(model, description.scales_pixels, bool(assumption)))
    if found:
        return _found(model, found), (
            f"using {found.preprocessing}, found by trying candidates on the built-in lake (correlation "
            f"{found.correlation:.2f}). It may not be exactly its author's; their options, if given, replace it."
        )
    if assumption:
        return replace(model, source="assumed"), assumption
    tried = " None of the usual ways makes it steer well on the built-in lake." if entry or search else ""
    raise UnknownPreprocessing(
        f"{path} takes {shape_text(model.layout.shape)} pictures, and the file does not say how frames were prepared "
        f"for it.{tried} Add --match LOG to find out from a recording, or give --rows, --colour, --blur and --scale."
    )


def _follows_the_course(description: Description) -> bool:
    """66x200, from Keras 2.2 on, and with no preprocessing of its own."""
    major, _, rest = description.keras_version.partition(".")
    recent = major == "3" or (major == "2" and rest.partition(".")[0] not in ("0", "1"))
    return description.input_shape == COURSE_SHAPE and recent and description.starts_with_convolution


def may_share(driver: Callable[..., Any]) -> bool:
    """Whether several threads may call it at once. A user's function may keep state."""
    return isinstance(driver, SteeringModel)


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
