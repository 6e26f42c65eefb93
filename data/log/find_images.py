"""Finding a log's images by name, wherever they were recorded, and checking that they are whole."""

import functools
import math
import os
import struct
from collections.abc import Iterator
from pathlib import Path

from data.camera import HEIGHT, WIDTH
from data.downloads import LfsPointer
from data.log.parse import Fault
from data.log.recording import END_OF_JPEG, read_frame
from data.unity_text import time_in_name
from lapwise.common.errors import InputError, explain

MISSING = "the image was not found"
UNREADABLE = f"the image is not a whole {WIDTH}x{HEIGHT} picture"
NOT_PULLED = "the image is only a Git LFS pointer"

SEARCH_DEPTH = 4
MAX_SEARCHED_FOLDERS = 2000
MAX_PATH_PARTS = 6
HEAD_BYTES = 480  # enough to reach the size in a plain JPEG
FRAME_HEADER = b"\xff\xc0\x00\x11\x08" + struct.pack(">HH", HEIGHT, WIDTH)
READ_ONLY = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)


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


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except (OSError, ValueError):
        return []


class FrameFinder:
    """Looks in the folder that the log names, then wherever that folder could have moved with the log."""

    def __init__(self, home: Path) -> None:
        self.home = home.absolute()
        self._likely = functools.cache(self._likely_folders)
        self._listing = functools.cache(lambda folder: {entry.name.lower(): entry.path for entry in _entries(folder)})

    def find(self, logged: str) -> str:
        """The path of a whole frame. Raises Fault if there is none."""
        logged_folder, _, name = logged.replace("\\", "/").rpartition("/")
        for folder in self._likely(logged_folder):
            if _is_there(path := folder + name):
                return path
        for path in self._search(logged_folder, name.lower()):
            if _is_there(path):
                return path
        raise Fault(MISSING, name[:80])

    def _likely_folders(self, logged_folder: str) -> list[str]:
        """Those that exist, each ending in a separator."""
        parts = [part for part in logged_folder.split("/") if part and ":" not in part][-MAX_PATH_PARTS:]
        tails = [Path(*parts[start:]) for start in range(len(parts))]
        # Merely opening a network path would send the user's Windows login to that host.
        as_logged = [] if logged_folder.startswith(("//", "/??")) else [self.home / logged_folder]
        moved = [base / tail for tail in tails for base in (self.home, self.home.parent)]
        return [f"{folder}{os.sep}" for folder in dict.fromkeys(as_logged + moved) if os.path.isdir(folder)]  # noqa: PTH112

    def _search(self, logged_folder: str, name: str) -> list[str]:
        """A name with a time in it identifies a picture in any folder. Others, such as `1.jpg`, must be unique."""
        likely = self._likely(logged_folder)
        in_other_case = [path for folder in likely if (path := self._listing(folder).get(name))]
        paths = in_other_case or self._nearby.get(name, [])
        named_folder_exists = likely and logged_folder
        if in_other_case or (len(paths) < 2 and not named_folder_exists) or not math.isnan(time_in_name(name)):
            return paths
        if named_folder_exists:
            return []
        paths = [path for path in paths if Path(path).parent.name.lower() == Path(logged_folder).name.lower()]
        if len(paths) != 1:
            raise Fault("several images have this name", name[:80])
        return paths

    @functools.cached_property
    def _nearby(self) -> dict[str, list[str]]:
        folders = [*folders_below(self.home, SEARCH_DEPTH), self.home.parent / "IMG"]
        found: dict[str, list[str]] = {}
        for folder in sorted(dict.fromkeys(folders), key=lambda folder: folder.name.lower() != "img"):
            for name, path in self._listing(f"{folder}{os.sep}").items():
                found.setdefault(name, []).append(path)
        return found


def _is_there(path: str) -> bool:
    """Raises Fault for a damaged image. A JPEG of the right size with its end marker passes without decoding."""
    try:
        file = os.open(path, READ_ONLY)
        try:
            head = os.read(file, HEAD_BYTES)
            is_frame = head.startswith(b"\xff\xd8") and FRAME_HEADER in head
            is_whole = is_frame and os.lseek(file, -2, os.SEEK_END) and os.read(file, 2) == END_OF_JPEG
        finally:
            os.close(file)
        if not head:
            raise Fault(UNREADABLE, f"{path} is empty")
        if not is_whole:
            read_frame(path)
    except (FileNotFoundError, ValueError):  # the second is for a name that no file can have
        return False
    except LfsPointer as error:
        raise Fault(NOT_PULLED, Path(path).name) from error
    except (OSError, InputError) as error:
        raise Fault(UNREADABLE, explain(error).rstrip(".")) from error
    return True
