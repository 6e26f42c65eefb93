"""One simulator's connection: telemetry in, one reply out. It touches no socket."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from data.images import Picture
from drive.server.pacing import Pacing
from drive.server.telemetry import RESEARCH_TELEMETRY, read_frame, read_jpeg, read_number, write_field, write_reply
from lapwise.common.errors import explain
from models.pilot.pilot import Command, Pilot, throttle_of, with_clock, within_limits
from models.pilot.speed_limiter import SpeedLimiter
from sim.settings import CLOCK_FIELD

State = Literal["waiting", "connected", "driving", "manual", "stalled"]
Send = Callable[[str, Mapping[str, str]], None]

_UTC_AT_COUNTER_ZERO_S = time.time() - time.perf_counter()


@dataclass(frozen=True, slots=True)
class Step:
    """One answered frame, as observers see it."""

    connection: int
    time_s: float  # UTC; it runs fast when the built-in simulator does
    telemetry: Mapping[str, object]  # as received, without the image
    jpeg: bytes
    speed_mph: float
    set_speed_mph: float
    command: Command
    reply_ms: float = 0.0
    problem: str = ""

    @property
    def frame(self) -> Picture | None:
        """Decoded afresh, so that a backlog of steps stays small. None if it cannot be."""
        with suppress(ValueError):
            return read_frame(self.jpeg)
        return None


@dataclass
class Controls:
    """What the user, or a sign, asks of every car. Any thread may set a field."""

    set_speed_mph: float
    stopped: bool = False
    limit_mph: float | None = None

    @property
    def allowed_mph(self) -> float:
        """No pilot may go faster than this. The set speed is weaker: a pilot with its own throttle may ignore it."""
        limit_mph = self.limit_mph
        if self.stopped:
            return 0.0
        return math.inf if limit_mph is None else limit_mph

    @property
    def target_mph(self) -> float:
        return min(self.set_speed_mph, self.allowed_mph)


class Session:
    """Answers every frame, since Unity sends no more until it is answered, and holds its last command for ever."""

    def __init__(
        self,
        number: int,
        pilot: Pilot,
        controls: Controls,
        send: Send,
        publish: Callable[[Step], None],
        *,
        unity: bool,
        reply_fields: Callable[[Step], Mapping[str, object]] | None = None,
        report: Callable[[str], None] = lambda _: None,
        earlier_nudges: int = 0,
    ) -> None:
        self.number = number
        self.state: State = "waiting"
        self.unknown_event = ""  # what a client that has sent no telemetry sends instead
        self.pacing = Pacing(time.perf_counter(), unity=unity, earlier_nudges=earlier_nudges)
        self._pilot, self._ask_pilot, self._limiter = pilot, with_clock(pilot), SpeedLimiter()
        self._controls, self._reply_fields = controls, reply_fields
        self._send, self._publish, self._report, self._unity = send, publish, report, unity
        self._steering = self._speed_mph = 0.0
        self._research_build: bool | None = None  # not known until a frame shows it
        self._users_fields: dict[str, str] = {}
        self._held: object = None
        self._parked = False
        self._simulation_start_s: float | None = None

    def receive(self, telemetry: object, now_s: float) -> None:
        if self._parked:
            return
        if self.pacing.holds(now_s):
            self._held = telemetry
        else:
            self._answer(telemetry, now_s)

    def receive_unknown(self, event: str) -> None:
        if self.state == "waiting":
            self.state, self.unknown_event = "connected", event

    def tick(self, now_s: float) -> None:
        if self._parked:
            return
        if self.pacing.releases(now_s):
            self._answer(self._held, now_s)
        elif self.pacing.is_overdue(now_s):
            if self.state == "connected":
                self._report(describe_unknown_event(self.unknown_event))
            elif self.state != "waiting":
                self.state = "stalled"
            if self._unity:  # version 1 of the simulator may not know `manual`, but every version knows `steer`
                self._coast()

    def park(self) -> None:
        """Send a last command, with no throttle. It is not a brake, which would become reverse at 5 mph."""
        if not self._parked:
            self._parked = True
            self._coast()

    def _coast(self) -> None:
        self._steer(Command(self._steering, 0.0))

    def _steer(self, command: Command) -> None:
        self._steering = command.steering
        self._send("steer", write_reply(command, self._users_fields, research=self._research_build is not False))

    def _answer(self, telemetry: object, received_s: float) -> None:
        if not telemetry:  # the user is holding W or S
            self.state = "manual"
            self._limiter = SpeedLimiter()
            if throttle := throttle_of(self._pilot):
                throttle.reset()
            self._send("manual", {})
            return
        self.state = "driving"
        fields = dict(telemetry) if isinstance(telemetry, dict) else {}
        if not RESEARCH_TELEMETRY.isdisjoint(fields):
            self._research_build = True
        step = self._decide(fields, _UTC_AT_COUNTER_ZERO_S + received_s)
        if self._parked:  # while a slow pilot was deciding
            return
        if self._research_build is None and not step.problem:
            self._research_build = False
        self._steer(step.command)
        self._publish(replace(step, reply_ms=(time.perf_counter() - received_s) * 1e3))
        self.pacing.heard(time.perf_counter())  # time spent in a slow model is not the simulator's silence

    def _decide(self, fields: dict[str, object], time_s: float) -> Step:
        """What cannot be read or decided leaves the last steering and no throttle. Stop and limits still apply."""
        problems = _Problems()
        jpeg, speed_mph, target_mph = b"", None, self._controls.target_mph
        command = Command(self._steering, 0.0)
        with problems:
            speed_mph = self._speed_mph = read_number(fields, "speed")
            if CLOCK_FIELD in fields:
                time_s = self._simulated(read_number(fields, CLOCK_FIELD), time_s)
        with problems:
            jpeg = read_jpeg(fields)
            frame = read_frame(jpeg)
            if not problems:
                command = self._command_from_pilot(frame, time_s, target_mph)
        fields.pop("image", None)
        if speed_mph is not None:  # without it, a brake might be reverse
            throttle = self._limiter.update(command.throttle, speed_mph, time_s, self._controls.allowed_mph)
            command = Command(command.steering, throttle)
        step = Step(self.number, time_s, fields, jpeg, self._speed_mph, target_mph, command)
        if self._reply_fields and not problems:
            with problems:
                added = self._reply_fields(step)
                self._users_fields = {str(name): write_field(name, value) for name, value in added.items()}
            if problems:
                step = replace(step, command=Command(self._steering, min(command.throttle, 0.0)))
        return replace(step, problem=problems[-1]) if problems else step

    def _command_from_pilot(self, frame: Picture, time_s: float, target_mph: float) -> Command:
        if throttle := throttle_of(self._pilot):
            throttle.set_speed_mph = target_mph
        return within_limits(self._ask_pilot(frame, self._speed_mph, time_s))

    def _simulated(self, simulation_s: float, real_s: float) -> float:
        if not 0 <= simulation_s < 1e8:
            raise ValueError(f"its {CLOCK_FIELD} is out of range")
        if self._simulation_start_s is None:
            self._simulation_start_s = real_s - simulation_s
        return self._simulation_start_s + simulation_s


class _Problems(list[str]):
    """As a `with` block, it notes any exception: a user's pilot may even call `sys.exit`, and must be answered for."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if error is not None:
            self.append(explain(error))
        return True


def describe_unknown_event(event: str) -> str:
    return (
        f"A client is connected, but it sends {event[:60]!r} and no 'telemetry', so it cannot be driven. "
        "Use Udacity's Term 1 simulator."
    )
