"""A live region of the screen as a source of pictures."""

import itertools
import time
from collections.abc import Iterator

import cv2
import mss
import numpy as np

from drive.media.sources import Source, SourceFrame
from lapwise.common.errors import InputError

FRAME_S = 1 / 30


def screen_source(region: tuple[int, ...]) -> Source:
    """`region` is left, top, width and height; empty for the whole first monitor."""
    try:
        screen = mss.MSS()
        area = dict(zip(("left", "top", "width", "height"), region, strict=True)) if region else screen.monitors[1]
        screen.grab(area)
    except mss.ScreenShotError as error:
        raise InputError(
            f"The screen cannot be captured ({error}). The region must lie on it, and Linux needs X11."
        ) from error

    def frames() -> Iterator[SourceFrame]:
        with screen:
            for index in itertools.count():
                time_s = time.monotonic()
                picture = cv2.cvtColor(np.asarray(screen.grab(area)), cv2.COLOR_BGRA2RGB)
                yield SourceFrame(index, np.asarray(picture, np.uint8), time_s, index > 0)
                time.sleep(max(0.0, time_s + FRAME_S - time.monotonic()))

    return Source(frames(), None, is_video=True)
