"""Finding the lane's middle along a recorded drive."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from data.arrays import Floats
from data.car import Pose
from data.log.recording import Recording
from models.lanes.finder import LaneFinder
from sim.replay.dead_reckoning import Leg, find_legs, smooth

SPACING_M = 2.5
SIGHTED_AHEAD_M = 3.0  # the lane's edges come into view here; beside the car they are a guess, with twice the noise
YAW_DOUBT_SIGHTINGS = 20  # a leg with fewer than about this is too short to show the camera's yaw
LEAST_CONFIDENCE = 0.4
OUTLIER_M = 0.6  # from the median of the sightings around it
SMOOTHING_M = 2.0
BRIDGED_M = 12.0  # a row is within this of a good sighting, or its lane is not known
FADE_M = 6.0  # over about this the middle gives way to the recorded path
WIDTH_SIGHTINGS = 41
WORKERS = min(4, os.cpu_count() or 1)


def _running_median(values: Floats, count: int) -> Floats:
    return np.asarray(np.median(sliding_window_view(np.pad(values, count // 2, mode="edge"), count), axis=1))


def with_sightings(leg: Leg, along_m: Floats, offset_m: Floats, width_m: Floats) -> Leg:
    """The leg with its lane, from sightings at distances `along_m`."""
    if len(along_m) < 3:
        return leg
    good = np.abs(offset_m - _running_median(offset_m, 5)) < OUTLIER_M
    along_m, offset_m, width_m = along_m[good], offset_m[good], width_m[good]
    grid_m = np.arange(leg.distance_m[0], leg.distance_m[-1] + 1.0)  # a sample a metre
    nearest_m = along_m[np.interp(grid_m, along_m, np.arange(len(along_m))).round().astype(int)]
    known = np.abs(nearest_m - grid_m) <= BRIDGED_M
    middle_m = smooth(np.interp(grid_m, along_m, offset_m), SMOOTHING_M) * smooth(known, FADE_M)
    return replace(
        leg,
        middle_m=np.interp(leg.distance_m, grid_m, middle_m),
        width_m=np.interp(leg.distance_m, along_m, _running_median(width_m, WIDTH_SIGHTINGS)),
        known=np.interp(leg.distance_m, grid_m, known) > 0.5,
    )


def _sighting(finder: LaneFinder, leg: Leg, index: int) -> tuple[float, ...]:
    """Confidence, the lane's heading, then the distance along the leg, offset and width of a point on its middle."""
    lane = finder(leg.recording.frame(leg.rows[index]))
    middle = Pose(*leg.poses[index]).moved(0.0, 0.0, -lane.heading_rad).moved(lane.offset_m, 0.0)
    middle = middle.moved(lane.curvature_per_m * SIGHTED_AHEAD_M**2 / 2, SIGHTED_AHEAD_M)
    there = min(np.searchsorted(leg.distance_m, leg.distance_m[index] + SIGHTED_AHEAD_M), len(leg) - 1)
    right_m, ahead_m = Pose(*leg.poses[there]).sees(middle.x_m, middle.y_m)
    return lane.confidence, lane.heading_rad, leg.distance_m[there] + ahead_m, right_m, lane.width_m


def survey(recordings: Sequence[Recording]) -> list[Leg]:
    """Every forward drive in the recordings, with the lane wherever the lane finder is sure of it."""
    own = threading.local()

    def sight(leg: Leg, index: int) -> tuple[float, ...]:
        if not hasattr(own, "finder"):
            own.finder = LaneFinder()
        return _sighting(own.finder, leg, index)

    legs = []
    with ThreadPoolExecutor(WORKERS) as pool:
        for leg in (leg for recording in recordings for leg in find_legs(recording)):
            chosen = np.unique(leg.distance_m // SPACING_M, return_index=True)[1].tolist()
            sightings = np.array(list(pool.map(partial(sight, leg), chosen)))
            sure = sightings[sightings[:, 0] >= LEAST_CONFIDENCE]
            _, heading_rad, along_m, offset_m, width_m = sure[sure[:, 2].argsort()].T
            # Over a long way a car heads along its lane, so what is left is the camera's own yaw. Unity's has some.
            camera_yaw_rad = heading_rad.sum() / (len(heading_rad) + YAW_DOUBT_SIGHTINGS)
            legs.append(with_sightings(leg, along_m, offset_m - SIGHTED_AHEAD_M * camera_yaw_rad, width_m))
    return legs
