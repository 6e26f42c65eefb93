"""One simulator's conversation: telemetry in, one reply out. It touches no socket."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from data.images import Picture
from drive import dialect
from lapwise.errors import explain
from models.pilot import Command, Pilot

State = Literal["waiting", "driving", "manual", "stalled"]
Send = Callable[[str, Mapping[str, str]], None]

SURPLUS_WAIT_S = 0.1
STALLED_AFTER_S = 1.0
LONGEST_NUDGE_GAP_S = 8.0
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
            return dialect.read_frame(self.jpeg)
        return None


@dataclass
class Controls:
    """What the user, or a sign, asks of every car. Any thread may set a field."""

    set_speed_mph: float
    stopped: bool = False
    limit_mph: float | None = None

    @property
    def target_mph(self) -> float:
        return 0.0 if self.stopped else min(self.set_speed_mph, self.limit_mph or self.set_speed_mph)


class Session:
    """Unity sends one frame for each reply, so every frame must be answered, or the loop stops for good.

    It also sends two frames unprompted, and one for each nudge that proves needless. A surplus frame makes
    every later one older when it is answered. So while one may be on its way, a frame is held for a moment:
    if another arrives first it is dropped, and if none does it is answered.
    """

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
    ) -> None:
        self.number = number
        self.state: State = "waiting"
        self._pilot, self._controls, self._reply_fields = pilot, controls, reply_fields
        self._send, self._publish, self._unity = send, publish, unity
        self._steering = self._speed_mph = 0.0
        self._possible_surplus = int(unity)
        self._held: list[object] = []
        self._parked = False
        self._simulation_start_s: float | None = None
        self._heard(time.perf_counter())

    def _heard(self, now_s: float) -> None:
        self._heard_s = now_s
        self._nudge_gap_s = STALLED_AFTER_S
        self._nudge_s = now_s + STALLED_AFTER_S

    def receive(self, telemetry: object, now_s: float) -> None:
        if self._parked:
            return
        self._heard(now_s)
        if self._held:
            self._held.clear()
            self._possible_surplus -= 1
        if self._possible_surplus:
            self._held.append(telemetry)
        else:
            self._answer(telemetry, now_s)

    def tick(self, now_s: float) -> None:
        if self._parked:
            return
        if self._held:
            if now_s - self._heard_s >= SURPLUS_WAIT_S:
                self._possible_surplus = 0
                self._answer(self._held.pop(), now_s)
        elif now_s >= self._nudge_s:
            if self.state != "waiting":
                self.state = "stalled"
            self._nudge_gap_s = min(2 * self._nudge_gap_s, LONGEST_NUDGE_GAP_S)
            self._nudge_s = now_s + self._nudge_gap_s
            if self._unity:
                self._possible_surplus += 1
                self._send("manual", {})

    def park(self) -> None:
        """The last word, which Unity holds for ever: a brake would become reverse at 5 mph."""
        self._parked = True
        self._send("steer", dialect.write_command(Command(self._steering, 0.0)))

    def _answer(self, telemetry: object, received_s: float) -> None:
        if not telemetry:  # the user is holding W or S
            self.state = "manual"
            self._pilot.throttle.reset()
            self._send("manual", {})
            return
        self.state = "driving"
        fields = dict(telemetry) if isinstance(telemetry, dict) else {}
        time_s, target_mph = _UTC_AT_COUNTER_ZERO_S + received_s, self._controls.target_mph
        jpeg, problem, extra = b"", "", {}

        def step(reply_ms: float = 0.0) -> Step:
            return Step(self.number, time_s, fields, jpeg, self._speed_mph, target_mph, command, reply_ms, problem)

        try:
            jpeg = dialect.read_jpeg(fields)
            del fields["image"]
            frame = dialect.read_frame(jpeg)
            self._speed_mph = dialect.read_number(fields, "speed")
            if "sim_time" in fields:
                time_s = self._simulated(dialect.read_number(fields, "sim_time"), time_s)
            self._pilot.throttle.set_speed_mph = target_mph
            command = Command(*self._pilot(frame, self._speed_mph, time_s))
            if self._reply_fields:
                extra = {name: str(value) for name, value in self._reply_fields(step()).items()}
            reply = extra | dialect.write_command(command)
        except Exception as error:  # a user's pilot may raise anything, and the frame must still be answered
            fields.pop("image", None)
            command, problem = Command(self._steering, 0.0), explain(error)
            reply = dialect.write_command(command)
        self._send("steer", reply)
        self._steering = command.steering
        self._publish(step((time.perf_counter() - received_s) * 1e3))
        self._heard(time.perf_counter())  # time spent in a slow model is not the simulator's silence

    def _simulated(self, simulation_s: float, real_s: float) -> float:
        if not 0 <= simulation_s < 1e8:
            raise ValueError("its sim_time is out of range")
        if self._simulation_start_s is None:
            self._simulation_start_s = real_s - simulation_s
        return self._simulation_start_s + simulation_s
