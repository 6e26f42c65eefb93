"""Running the lane, sign and attention networks for the overlays."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from data.images import Picture, as_frame
from drive.settings import OverlaySettings
from models.lanes.finder import LaneFinder
from models.lanes.lane import Lane
from models.lanes.smoother import LaneSmoother
from models.runtime import Output
from models.sign_tracking import SignTracker
from models.signs.finder import Sign, SignFinder
from models.steering.attention import Attention
from models.steering.model import SteeringModel


@dataclass(frozen=True)
class Seen:
    """What was found in one picture. A field is None if its layer was not asked for."""

    lanes: Lane | None = None
    signs: list[Sign] | None = None
    attention: Output | None = None


class Perception:
    """Use it from one thread at a time.

    The networks of `layers` are opened now, so that a bad one is refused before anything starts. Any other is opened
    when it is first needed.
    """

    def __init__(
        self, steering: Callable[[], SteeringModel], settings: OverlaySettings, layers: Collection[str] = ()
    ) -> None:
        self._openers: dict[str, Callable[[], Callable[[Picture], Any]]] = {
            "lanes": lambda: LaneFinder(settings.lanes_model, **settings.given("camera_height", "lane_width")),
            "signs": lambda: SignFinder.from_files(settings.signs_model),
            "attention": lambda: Attention(steering()),
        }
        self._finders = {layer: self._openers[layer]() for layer in layers}
        self._smoothers: dict[str, Any] = {}

    def find(self, layer: str, picture: Picture, follows: bool | None) -> Any:
        """`follows` is False where a sequence starts, and None for a picture that stands alone."""
        if layer not in self._finders:
            self._finders[layer] = self._openers[layer]()
        if layer == "attention":
            return self._finders[layer](as_frame(picture))
        found = self._finders[layer](picture)
        if follows is None:
            return found
        if not follows or layer not in self._smoothers:
            self._smoothers[layer] = LaneSmoother() if layer == "lanes" else SignTracker()
        smoother = self._smoothers[layer]
        return smoother.update(found) if layer == "lanes" else smoother.update(found, picture.shape)

    def see(self, picture: Picture, layers: Collection[str], follows: bool | None) -> Seen:
        return Seen(**{layer: self.find(layer, picture, follows) for layer in layers})
