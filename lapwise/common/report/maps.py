"""Maps of paths seen from above, with numbered markers that link to places on the page."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SIZE = 1000  # the map's longer side, in its own units
MARGIN = 40
LEAST_SIDE = 300
STEP = 4  # points closer than this are left out


class Route(NamedTuple):
    points: NDArray[np.complex128]  # x + iy, in metres
    kinds: NDArray[np.int_]  # for each point, its place in the map's key


class Marker(NamedTuple):
    point: complex
    label: str
    anchor: str
    is_severe: bool


class Map(NamedTuple):
    title: str
    note: str
    key: Sequence[str]  # what each colour means, from best to worst; the last is grey
    routes: Sequence[Route]
    markers: Sequence[Marker]


class MapLayout(NamedTuple):
    width: int
    height: int
    width_m: float
    paths: list[str]  # for SVG, one for each entry of the key
    markers: list[tuple[float, float, Marker]]  # with percentages across and down


def lay_out_map(drawn: Map) -> MapLayout:
    points = np.concatenate([route.points for route in drawn.routes])
    spans = np.array([np.ptp(points.real), np.ptp(points.imag)])
    middle = complex(points.real.min() + spans[0] / 2, points.imag.min() + spans[1] / 2)
    scale = (SIZE - 2 * MARGIN) / max(spans.max(), 1.0)
    width, height = np.maximum(spans * scale + 2 * MARGIN, LEAST_SIDE).round().astype(int).tolist()

    def placed(points: NDArray[np.complex128]) -> NDArray[np.complex128]:
        return np.asarray(np.conj(points - middle) * scale + complex(width, height) / 2)

    paths = [""] * len(drawn.key)
    for route in drawn.routes:
        line = placed(route.points)
        steps = np.cumsum(np.abs(np.diff(line, prepend=line[0]))) // STEP
        kept = np.flatnonzero((np.diff(steps, prepend=-1) != 0) | (np.diff(route.kinds, prepend=-1) != 0))
        texts = [f"{point.real:.0f} {point.imag:.0f}" for point in line[kept]]
        changes = [0, *np.flatnonzero(np.diff(route.kinds[kept])) + 1, len(kept)]
        for start, end in itertools.pairwise(changes):
            paths[route.kinds[kept[start]]] += "M" + "L".join(texts[start : end + 1])
    spots = placed(np.array([marker.point for marker in drawn.markers], complex)).tolist()
    markers = [
        (round(100 * spot.real / width, 1), round(100 * spot.imag / height, 1), marker)
        for spot, marker in zip(spots, drawn.markers, strict=True)
    ]
    return MapLayout(width, height, width / scale, paths, markers)
