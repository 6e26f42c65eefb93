"""Obeying speed limits. Signs are read on a thread of their own, so nothing that is drawn or recorded affects it."""

from typing import TYPE_CHECKING

from data.images import Picture
from drive.observers.followed_car import CarObserver
from drive.server.server import Server
from drive.server.session import Step
from lapwise.common.errors import explain
from lapwise.common.messages import say
from models.sign_tracking import LOWEST_LIMIT_MPH, RecentSigns, SpeedLimit

if TYPE_CHECKING:
    from drive.overlays.perception import Perception


class SpeedLimits(CarObserver):
    """Sets the server's limit from what one car sees. `perception` must not be shared."""

    def __init__(self, server: Server, perception: "Perception") -> None:
        self.signs_read, self._perception, self._limit = RecentSigns(), perception, SpeedLimit()
        super().__init__("Reading speed limits", server)
        if (speed_mph := server.controls.set_speed_mph) <= LOWEST_LIMIT_MPH:
            say(
                f"{speed_mph:g} mph is below every limit (the lowest is {LOWEST_LIMIT_MPH:.1f} mph), "
                "so no sign will slow the car. Try --speed 28."
            )

    def put(self, step: Step) -> None:
        if self.is_followed(step) and self.is_due(step):
            super().put(step)

    def look(self, step: Step, frame: Picture, same_car: bool) -> None:
        if not same_car:
            self._limit = SpeedLimit()
        try:
            signs = self._perception.find("signs", frame, same_car)
        except Exception as error:  # the next frame is still tried, since giving up would miss every later limit
            self._server.fail(f"Signs could not be read ({explain(error)}), so a limit may be missed.")
            return
        self.signs_read.update(signs)
        self._limit.update(signs)
        self._server.controls.limit_mph = self._limit.limit_mph
