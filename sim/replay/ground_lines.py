"""From the road's lines in single frames to points on a drive's map, each with a weight for how well it is known."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from data.arrays import Floats
from data.camera import FOCAL_PX
from data.log.odometry import Rows
from models.lanes.road_lines import Line, LinePoints
from sim.replay.dead_reckoning import Drive
from sim.replay.parallax import Parallax, ground_points_m
from sim.replay.road import Road, SeenPoints, fit_road

FURTHEST_LINE_M, FURTHEST_PAIR_M = 8.0, 11.0
WIDEST_PAIRED_LANE_M = 5.5  # a wider lane has the road to itself
NARROWEST_LANE_M = 2.0
EDGE_PAIR_WEIGHT = 6.0  # the two edges' errors in depth cancel in their middle
LINE_ERROR_PX = 3.0
DEPTH_ERROR = 0.005  # for each metre of depth, as a share of it

WIDTH_FRAMES = 21  # the lane's width is the median of this many


class GroundLines(NamedTuple):
    """One frame's points, as rows of (right_m, ahead_m, across, weight); `SeenPoints` explains the last two."""

    painted: Floats  # the road's edges, and the line along its middle
    one_lane: Floats  # the same for a road of one lane, whose middle is found half-way between its edges
    lane_width_m: float  # NaN if it could not be measured


def on_the_ground(points: LinePoints, parallax: Parallax) -> GroundLines:
    right_m, ahead_m, _ = ground_points_m(parallax, points.pixels).T
    variance = (LINE_ERROR_PX * ahead_m / FOCAL_PX) ** 2 + (DEPTH_ERROR * ahead_m * np.hypot(right_m, ahead_m)) ** 2
    found = np.column_stack([right_m, ahead_m, points.lines, points.sharpness**2 / variance])
    painted = found[(points.lines <= Line.RIGHT_EDGE) & (ahead_m < FURTHEST_LINE_M)]

    left, right = (np.flatnonzero(points.lines == line) for line in (Line.LANE_LEFT, Line.LANE_RIGHT))
    _, in_left, in_right = np.intersect1d(points.pixels[left, 1], points.pixels[right, 1], return_indices=True)
    lefts, rights = found[left[in_left]], found[right[in_right]]  # the lane's two edges in the same picture rows
    middles = ((lefts + rights) / 2)[lefts[:, 1] < FURTHEST_PAIR_M]
    middles[:, 2] = Line.MIDDLE
    middles[:, 3] *= EDGE_PAIR_WEIGHT
    one_lane = np.concatenate([painted[painted[:, 2] != Line.MIDDLE], middles])
    width_m = rights[-1, 0] - lefts[-1, 0] if len(lefts) else 0.0
    return GroundLines(painted, one_lane, width_m if width_m > NARROWEST_LANE_M else math.nan)


def road_from(drive: Drive, indices: Rows, frames: Sequence[GroundLines]) -> Road:
    """`frames` are those of the drive's rows at `indices`."""
    along_m, widths_m = drive.distance_m[indices], np.array([frame.lane_width_m for frame in frames])
    measured = np.isfinite(widths_m)
    lane_widths = along_m[measured], ndimage.median_filter(widths_m[measured], WIDTH_FRAMES, mode="reflect")
    is_one_lane = np.interp(along_m, *lane_widths) > WIDEST_PAIRED_LANE_M if measured.any() else measured
    found = [frame.one_lane if alone else frame.painted for frame, alone in zip(frames, is_one_lane, strict=True)]
    source = np.repeat(indices, [len(points) for points in found])
    right_m, ahead_m, across, weights = np.concatenate(found).T
    points = drive.cameras()[source] + (ahead_m - 1j * right_m) * np.exp(1j * drive.heading_rad[source])
    return fit_road(drive, SeenPoints(points, drive.distance_m[source] + ahead_m, across, weights), lane_widths)
