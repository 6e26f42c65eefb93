"""All of a world's textures in one array, each at every size, with what the shader must know of each."""

import cv2
import numpy as np
from numpy.typing import NDArray

from data.images import Picture

MATERIAL = np.dtype(
    [
        ("start", np.int64),  # of its texels
        ("columns", np.int64),
        ("rows", np.int64),
        ("columns_per_u", np.float64),
        ("rows_per_v", np.float64),
        ("cut_out", np.bool_),  # it does not repeat, and its clear pixels are holes
        ("shadow_gap_m", np.float64),  # what is nearer than this casts no shadow on it
        ("snow", np.float64),  # how well snow lies on it
    ],
    align=True,
)
UNSHADED_M = 1e9


class Textures:
    def __init__(self) -> None:
        self._texels: list[NDArray[np.uint32]] = []
        self._materials: list[tuple[object, ...]] = []

    def add(
        self,
        picture: Picture,
        size: tuple[float, float] = (1.0, 1.0),
        *,
        cut_out: bool = False,
        shadow_gap_m: float = 0.3,
        snow: float = 0.0,
    ) -> int:
        """Take an RGBA picture that spans `size` of a vertex's u and v, and return its material's number."""
        rows, columns = (1 << (side - 1).bit_length() for side in picture.shape[:2])
        picture = np.asarray(cv2.resize(_bled(picture) if cut_out else picture, (columns, rows)), np.uint8)
        start = sum(map(len, self._texels))
        self._texels.append(_every_size(picture).view(np.uint32).ravel())
        self._materials.append((start, columns, rows, columns / size[0], rows / size[1], cut_out, shadow_gap_m, snow))
        return len(self._materials) - 1

    def packed(self) -> tuple[NDArray[np.uint32], np.ndarray]:
        return np.concatenate(self._texels), np.array(self._materials, MATERIAL)


def _bled(picture: Picture) -> Picture:
    """Clear pixels take the colour of the solid ones nearby, so that blending leaves no dark rim."""
    blurred = cv2.blur(cv2.cvtColor(picture, cv2.COLOR_RGBA2mRGBA), (9, 9))
    bled = np.asarray(cv2.cvtColor(blurred, cv2.COLOR_mRGBA2RGBA), np.uint8)
    bled[blurred[..., 3] < 8] = cv2.mean(picture, picture[..., 3])
    bled[..., 3] = picture[..., 3]
    return np.asarray(cv2.copyTo(picture, picture[..., 3], bled), np.uint8)


def _every_size(picture: Picture) -> Picture:
    """A rip-map: beside the picture are copies each half as wide, and below those are copies each half as tall.

    A road seen at a low angle needs much blur along it, and little across it.
    """
    rows, columns = picture.shape[:2]
    sheet = np.zeros((2 * rows, 2 * columns, 4), np.uint8)
    sheet[:rows, :columns] = picture
    for width in (columns >> level for level in range(1, columns.bit_length())):
        wider = sheet[:rows, -4 * width : -2 * width]
        sheet[:rows, -2 * width : -width] = cv2.resize(wider, (width, rows))
    for height in (rows >> level for level in range(1, rows.bit_length())):
        sheet[-2 * height : -height] = cv2.resize(sheet[-4 * height : -2 * height], (2 * columns, height))
    return sheet
