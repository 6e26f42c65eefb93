"""Work that follows a reply, on a thread of its own, so that it can neither delay nor stop the car."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from lapwise.common.errors import explain

Item = TypeVar("Item")


class Observer(Generic[Item]):
    """Hands items to `handle` in order. Beyond `backlog` waiting items, the oldest are dropped."""

    def __init__(
        self,
        name: str,
        handle: Callable[[Item], None],
        report: Callable[[str], None],
        backlog: int = 1,
        finish: Callable[[], None] = lambda: None,
    ) -> None:
        self.failure = ""  # why it had to stop
        self._name, self._handle, self._report, self._finish = name, handle, report, finish
        self._waiting: deque[Item] = deque(maxlen=backlog)
        self._changed = threading.Condition()
        self._busy = self._closed = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    @property
    def failed(self) -> bool:
        return bool(self.failure)

    @property
    def finished(self) -> bool:
        return not self._thread.is_alive()

    def put(self, item: Item) -> None:
        with self._changed:
            if self._closed:
                return
            if 1 < len(self._waiting) == self._waiting.maxlen:
                self._report(f"{self._name} cannot keep up, and is skipping frames.")
            self._waiting.append(item)
            self._changed.notify_all()

    def catch_up(self) -> None:
        """Wait until nothing is left to handle."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or not (self._waiting or self._busy))

    def stop(self) -> None:
        """Take no more items. Those that are waiting are still handled."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def close(self) -> None:
        """Stop, and wait until everything is handled and finished."""
        self.stop()
        self._thread.join()

    def _run(self) -> None:
        try:
            try:
                while True:
                    with self._changed:
                        self._busy = False
                        self._changed.notify_all()
                        self._changed.wait_for(lambda: self._waiting or self._closed)
                        if not self._waiting:
                            break
                        item, self._busy = self._waiting.popleft(), True
                    self._handle(item)
            finally:
                self._finish()
        except BaseException as error:  # even `sys.exit` in a user's observer must not leave others waiting
            self.failure = f"{self._name} has stopped ({explain(error)})."
            self.stop()
            self._waiting.clear()
            self._report(f"{self.failure} The car drives on.")
