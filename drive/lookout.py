"""Perception during a live drive: it outlives a broken overlay, remembers signs, and can obey them."""

from collections.abc import Callable

from data.images import Picture
from drive.perception import Perception, Seen
from drive.server import Server
from lapwise.errors import explain
from models.sign_tracking import SpeedLimit

SIGNS_LISTED = 4


class Lookout:
    def __init__(self, server: Server, perception: Perception, obey_signs: bool) -> None:
        self.signs_read: list[str] = []  # the latest first
        self._server, self._perception, self._obey_signs = server, perception, obey_signs
        self._connection = 0
        self._in_sight: set[str] = set()
        self._limit = SpeedLimit()

    def see(self, connection: int, frame: Picture, layers: frozenset[str], on_failure: Callable[[str], None]) -> Seen:
        follows = connection == self._connection
        if not follows:
            self._connection, self._limit = connection, SpeedLimit()
        found = {}
        for layer in layers | {"signs"} if self._obey_signs else layers:
            try:
                found[layer] = self._perception.find(layer, frame, follows)
            except Exception as error:
                on_failure(layer)
                self._server.report(f"The {layer} overlay has stopped ({explain(error)}). The car drives on.")
        signs = found.get("signs", [])
        names = {sign.name for sign in signs}
        self.signs_read, self._in_sight = [*(names - self._in_sight), *self.signs_read][:SIGNS_LISTED], names
        if self._obey_signs:
            self._limit.update(signs)
            self._server.controls.limit_mph = self._limit.limit_mph
        return Seen(**{layer: found.get(layer) for layer in layers})
