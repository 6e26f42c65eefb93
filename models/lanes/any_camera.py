"""From a lane's probabilities to metres, for a camera whose place and lens are not known.

On flat ground, an edge that is X metres to the right of a camera H metres up lies along

    across = vanishing + X / H * drop + bend / drop

where `drop` is the distance below the horizon. The lens does not come into X / H. So the lane itself gives the horizon
and the car's place between the lines, and one length, the camera's height or the lane's width, gives metres.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from data.arrays import Floats
from data.camera import HEIGHT
from models.lanes.geometry import MIN_POINTS, Probabilities, Shape, first_horizon

USUAL_LANE_M = 3.6
FOCAL_SHARE = 0.75  # of the picture's width: a usual dash camera's. Only heading and curvature depend on it
HORIZON_TRIALS_PX = np.linspace(-8, 8, 17)
LEAST_DROP_PX = 4.0
EDGE_ERROR_PX, SOFT_EDGE_PX = 1.0, 0.25  # an edge's error is the first, plus the second over its sharpness
BEND_SD_PX2 = 150.0
HORIZON_SD_PX = 1.5  # how far a car's nodding and the hills move it in a video
POINTS_ALIKE = 8  # neighbouring rows err together, so this many count as one
HEIGHTS_PER_LANE = (0.6, 7.0)  # from a lorry's cab over a narrow lane, to a low camera over a wide one
FEWEST_FRAMES, MOST_FRAMES = 10, 300


class Scale(NamedTuple):
    """What turns the picture's proportions into metres. With neither, the lane is taken to be of a usual width."""

    camera_height_m: float | None = None
    lane_width_m: float | None = None


class Sighting(NamedTuple):
    """The lane in one picture, in the pixels of a copy that is HEIGHT rows high. Positive is to the right."""

    horizon_px: float
    vanishing_px: float
    bend_px2: float
    middle: float  # the lane's middle and width, in camera heights
    width: float
    middle_error: float


def sight(points: Floats, usual_horizon_px: float | None = None) -> Sighting | None:
    """Fit both edges to `geometry.edge_points`. None if either is too short, or if they are no lane's."""
    across, row, side, sharpness = points
    if min(np.count_nonzero(side < 0), np.count_nonzero(side > 0)) < MIN_POINTS:
        return None
    horizons = min(first_horizon(across, row, side), row[0]) + HORIZON_TRIALS_PX
    drop = np.maximum(row - horizons[:, None], LEAST_DROP_PX)  # every trial at once
    terms = np.stack([np.ones_like(drop), 1 / drop, drop, drop * side / 2], axis=1)
    precision = (EDGE_ERROR_PX + SOFT_EDGE_PX / sharpness) ** -2 / POINTS_ALIKE
    prior, trust = np.diag([1e-6, BEND_SD_PX2**-2, 1e-6, 1e-6]), np.ones_like(drop)
    for _ in range(2):  # the second time, outlying points count for less
        weighted = terms * (precision * trust)[:, None]
        evidence = weighted @ terms.transpose(0, 2, 1) + prior
        solutions = np.linalg.solve(evidence, (weighted @ across)[..., None])
        misfit = (across - (terms * solutions).sum(axis=1)) ** 2 * precision * POINTS_ALIKE
        trust = 1 / (1 + misfit)
    cost = np.log1p(misfit).sum(axis=1) / POINTS_ALIKE + (solutions[:, 1, 0] / BEND_SD_PX2) ** 2
    if usual_horizon_px is not None:
        cost += np.log1p(((horizons - usual_horizon_px) / HORIZON_SD_PX) ** 2)
    best = int(cost.argmin())
    vanishing_px, bend_px2, middle, width = solutions[best, :, 0].tolist()
    if not HEIGHTS_PER_LANE[0] < width < HEIGHTS_PER_LANE[1]:
        return None
    variance = np.linalg.inv(evidence[best])[2, 2] * max(1.0, float(misfit[best].mean()))
    return Sighting(float(horizons[best]), vanishing_px, bend_px2, middle, width, math.sqrt(variance))


def region(sighting: Sighting, shape: tuple[int, ...], aspect: float, far_row_px: float) -> Probabilities:
    """The lane between its fitted edges, as soft-edged probabilities of `shape`, out to the row where it ends."""
    rows_px = (np.arange(shape[0])[:, None] + 0.5) * HEIGHT / shape[0] - 0.5
    column_px = HEIGHT * aspect / shape[1]
    across_px = (np.arange(shape[1]) + 0.5 - shape[1] / 2) * column_px
    drop = np.maximum(rows_px - sighting.horizon_px, LEAST_DROP_PX)
    middle_px = sighting.vanishing_px + sighting.middle * drop + sighting.bend_px2 / drop
    inside = (sighting.width / 2 * drop - np.abs(across_px - middle_px)) / (column_px * (1 + sighting.width / 2))
    return np.asarray(np.clip(inside + 0.5, 0, 1) * (rows_px >= far_row_px), np.float32)


class Mounting:
    """How the camera sits on its car, from the medians of a video's recent frames."""

    def __init__(self) -> None:
        self._recent: deque[Sighting] = deque(maxlen=MOST_FRAMES)

    def add(self, sighting: Sighting) -> None:
        self._recent.append(sighting)

    def usual(self) -> Sighting | None:
        """None until enough frames have been seen."""
        return Sighting(*np.median(self._recent, axis=0).tolist()) if len(self._recent) >= FEWEST_FRAMES else None


def in_metres(sighting: Sighting, aspect: float, scale: Scale, usual: Sighting | None = None) -> Shape:
    """With a video's `usual` sighting, the scale comes from its usual lane, and straight ahead is its usual way."""
    height_m = scale.camera_height_m or (scale.lane_width_m or USUAL_LANE_M) / (usual or sighting).width
    focal_px = FOCAL_SHARE * HEIGHT * aspect
    heading_rad = math.atan((sighting.vanishing_px - (usual.vanishing_px if usual else 0)) / focal_px)
    curvature = 2 * sighting.bend_px2 / (focal_px**2 * height_m)
    middle_m, width_m, error_m = (height_m * each for each in (sighting.middle, sighting.width, sighting.middle_error))
    return Shape(middle_m, heading_rad, width_m, curvature, error_m)
