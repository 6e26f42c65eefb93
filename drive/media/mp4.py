"""Writing H.264 in real time, in a form that plays even if the process is killed."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import av
import cv2
import numpy as np

from data.images import Picture
from lapwise.common.safe_write import atomic, open_new

TIME_BASE = Fraction(1, 1000)
LONGEST_GAP_S = 1.0
USUAL_STEP_S = 1 / 15
QUEUED_PICTURES = 4
# Each half second is a fragment that is complete on disk by itself.
FRAGMENTED = {"movflags": "empty_moov+default_base_moof", "frag_duration": "500000", "flush_packets": "1"}
ENCODING = {"preset": "ultrafast", "tune": "zerolatency", "crf": "21", "g": "60"}


class _DelayedErrorFile:
    """Holds back a failure to write until FFmpeg has returned, since PyAV crashes if one is raised beneath it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.error: OSError | None = None

    def write(self, content: bytes) -> int:
        if not self.error:
            try:
                self._file.write(content)
                self._file.flush()
            except OSError as error:
                self.error = error
        return len(content)

    def seekable(self) -> bool:
        return self._file.seekable()

    def seek(self, offset: int, whence: int = 0) -> int:
        return offset if self.error else self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def check(self) -> None:
        if self.error:
            raise self.error


class VideoWriter:
    """The first picture sets the size."""

    def __init__(self, path: Path, *, skip_gaps: bool = True, live: bool = True) -> None:
        self._opened = ExitStack()
        # FFmpeg is given a file, since it would read a name with a colon as a protocol.
        self._file = _DelayedErrorFile(self._opened.enter_context(open_new(path)))
        self._container = av.open(self._file, "w", format="mp4", options=FRAGMENTED if live else {})
        self._stream = self._container.add_stream("libx264", 30, ENCODING)
        self._codec = self._stream.codec_context
        self._stream.time_base = self._codec.time_base = TIME_BASE
        self._codec.thread_count = 1
        self._longest_gap_s = LONGEST_GAP_S if skip_gaps else math.inf
        self._last_s: float | None = None
        self._elapsed_s, self._step_s, self._pts = 0.0, USUAL_STEP_S, -1

    def write(self, picture: Picture, time_s: float) -> None:
        rows, columns = picture.shape[:2]
        if self._last_s is None:
            self._codec.width, self._codec.height = columns + columns % 2, rows + rows % 2  # 4:2:0 needs even
        else:
            if 0 <= time_s - self._last_s <= self._longest_gap_s:
                self._step_s = time_s - self._last_s
            self._elapsed_s += self._step_s
        self._last_s = time_s
        size = self._codec.width, self._codec.height
        sized = picture if (columns, rows) == size else cv2.resize(picture, size)
        planes = np.asarray(cv2.cvtColor(sized, cv2.COLOR_RGB2YUV_I420), np.uint8)
        frame = av.VideoFrame.from_numpy_buffer(planes, format="yuv420p")
        frame.pts = self._pts = max(self._pts + 1, round(self._elapsed_s / TIME_BASE))
        frame.time_base = TIME_BASE
        for packet in self._stream.encode(frame):
            packet.duration = max(1, round(self._step_s / TIME_BASE))
            self._container.mux(packet)
        self._file.check()

    def close(self) -> None:
        with self._opened, self._container:
            if self._last_s is not None:
                self._container.mux(self._stream.encode())
        self._file.check()


@contextmanager
def finished_video(output: atomic, *, skip_gaps: bool = True) -> Iterator[Callable[[Picture, float], None]]:
    """Yield a function that adds a picture, encoding on a second thread. Ctrl-C keeps what is done."""
    interruption = None
    with (
        output as scratch,
        closing(VideoWriter(scratch, skip_gaps=skip_gaps, live=False)) as writer,
        ThreadPoolExecutor(1) as encoder,
    ):
        queued: deque[Future[None]] = deque()

        def write(picture: Picture, time_s: float) -> None:
            queued.append(encoder.submit(writer.write, picture, time_s))
            if len(queued) > QUEUED_PICTURES:
                queued.popleft().result()

        try:
            yield write
        except KeyboardInterrupt as error:
            if not queued:
                raise
            interruption = error
        for picture in queued:
            picture.result()
    if interruption:
        raise interruption
