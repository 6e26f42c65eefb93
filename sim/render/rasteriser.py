"""Which triangle each pixel sees, by a depth buffer.

Triangles stay in homogeneous coordinates (Olano and Greer 1997), so one that reaches behind the camera needs no
clipping. Each has three edge functions, a * column + b * row + c. They are all positive inside it, and are then its
corners' weights over the depth. Their sum is the nearness: one over the depth.
"""

import math

import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from sim.render.compiled import compiled, inlined
from sim.render.mesh import FIXED, SIDEWAYS, Mesh, Scene, U, V
from sim.render.view import View

Triple = tuple[float, float, float]
NEAREST_M = 0.05


@inlined
def _pixel(x: float, y: float, z: float, lens: Floats) -> Triple:
    """For a point as seen from the eye: its column and row, each times its depth, and that depth."""
    return (
        lens[0, 0] * x + lens[0, 1] * y + lens[0, 2] * z,
        lens[1, 0] * x + lens[1, 1] * y + lens[1, 2] * z,
        lens[2, 0] * x + lens[2, 1] * y + lens[2, 2] * z,
    )


@inlined
def _vertex(mesh: Mesh, triangle: int, corner: int) -> np.uint32:
    """Unsigned, since Numba is slower at an index that could be negative."""
    return np.uint32(mesh.triangles[np.uint32(triangle), corner])


@inlined
def projected(mesh: Mesh, triangle: int, corner: int, view: View) -> Triple:
    positions, vertex = mesh.positions, _vertex(mesh, triangle, corner)
    sideways_m, fixed = positions[vertex, SIDEWAYS], positions[vertex, FIXED]
    x = positions[vertex, 0] + sideways_m * view.right[0] - fixed * view.eye[0]
    y = positions[vertex, 1] + sideways_m * view.right[1] - fixed * view.eye[1]
    return _pixel(x, y, positions[vertex, 2] - fixed * view.eye[2], view.lens)


@inlined
def _cross(p: Triple, q: Triple, scale: float) -> Triple:
    return scale * (p[1] * q[2] - p[2] * q[1]), scale * (p[2] * q[0] - p[0] * q[2]), scale * (p[0] * q[1] - p[1] * q[0])


@inlined
def _volume(p: Triple, q: Triple, r: Triple) -> float:
    """Negative if the triangle's front shows."""
    across = _cross(q, r, 1.0)
    return p[0] * across[0] + p[1] * across[1] + p[2] * across[2]


@inlined
def edges_of(p: Triple, q: Triple, r: Triple) -> tuple[Triple, Triple, Triple]:
    scale = 1 / _volume(p, q, r)
    return _cross(q, r, scale), _cross(r, p, scale), _cross(p, q, scale)


@inlined
def spread(edges: tuple[Triple, Triple, Triple], first: float, second: float, third: float) -> Triple:
    """The a, b and c of a value over the depth, given that value at each corner."""
    e, f, g = edges
    return (
        e[0] * first + f[0] * second + g[0] * third,
        e[1] * first + f[1] * second + g[1] * third,
        e[2] * first + f[2] * second + g[2] * third,
    )


@inlined
def painted(edges: tuple[Triple, Triple, Triple], mesh: Mesh, triangle: int, column: int) -> Triple:
    """`spread`, for a column of the paint."""
    first, second, third = _vertex(mesh, triangle, 0), _vertex(mesh, triangle, 1), _vertex(mesh, triangle, 2)
    return spread(edges, mesh.paint[first, column], mesh.paint[second, column], mesh.paint[third, column])


@inlined
def at(plane: Triple, column: float, row: float) -> float:
    return plane[0] * column + plane[1] * row + plane[2]


@inlined
def _limits(edge: Triple) -> tuple[float, float, float, float]:
    """An edge's first column as a * row + b, then its last likewise. One of the two is out of the way.

    The margin closes cracks between neighbours.
    """
    across = edge[0] if abs(edge[0]) > 1e-12 else 1e-12
    slope, column = -edge[1] / across, -edge[2] / across
    return (slope, column - 1e-4, 0.0, 1e9) if across > 0 else (0.0, -1e9, slope, column + 1e-4)


@inlined
def _may_show(boxes: Floats, chunk: int, view: View, nearness: NDArray[np.float32]) -> bool:
    """False if a chunk's box is outside the frame, or behind what has been drawn."""
    left = top = nearest_m = math.inf
    right = bottom = furthest_m = -math.inf
    for corner in range(8):
        x, y, z = boxes[chunk, corner & 1, 0], boxes[chunk, corner >> 1 & 1, 1], boxes[chunk, corner >> 2, 2]
        column, row, depth_m = _pixel(x - view.eye[0], y - view.eye[1], z - view.eye[2], view.lens)
        nearest_m, furthest_m = min(nearest_m, depth_m), max(furthest_m, depth_m)
        left, right = min(left, column / depth_m), max(right, column / depth_m)
        top, bottom = min(top, row / depth_m), max(bottom, row / depth_m)
    if nearest_m < NEAREST_M:
        return furthest_m > NEAREST_M
    first, end = np.uint32(min(max(left, 0), view.columns)), np.uint32(min(max(right + 1, 0), view.columns))
    own = np.float32(1 / nearest_m)
    for row in range(np.uint32(min(max(top, 0), view.rows)), np.uint32(min(max(bottom + 1, 0), view.rows))):
        shows = False
        for column in range(first, end):
            shows |= nearness[row, column] < own
        if shows:
            return True
    return False


