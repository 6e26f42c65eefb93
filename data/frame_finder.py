"""Finding a log's images by name, wherever they were recorded, and checking that they are whole."""

import functools
import math
import os
import struct
from collections.abc import Iterator
from pathlib import Path

from data.camera import HEIGHT, WIDTH
from data.log_text import Fault
from data.recording import read_frame, time_in_name
from lapwise.errors import InputError, explain

MISSING = "the image was not found"
UNREADABLE = f"the image is not a whole {WIDTH}x{HEIGHT} picture"

SEARCH_DEPTH = 4
MAX_SEARCHED_FOLDERS = 2000
MAX_PATH_PARTS = 6
QUICK_CHECK_BYTES = 65_536
FRAME_HEADER = b"\xff\xc0\x00\x11\x08" + struct.pack(">HH", HEIGHT, WIDTH)
READ_ONLY = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)

Listing = dict[str, str]  # a name, as it is and in lower case, to its path


def folders_below(root: Path, depth: int) -> Iterator[Path]:
    """`root` and the folders in it, nearest first, up to a limit."""
    queue = [(root, 0)]
    for folder, level in queue:
        yield folder
        if level < depth:
            inside = sorted(entry.path for entry in _entries(folder) if entry.name[0] != "." and _is_folder(entry))
            queue.extend((Path(path), level + 1) for path in inside[: MAX_SEARCHED_FOLDERS - len(queue)])


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except (OSError, ValueError):
        return []


def _list(folder: Path) -> Listing:
    exact = {entry.name: entry.path for entry in _entries(folder)}
    return {name.lower(): path for name, path in exact.items() if not name.islower()} | exact


class FrameFinder:
    """Looks in the folder that the log names, then wherever that folder could have moved with the log."""

    def __init__(self, home: Path) -> None:
        self.home = home.absolute()
        self._listing = functools.cache(_list)
        self._likely = functools.cache(self._likely_listings)
        self._whole: set[str] = set()

    def __call__(self, logged: str) -> str:
        """The path of a whole frame. Raises Fault if there is none."""
        folder, _, name = logged.replace("\\", "/").rpartition("/")
        for listing in self._likely(folder):
            if path := listing.get(name) or listing.get(name.lower()):
                break
        else:
            path = self._search(folder, name)
        if path not in self._whole:
            _check(path)
            self._whole.add(path)
        return path

    def _likely_listings(self, logged_folder: str) -> list[Listing]:
        parts = [part for part in logged_folder.split("/") if part and ":" not in part][-MAX_PATH_PARTS:]
        tails = [Path(*parts[start:]) for start in range(len(parts))]
        # Merely opening a network path would send the user's Windows login to that host.
        as_logged = [] if logged_folder.startswith(("//", "/??")) else [self.home / logged_folder]
        moved = [base / tail for tail in tails for base in (self.home, self.home.parent)]
        return [listing for folder in dict.fromkeys(as_logged + moved) if (listing := self._listing(folder))]

    def _search(self, logged_folder: str, name: str) -> str:
        """A name with a time means one picture anywhere. Others, such as `1.jpg`, recur, so they must be unique."""
        paths = self._nearby.get(name.lower(), [])
        if math.isnan(time_in_name(name)):
            if logged_folder and self._likely(logged_folder):
                paths = []
            elif len(paths) > 1:
                paths = [path for path in paths if Path(path).parent.name.lower() == Path(logged_folder).name.lower()]
                if len(paths) != 1:
                    raise Fault("several images have this name", name[:80])
        if not paths:
            raise Fault(MISSING, name[:80])
        return paths[0]

    @functools.cached_property
    def _nearby(self) -> dict[str, list[str]]:
        folders = [*folders_below(self.home, SEARCH_DEPTH), self.home.parent / "IMG"]
        found: dict[str, list[str]] = {}
        for folder in sorted(dict.fromkeys(folders), key=lambda folder: folder.name.lower() != "img"):
            for name, path in self._listing(folder).items():
                if name.islower():
                    found.setdefault(name, []).append(path)
        return found


def _check(path: str) -> None:
    """A JPEG of the right size with both of its ends is taken on trust; anything else is decoded."""
    try:
        file = os.open(path, READ_ONLY)
        try:
            content = os.read(file, QUICK_CHECK_BYTES)
        finally:
            os.close(file)
        if not content:
            raise Fault(UNREADABLE, f"{path} is empty")
        if not (content.startswith(b"\xff\xd8") and content.endswith(b"\xff\xd9") and FRAME_HEADER in content):
            read_frame(path)
    except (OSError, InputError) as error:
        raise Fault(UNREADABLE, explain(error).rstrip(".")) from error
