"""Perception for the overlays of a live drive: it outlives a broken overlay, and remembers signs."""

from collections.abc import Callable

from data.images import Picture
from drive.overlays.perception import Perception, Seen
from drive.server.server import Server
from lapwise.common.errors import explain
from models.sign_tracking import RecentSigns


class Lookout:
    def __init__(self, server: Server, perception: Perception) -> None:
        self.signs_read = RecentSigns()
        self._server, self._perception = server, perception
        self._connection = 0

    def see(self, connection: int, frame: Picture, layers: frozenset[str], on_failure: Callable[[str], None]) -> Seen:
        follows, self._connection = connection == self._connection, connection
        found = {}
        for layer in layers:
            try:
                found[layer] = self._perception.find(layer, frame, follows)
            except Exception as error:
                on_failure(layer)
                self._server.report(f"The {layer} overlay has stopped ({explain(error)}). The car drives on.")
        self.signs_read.update(found.get("signs", []))
        return Seen(**found)