@inlined
def _outside(p: Triple, q: Triple, r: Triple, view: View) -> bool:
    """Whether all three corners are left of the frame, or all right of it."""
    width = view.columns
    return max(p[0], q[0], r[0]) < 0 or min(p[0] - width * p[2], q[0] - width * q[2], r[0] - width * r[2]) > 0


@inlined
def _draw(
    mesh: Mesh,
    triangle: int,
    texels: NDArray[np.uint32],
    materials: np.ndarray,
    view: View,
    for_shadows: bool,
    nearness: NDArray[np.float32],
    seen: NDArray[np.int32],
) -> None:
    p, q, r = projected(mesh, triangle, 0, view), projected(mesh, triangle, 1, view), projected(mesh, triangle, 2, view)
    material, volume = materials[np.uint32(mesh.triangles[np.uint32(triangle), 3])], _volume(p, q, r)
    # Only the far side of the land casts shadows, so that rounding never shades the near side.
    if (volume if for_shadows and not material.cut_out else -volume) <= 0 or max(p[2], q[2], r[2]) < NEAREST_M:
        return
    top, bottom = 0.0, view.rows - 1.0
    if min(p[2], q[2], r[2]) > NEAREST_M:
        rows, places = (p[1] / p[2], q[1] / q[2], r[1] / r[2]), (p[0] / p[2], q[0] / q[2], r[0] / r[2])
        top, bottom = max(top, np.ceil(min(rows))), min(bottom, max(rows))
        if max(np.ceil(min(places)), 0) > min(max(places), view.columns - 1):
            return
    elif _outside(p, q, r, view):
        return
    if top > bottom or p == q or q == r or r == p:  # a strip that tapers to nothing ends in a triangle with no area
        return
    edges = edges_of(p, q, r)
    near, e, f, g = spread(edges, 1.0, 1.0, 1.0), _limits(edges[0]), _limits(edges[1]), _limits(edges[2])
    for row in range(np.uint32(top), np.uint32(bottom + 1)):
        first = np.ceil(max(e[0] * row + e[1], f[0] * row + f[1], g[0] * row + g[1], 0.0))
        last = min(e[2] * row + e[3], f[2] * row + f[3], g[2] * row + g[3], view.columns - 1.0)
        if first > last:
            continue
        columns = range(np.uint32(first), np.uint32(last + 1))
        if material.cut_out:
            u, v = painted(edges, mesh, triangle, U), painted(edges, mesh, triangle, V)
            width, height = material.columns, material.rows
            while width > 1 and width * abs(u[0]) > 1.5 * at(near, first, row):  # a smaller copy, when far away
                width, height = width // 2, max(height // 2, 1)
            corner = (
                material.start + 2 * (material.rows - height) * 2 * material.columns + 2 * (material.columns - width)
            )
            for column in columns:
                own = at(near, column, row)
                if own > nearness[row, column]:
                    across = min(int(width * at(u, column, row) / own), width - 1)
                    down = min(int(height * at(v, column, row) / own), height - 1)
                    if texels[corner + down * 2 * material.columns + across] >> 24 > 100:
                        nearness[row, column], seen[row, column] = own, triangle
        else:
            at_left, step = np.float32(at(near, 0, row)), np.float32(near[0])
            for column in columns:
                new, old = at_left + step * np.float32(np.int32(column)), nearness[row, column]
                seen[row, column] = np.int32(triangle) if new > old else seen[row, column]
                nearness[row, column] = max(new, old)


@compiled
def _draw_chunks(
    chunks: NDArray[np.intp],
    mesh: Mesh,
    texels: NDArray[np.uint32],
    materials: np.ndarray,
    view: View,
    for_shadows: bool,
    nearness: NDArray[np.float32],
    seen: NDArray[np.int32],
) -> None:
    for chunk in chunks:
        if chunk == len(mesh.boxes) or _may_show(mesh.boxes, chunk, view, nearness):
            for triangle in range(mesh.starts[chunk], mesh.starts[chunk + 1]):
                _draw(mesh, triangle, texels, materials, view, for_shadows, nearness, seen)


def rasterise(scene: Scene, view: View, for_shadows: bool = False) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """Each pixel's nearness and triangle. Near chunks go first, so that those which they hide are skipped."""
    boxes, size = scene.mesh.boxes, (view.rows, view.columns)
    distances_m = np.hypot(*((boxes[:, 0, axis] + boxes[:, 1, axis]) / 2 - view.eye[axis] for axis in (0, 1)))
    chunks = np.flatnonzero(distances_m < view.reach_m)
    chunks = chunks[distances_m[chunks].argsort(kind="stable")]
    nearness, seen = np.zeros(size, np.float32), np.zeros(size, np.int32)
    _draw_chunks(chunks if for_shadows else np.append(chunks, len(boxes)), *scene, view, for_shadows, nearness, seen)
    return nearness, seen
