"""Pairs kept compressed in a temporary file, so that memory does not grow with their number."""

import tempfile
import threading
import weakref
import zlib
from collections.abc import Iterator, Mapping

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray

JPEG_QUALITY = 96


class PairFile(Mapping[str, NDArray[np.uint8]]):
    """Pictures with their masks (see `data.lane_masks.Pair`), by name. Several threads may read at once."""

    def __init__(self) -> None:
        self._file, self._lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
        self._places: dict[str, tuple[int, int, int]] = {}  # the start, and the picture's and the masks' lengths
        weakref.finalize(self, self._file.close)

    def __setitem__(self, name: str, pair: NDArray[np.uint8]) -> None:
        jpeg = simplejpeg.encode_jpeg(cv2.merge(cv2.split(pair)[:3]), JPEG_QUALITY)
        masks = zlib.compress(np.packbits(pair[..., 3:] > 0).tobytes(), 1)
        with self._lock:
            self._places[name] = self._file.seek(0, 2), len(jpeg), len(masks)
            self._file.write(jpeg + masks)

    def __getitem__(self, name: str) -> NDArray[np.uint8]:
        start, jpeg_bytes, mask_bytes = self._places[name]
        with self._lock:
            self._file.seek(start)
            jpeg, packed = self._file.read(jpeg_bytes), self._file.read(mask_bytes)
        picture = simplejpeg.decode_jpeg(jpeg)
        masks = np.unpackbits(np.frombuffer(zlib.decompress(packed), np.uint8)) * np.uint8(255)
        return np.asarray(cv2.merge([picture, masks.reshape(*picture.shape[:2], -1)]), np.uint8)

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
