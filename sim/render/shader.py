"""What each pixel's surface is like, before it is lit: its colour, its depth, and how it faces the sun."""

import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from sim.render.compiled import compiled, inlined
from sim.render.mesh import BLUE, GREEN, RED, SUNLIGHT, Mesh, U, V
from sim.render.rasteriser import Triple, at, edges_of, painted, projected, spread
from sim.render.view import View

# Surfaces are (layers, rows, columns). The first layers are those of a vertex's paint, with colour in place of tint.
DEPTH, SHADOW_GAP, LAYERS = 6, 7, 8
LONGEST_RUN = 32  # of pixels that share one size of a texture
REMEMBERED = 512  # triangles, so that the next row need not set them up again
SHARPNESS = 1.1  # a texture is halved until fewer than two texels, times this, fall in a pixel
HALVINGS = np.log2(np.maximum(np.arange(1024), 1)).astype(np.int64)
SNOW = 235.0
ALTERNATE_BYTES = 0x00FF00FF00FF00FF


@inlined
def _widened(texels: NDArray[np.uint32], index: int) -> int:
    """Red, blue and green, each with a byte of room above it, so that all three are blended at once."""
    texel = np.int64(texels[np.uint64(index)])
    return (texel | texel << 24) & ALTERNATE_BYTES  # type: ignore[return-value]


@inlined
def _blend(first: int, second: int, share: int) -> int:
    return (first * 256 + (second - first) * share) >> 8 & ALTERNATE_BYTES


@inlined
def _copy_for(
    place: Triple, near: Triple, column: float, row: int, per_unit: float, size: int
) -> tuple[int, int, float]:
    """Along one axis of a texture: where the copy that suits a pixel starts, its size, and its texels per unit."""
    depth_m = 1 / at(near, column, row)
    value = at(place, column, row) * depth_m
    step = max(abs(place[0] - value * near[0]), abs(place[1] - value * near[1])) * depth_m * per_unit
    size_there = max(size >> HALVINGS[np.uint32(min(step * SHARPNESS, 1023.0))], 1)
    return 2 * (size - size_there), size_there, per_unit * size_there / size


@inlined
def _two_texels(place: float, size: int, repeats: bool) -> tuple[int, int, int]:
    """Along one axis: the two nearest texels, and the second one's share, out of 256."""
    fine = int(place * 256 - 128)
    if not repeats:
        fine = min(max(fine, 0), 256 * (size - 1))
    return fine >> 8 & size - 1, (fine >> 8) + 1 & size - 1, fine & 255


@inlined
def _set_up(mesh: Mesh, triangle: int, view: View, planes: Floats, slot: np.uint32) -> None:
    """Each layer of a triangle, over the depth, as a function of the pixel."""
    p, q, r = projected(mesh, triangle, 0, view), projected(mesh, triangle, 1, view), projected(mesh, triangle, 2, view)
    edges = edges_of(p, q, r)
    for layer in range(DEPTH + 1):
        plane = spread(edges, 1.0, 1.0, 1.0) if layer == DEPTH else painted(edges, mesh, triangle, layer)
        planes[slot, layer, 0], planes[slot, layer, 1], planes[slot, layer, 2] = plane


@inlined
def _plane(planes: Floats, slot: np.uint32, layer: int) -> Triple:
    return planes[slot, layer, 0], planes[slot, layer, 1], planes[slot, layer, 2]


@compiled
def shade(
    mesh: Mesh,
    texels: NDArray[np.uint32],
    materials: np.ndarray,
    view: View,
    seen: NDArray[np.int32],
    snowfall: float,
    with_places: bool,
    surfaces: NDArray[np.float32],
) -> None:
    """Fill in `surfaces`, whose U and V only masks need. A run of pixels on one triangle shares its set-up."""
    remembered, planes = np.full(REMEMBERED, -1, np.int32), np.empty((REMEMBERED, DEPTH + 1, 3))
    for row in range(view.rows):
        end = 0
        while end < view.columns:
            start, triangle, limit = end, seen[row, end], min(view.columns, end + LONGEST_RUN)
            while end < limit and seen[row, np.uint32(end)] == triangle:
                end += 1
            slot = np.uint32(triangle & REMEMBERED - 1)
            if remembered[slot] != triangle:
                remembered[slot] = triangle
                _set_up(mesh, triangle, view, planes, slot)
            us, vs, sunlights = _plane(planes, slot, U), _plane(planes, slot, V), _plane(planes, slot, SUNLIGHT)
            reds, greens, blues = _plane(planes, slot, RED), _plane(planes, slot, GREEN), _plane(planes, slot, BLUE)
            material, near = materials[np.uint32(mesh.triangles[np.uint32(triangle), 3])], _plane(planes, slot, DEPTH)
            middle, stride = (start + end - 1) / 2, 2 * material.columns
            first_column, width, per_u = _copy_for(us, near, middle, row, material.columns_per_u, material.columns)
            first_row, height, per_v = _copy_for(vs, near, middle, row, material.rows_per_v, material.rows)
            corner = material.start + first_row * stride + first_column
            snow, repeats, gap_m = snowfall * material.snow, not material.cut_out, material.shadow_gap_m
            one_row = repeats and height < material.rows  # rows no taller than pixels need no blending
            for column in range(np.uint32(start), np.uint32(end)):
                depth_m = 1 / at(near, column, row)
                u, v = at(us, column, row) * depth_m, at(vs, column, row) * depth_m
                left, right, across = _two_texels(u * per_u, width, repeats)
                top, bottom, down = _two_texels(v * per_v, height, repeats)
                top, bottom = corner + top * stride, corner + bottom * stride
                if one_row:
                    top = bottom if down > 127 else top
                    texel = _blend(_widened(texels, top + left), _widened(texels, top + right), across)
                else:
                    upper = _blend(_widened(texels, top + left), _widened(texels, top + right), across)
                    lower = _blend(_widened(texels, bottom + left), _widened(texels, bottom + right), across)
                    texel = _blend(upper, lower, down)
                bare = depth_m * (1 - snow)
                surfaces[RED, row, column] = (texel & 255) * at(reds, column, row) * bare + SNOW * snow
                surfaces[GREEN, row, column] = (texel >> 32 & 255) * at(greens, column, row) * bare + SNOW * snow
                surfaces[BLUE, row, column] = (texel >> 16 & 255) * at(blues, column, row) * bare + SNOW * snow
                surfaces[SUNLIGHT, row, column] = at(sunlights, column, row) * depth_m
                if with_places:
                    surfaces[U, row, column], surfaces[V, row, column] = u, v
                surfaces[DEPTH, row, column], surfaces[SHADOW_GAP, row, column] = depth_m, gap_m
