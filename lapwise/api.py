"""The functions that `import lapwise` offers. Each builds a command's settings and runs that command's work."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import Parameter
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, cast

from drive.score.settings import ScoreSettings
from drive.settings import ServeSettings
from lapwise.common.errors import InputError, explaining_missing_dlls
from lapwise.common.settings import File, PathLike, Settings
from lapwise.common.silence import may_redirect
from models.pilot import Pilot
from models.settings import PreprocessingSettings
from train.steering.settings import TrainSettings, ViewSettings

if TYPE_CHECKING:  # each of these imports libraries that the other functions do not need
    from drive.score.results import Results
    from drive.serve import DriveResult
    from models.steering.model import SteeringModel
    from train.describe import DescribedRecording
    from train.steering.examples import Batches
    from train.steering.report import TrainingResult

__all__ = ["Pilot", "load_steering", "read_recording", "score", "serve", "train", "views"]

Fields = ParamSpec("Fields")
Made = TypeVar("Made", bound=Settings)
Returned = TypeVar("Returned")


@contextmanager
def _as_a_library() -> Iterator[None]:
    earlier = may_redirect.set(False)
    try:
        with explaining_missing_dlls():
            yield
    finally:
        may_redirect.reset(earlier)


def _takes_fields_of(
    kind: Callable[Fields, Made],
) -> Callable[[Callable[[Made], Returned]], Callable[Fields, Returned]]:
    """Turn a function of some settings into a function of their fields, for callers, type checkers and `help`."""
    options, positional = cast(type[Settings], kind).options(), cast(type[Settings], kind).positional
    parameters = [
        *(Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=options[name].default) for name in positional),
        *(
            Parameter(name, Parameter.KEYWORD_ONLY, default=option.default)
            for name, option in options.items()
            if name not in positional
        ),
    ]
    # The command line's other spellings work too, such as `color` and, through a dictionary, `from`.
    spellings = {flag.lstrip("-"): name for name, option in options.items() for flag in (option.flag, option.alias)}

    def decorate(work: Callable[[Made], Returned]) -> Callable[Fields, Returned]:
        @functools.wraps(work)
        def call(*arguments: Any, **keywords: Any) -> Returned:
            for spelling in keywords.keys() & spellings.keys():
                if spellings[spelling] not in keywords:
                    keywords[spellings[spelling]] = keywords.pop(spelling)
            with _as_a_library():
                return work(kind(*arguments, **keywords))

        vars(call)["__signature__"] = inspect.Signature(parameters)
        described = (f"{parameter.name}: {options[parameter.name].help}" for parameter in parameters)
        call.__doc__ = "\n".join([inspect.getdoc(work) or "", "", *described])
        return call

    return decorate


class _LoadSettings(PreprocessingSettings, kw_only=False):
    model: File[Path | None] = File("a .h5, .keras, model.json or .tflite file (default: the bundled pilot)")


def read_recording(log: PathLike) -> "DescribedRecording":
    """The good rows of a log, of the log in a folder, or of a folder recorded by `drive`."""
    with _as_a_library():
        from train.describe import read_described

        return read_described(log)


@_takes_fields_of(_LoadSettings)
def load_steering(settings: _LoadSettings) -> "SteeringModel":
    """A function from a raw 160x320 RGB frame to steering, which runs from -1 to 1."""
    from drive.drivers import search_built_in_lake
    from models.steering.model import open_steering

    return open_steering(settings.model, settings, search_built_in_lake)


@_takes_fields_of(TrainSettings)
def train(settings: TrainSettings) -> "TrainingResult":
    """Train a steering model, write it and its report, and say whether it gets round. Ctrl-C keeps the best so far."""
    from train.steering.run import train_steering

    return train_steering(settings)


@_takes_fields_of(ViewSettings)
def views(settings: ViewSettings) -> "Batches":
    """What `train` learns from, for any framework: iterate over it for batches of (frames, steering) as NumPy arrays.

    Its `validation` gives the same for stretches that are held out.
    """
    from train.steering.examples import batches_of

    return batches_of(settings)


@_takes_fields_of(ScoreSettings)
def score(settings: ScoreSettings) -> "Results":
    """Drive each model round built-in tracks, or along a `log`. The last result is always-straight's.

    A model may also be a loaded one, a steering function or a `Pilot`. A file that cannot be scored gets a result
    with an `error`; if none can be, that is raised.
    """
    from drive.score import run

    results = run.score(settings)
    if all(result.error for result in results[:-1]):
        raise InputError(results[0].error)
    return results


@_takes_fields_of(ServeSettings)
def serve(settings: ServeSettings) -> "DriveResult":
    """Serve Unity until Ctrl-C, or with `sim=True` drive the built-in simulator to the end of its laps.

    The pilot may be a model's file, a pilot's Python file, a loaded model, a steering function or a `Pilot`.
    """
    from drive import serve as serving

    return serving.serve(settings)
