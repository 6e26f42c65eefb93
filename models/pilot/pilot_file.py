"""A pilot written in Python, which may use PyTorch, ONNX or anything else."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from data.images import Picture
from lapwise.common.errors import InputError
from lapwise.common.user_code import run_file, users_errors
from models.pilot.pilot import Command, Pilot, Steer, always_straight, with_clock

ADVICE = "A pilot's file defines steer(frame), or a subclass of lapwise.Pilot."


class _Wrapped(Pilot):
    """For a class that is called Pilot, and is not one of ours. Each car gets one of its own."""

    def __init__(self, kind: Callable[[], Callable[..., Command]]) -> None:
        self._kind, self._ask = kind, with_clock(kind())

    def __call__(self, frame: Picture, speed_mph: float, time_s: float | None = None) -> Command:
        return self._ask(frame, speed_mph, time_s or 0.0)

    def for_new_car(self) -> "_Wrapped":
        return _Wrapped(self._kind)


def load_pilot(path: Path, speed_mph: float) -> Callable[..., Any]:
    """The file's `Pilot`, or else its `steer`. A `Pilot` that is given no speed of its own holds `speed_mph`."""
    module = run_file(path, ("steer", "Pilot", "pilot"), ADVICE)
    members = vars(module)
    steer = _checked(path, members["steer"]) if callable(members.get("steer")) else None
    ready = [value for value in members.values() if isinstance(value, Pilot)]
    kinds = [
        value
        for name, value in members.items()
        if inspect.isclass(value) and value is not Pilot
        if name == "Pilot" or (issubclass(value, Pilot) and value.__module__ == module.__name__)
    ]
    kinds = [kind for kind in kinds if not set(kind.__subclasses__()) & set(kinds)]  # not those that are only bases
    if len(ready or kinds) > 1 and not isinstance(members.get("pilot"), Pilot):
        raise InputError(f"{path} defines several pilots. Choose one with a line such as `pilot = MyPilot(steer)`.")
    if ready:
        chosen: Pilot = members["pilot"] if isinstance(members.get("pilot"), Pilot) else ready[0]
        return chosen
    if kinds:
        return _made(path, kinds[0], steer, speed_mph)
    if steer is None:
        raise InputError(f"{path} defines no steer or Pilot. {ADVICE}")
    return steer


def _made(path: Path, kind: type[Any], steer: Steer | None, speed_mph: float) -> Pilot:
    takes_steer = issubclass(kind, Pilot) and "steer" in inspect.signature(kind).parameters
    try:
        inspect.signature(kind).bind(*["steer"] * takes_steer)
    except TypeError:
        name = kind.__name__
        raise InputError(f"{path}: {name} needs arguments. Add a line such as `pilot = {name}(...)`.") from None
    with users_errors():
        if not issubclass(kind, Pilot):
            return _Wrapped(kind)
        if not takes_steer:
            return kind()  # type: ignore[call-arg]
        pilot = kind(steer or always_straight, *[speed_mph] * (kind.__init__ is Pilot.__init__))
    if hasattr(kind, "steer"):  # a method, which `__init__` has just hidden
        del pilot.steer
    return pilot


def _checked(path: Path, function: Callable[..., Any]) -> Steer:
    """It takes any kind of one number, such as a tensor of shape (1, 1)."""
    try:
        inspect.signature(function).bind("frame")
    except TypeError:
        raise InputError(f"{path}: steer must take one argument, the frame. A Pilot gets the speed too.") from None

    def steer(frame: Picture) -> float:
        steering = function(frame)
        try:
            return float(steering.item() if hasattr(steering, "item") else steering)
        except (TypeError, ValueError, RuntimeError):
            raise InputError(f"{path}: steer returned {steering!r:.60}, and must return one number.") from None

    return steer
