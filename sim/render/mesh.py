"""A world as triangles, sorted into chunks so that those out of sight are skipped together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from data.arrays import Floats
from sim.world.track import Points

CHUNK_M = 10.0
# A vertex's position is x, y, z and these. A billboard's corners lie SIDEWAYS of its foot, and the sky is not FIXED.
SIDEWAYS, FIXED = 3, 4
# Its paint: the place in its texture, a tint, and the sunlight that it catches, which is 1 on level ground.
U, V, RED, GREEN, BLUE, SUNLIGHT = range(6)


class Part(NamedTuple):
    positions: Floats
    paint: NDArray[np.float32]
    triangles: NDArray[np.int32]  # three vertices, anticlockwise from the side that shows, and a material


class Mesh(NamedTuple):
    positions: Floats
    paint: NDArray[np.float32]
    triangles: NDArray[np.int32]
    starts: NDArray[np.int64]  # of each chunk's triangles, and then their end. The last chunk is the sky
    boxes: Floats  # the lowest and the highest x, y and z of each chunk but the sky


class Scene(NamedTuple):
    mesh: Mesh
    texels: NDArray[np.uint32]
    materials: np.ndarray


def grids(
    points: Points,
    heights_m: ArrayLike,
    materials: ArrayLike,
    uv: tuple[ArrayLike, ArrayLike],
    tint: ArrayLike = (1.0, 1.0, 1.0),
    sunlight: ArrayLike = 1.0,
    sideways_m: ArrayLike = 0.0,
    fixed: bool = True,
) -> Part:
    """Grids of vertices, (grids, rows, columns). From the side that shows, columns run right and rows run up.

    The other arguments are broadcast to the vertices, except `materials`, which is broadcast to the cells.
    """
    positions, paint = np.empty((*points.shape, 5)), np.empty((*points.shape, 6), np.float32)
    for column, values in enumerate((points.real, points.imag, heights_m, sideways_m, fixed)):
        positions[..., column] = values
    paint[..., U], paint[..., V], paint[..., RED : BLUE + 1], paint[..., SUNLIGHT] = *uv, tint, sunlight
    columns = points.shape[2]
    first = np.arange(points.size, dtype=np.int32).reshape(points.shape)[:, :-1, :-1, None, None]
    triangles = first + np.array([[0, 1, columns + 1, 0], [0, columns + 1, columns, 0]], np.int32)
    triangles[..., 3] = np.asarray(materials)[..., None]
    return Part(positions.reshape(-1, 5), paint.reshape(-1, 6), triangles.reshape(-1, 4))


def sunlight_on(normals: Floats, sun: Floats) -> Floats:
    """For normals (..., 3) of any length."""
    return np.asarray(np.clip(normals @ sun / np.sqrt(np.einsum("...i,...i", normals, normals)) / sun[2], 0, 1.25))


def joined(parts: Sequence[Part], sky: Part) -> Mesh:
    parts = [*parts, sky]
    firsts = np.cumsum([0, *(len(part.positions) for part in parts)])
    positions, paint = np.vstack([part.positions for part in parts]), np.vstack([part.paint for part in parts])
    triangles = np.vstack(
        [
            part.triangles + np.array([first, first, first, 0], np.int32)
            for part, first in zip(parts, firsts, strict=False)
        ]
    )
    solid = triangles[: -len(sky.triangles)]
    cells = np.floor(positions[:, :2] / CHUNK_M).astype(np.int64)
    keys = (cells[:, 0] * 2**32 + cells[:, 1])[solid[:, 0]]
    order = np.argsort(keys, kind="stable")
    solid[:] = solid[order]
    starts = np.flatnonzero(np.diff(keys[order], prepend=keys.min() - 1))

    corners, reach_m = solid[:, :3].ravel(), np.abs(positions[:, SIDEWAYS])
    boxes = np.empty((len(starts), 2, 3))
    for axis in range(3):
        for end, (extreme, sign) in enumerate(((np.minimum, -1), (np.maximum, 1))):
            values = positions[:, axis] + sign * reach_m * (axis < 2)
            boxes[:, end, axis] = extreme.reduceat(values.take(corners), 3 * starts)
    return Mesh(positions, paint, triangles, np.append(starts, (len(solid), len(triangles))), boxes)
