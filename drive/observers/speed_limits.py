"""Obeying speed limits. Signs are read on a thread of their own, so nothing that is drawn or recorded affects it."""

from typing import TYPE_CHECKING

from drive.observers.followed_car import FollowedCar
from drive.server.observer import Observer
from drive.server.server import Server
from drive.server.session import Step
from lapwise.common.errors import explain
from lapwise.common.messages import say
from models.sign_tracking import LOWEST_LIMIT_MPH, RecentSigns, SpeedLimit

if TYPE_CHECKING:
    from drive.overlays.perception import Perception


class SpeedLimits:
    """Sets the server's limit from what one car sees. `perception` must not be shared."""

    def __init__(self, server: Server, perception: "Perception") -> None:
        self.signs_read = RecentSigns()
        self._server, self._perception = server, perception
        self._car, self._limit = FollowedCar(), SpeedLimit()
        self._connection = 0
        self._missed_a_frame = False
        self._reader = Observer("Reading speed limits", self._read, server.report)
        server.attach(self)
        if (speed_mph := server.controls.set_speed_mph) <= LOWEST_LIMIT_MPH:
            say(
                f"{speed_mph:g} mph is below every limit (the lowest is {LOWEST_LIMIT_MPH:.1f} mph), "
                "so no sign will slow the car. Try --speed 28."
            )

    @property
    def failed(self) -> bool:
        return self._missed_a_frame or self._reader.failed

    def put(self, step: Step) -> None:
        if self._car.follows(step) and self._car.is_due(step):
            self._reader.put(step)

    def catch_up(self) -> None:
        self._reader.catch_up()

    def close(self) -> None:
        self._reader.close()

    def _read(self, step: Step) -> None:
        if (frame := step.frame) is None:
            return
        follows = step.connection == self._connection
        if not follows:
            self._connection, self._limit = step.connection, SpeedLimit()
        try:
            signs = self._perception.find("signs", frame, follows)
        except Exception as error:  # the next frame is still tried, since giving up would miss every later limit
            self._missed_a_frame = True
            self._server.report(f"Signs could not be read ({explain(error)}), so a limit may be missed.")
            return
        self.signs_read.update(signs)
        self._limit.update(signs)
        self._server.controls.limit_mph = self._limit.limit_mph
