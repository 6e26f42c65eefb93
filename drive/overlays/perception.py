"""Running the lane, sign and attention networks for the overlays."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from data.images import Picture, as_frame
from models.lanes.finder import Lane, LaneFinder, LaneSmoother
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


def _still_in_view(tracked: list[Sign], found: list[Sign], picture: Picture) -> list[Sign]:
    """The tracker holds a sign through a few misses, but one that was missed by the picture's edge has gone past."""

    def well_inside(left: int, top: int, right: int, bottom: int) -> bool:
        return bool(min(left, top, picture.shape[1] - right, picture.shape[0] - bottom) > (right - left) / 2)

    return [sign for sign in tracked if sign.box in {each.box for each in found} or well_inside(*sign.box)]


class Perception:
    """Networks are opened when first needed. Use it from one thread at a time."""

    def __init__(
        self,
        steering: Callable[[], SteeringModel],
        lanes_model: Path | None = None,
        signs_models: Sequence[Path] = (),
    ) -> None:
        self._openers: dict[str, Callable[[], Callable[[Picture], Any]]] = {
            "lanes": lambda: LaneFinder(lanes_model),
            "signs": lambda: SignFinder.from_files(signs_models),
            "attention": lambda: Attention(steering()),
        }
        self._finders: dict[str, Callable[[Picture], Any]] = {}
        self._smoothers: dict[str, LaneSmoother | SignTracker] = {}

    @classmethod
    def from_options(cls, args: Any, steering: Callable[[], SteeringModel], layers: Collection[str]) -> Self:
        """With `layers` open already, so that a bad model is refused before anything starts."""
        perception = cls(steering, args.lanes_model, args.signs_model)
        for layer in layers:
            perception._finder(layer)
        return perception

    def _finder(self, layer: str) -> Callable[[Picture], Any]:
        if layer not in self._finders:
            self._finders[layer] = self._openers[layer]()
        return self._finders[layer]

    def find(self, layer: str, picture: Picture, follows: bool | None) -> Any:
        """`follows` is False where a sequence starts, and None for a picture that stands alone."""
        if layer == "attention":
            return self._finder(layer)(as_frame(picture))
        found = self._finder(layer)(picture)
        if follows is None:
            return found
        if not follows or layer not in self._smoothers:
            self._smoothers[layer] = LaneSmoother() if layer == "lanes" else SignTracker()
        steadied: Any = self._smoothers[layer].update(found)
        return _still_in_view(steadied, found, picture) if layer == "signs" else steadied

    def see(self, picture: Picture, layers: Collection[str], follows: bool | None) -> Seen:
        return Seen(**{layer: self.find(layer, picture, follows) for layer in layers})
