"""The built-in simulator as a Gymnasium environment: `gymnasium.make("lapwise:Lapwise-v0")`."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from data.camera import HEIGHT, WIDTH
from data.images import Picture, decode_jpeg
from lapwise.common.errors import InputError
from models.pilot.pilot import Command, within_limits
from sim.options import open_simulation
from sim.settings import TrackSettings
from sim.simulation import FRAME_S, Simulation

Action = NDArray[np.float32]  # steering and throttle, each from -1 to 1


class LapwiseEnv(gymnasium.Env[Picture, Action]):
    """The reward is the metres of road gained. An episode is terminated off the road, and truncated after its laps.

    `options` are those of `python -m sim`, such as `track` and `weather`. With `jpeg`, frames are compressed as Unity's
    are. With `random_start`, each episode starts at a random place round the lap.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": round(1 / FRAME_S)}  # noqa: RUF012

    def __init__(
        self, render_mode: str | None = None, jpeg: bool = False, random_start: bool = False, **options: Any
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"There is no render mode {render_mode!r}. Give rgb_array.")
        self.render_mode, self._jpeg, self._random_start = render_mode, jpeg, random_start
        self.observation_space = gymnasium.spaces.Box(0, 255, (HEIGHT, WIDTH, 3), np.uint8)
        self.action_space = gymnasium.spaces.Box(-1.0, 1.0, (2,), np.float32)
        self._settings = TrackSettings(**options)
        self.simulation = open_simulation(self._settings)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Picture, dict[str, Any]]:
        super().reset(seed=seed)
        world, delay_s = self.simulation.world, self.simulation.delay_s
        start_m = self.np_random.uniform(0, world.track.length_m) if self._random_start else 0.0
        self.simulation = Simulation(world, self._settings.laps, delay_s, start_m, puts_back=False)
        return self._frame(), self._info()

    def step(self, action: Action) -> tuple[Picture, float, bool, bool, dict[str, Any]]:
        steering, throttle = map(float, action)
        gained_m = self.simulation.step(within_limits(Command(steering, throttle)))
        return self._frame(), gained_m, self.simulation.left_road, self.simulation.finished, self._info()

    def render(self) -> Any:
        return self._frame() if self.render_mode else None

    def _frame(self) -> Picture:
        return decode_jpeg(self.simulation.frame()) if self._jpeg else self.simulation.picture()

    def _info(self) -> dict[str, Any]:
        now = self.simulation
        return now.ground_truth()._asdict() | {"speed": now.car.speed_mph, "off_road": now.left_road}
