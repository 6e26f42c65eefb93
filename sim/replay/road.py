"""The road along one recorded drive, fitted to the points of its lines that were seen in the frames."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, ndimage

from data.arrays import Floats
from data.car import Pose
from sim.replay.dead_reckoning import Drive, Points, runs_of

GRID_M = 0.5
RUN_ON_M = 20.0  # the road is continued this far past both ends of the drive
PATH_SMOOTHING_M = 2.5
STIFFNESS = 1e5  # the cost of a change of curvature, against the seen points' weights
UNSEEN_WEIGHT = 0.02  # of the driver's path, which gives the road's shape where no line is seen
OUTLIERS_M = (1.0, 0.4, 0.2, 0.15)  # points this far from each round's fit count half in the next
WIDTH_SMOOTHING_M = 4.0
USUAL_WIDTH_OVER_M = 150.0
HALF_LINE_M = 0.1  # edges are seen on the inner side of the paint
LANES_SMOOTHING_M = 40.0
SEEN_SMOOTHING_M = 3.0
SEEN_WEIGHT = 8.0  # for each step of the grid; a clear road has ten times as much
USUAL_HALF_WIDTH_M = 3.5  # the lake's; it stands in where no edge is seen
BEND_RAD, BEND_M = math.radians(28), 20.0  # a sharp bend turns the road this far within this distance


class SeenPoints(NamedTuple):
    """Points on the road's lines. Arrays have an entry for each."""

    points: Points
    along_m: Floats  # roughly how far the car had driven when it passed the point
    across: Floats  # -1 on the left edge, 0 on the middle, 1 on the right edge
    weights: Floats  # one over the variance, in metres


@dataclass(frozen=True)
class Road:
    """Arrays have an entry for each of `along_m`, which is the distance that the recorded car had driven there."""

    along_m: Floats
    middle: Points
    heading_rad: Floats
    half_width_m: Floats  # between the middle and an edge line
    lanes: Floats
    seen: NDArray[np.bool_]

    def at(self, along_m: Floats, values: NDArray[np.generic]) -> Floats:
        """One of the road's arrays of real numbers, at other distances."""
        return np.asarray(np.interp(along_m, self.along_m, np.asarray(values, np.float64)))

    def width_at(self, along_m: Floats) -> tuple[Floats, Floats]:
        """The half-width, and the number of lanes."""
        return self.at(along_m, self.half_width_m), self.at(along_m, self.lanes).round()

    def point(self, along_m: Floats, right_m: Floats | float = 0.0) -> Points:
        rightward = -1j * np.exp(1j * self.at(along_m, self.heading_rad))
        return np.asarray(np.interp(along_m, self.along_m, self.middle) + right_m * rightward, np.complex128)

    def locate(self, points: Points, near_m: Floats) -> tuple[Floats, Floats]:
        """How far along the road some points are, given roughly, and how far right of its middle."""
        along_m = near_m
        for _ in range(4):
            local = (points - self.point(along_m)) * np.exp(-1j * self.at(along_m, self.heading_rad))
            along_m = along_m + 0.85 * local.real  # short of the whole way, which would overshoot outside a bend
        return along_m, -local.imag

    def further(self, along_m: Floats, metres: Floats, right_m: Floats) -> Floats:
        """The places that lie `metres` further on, measured along the line `right_m` from the middle."""
        line = self.point(self.along_m, right_m)
        length_m = np.cumsum([0.0, *np.abs(np.diff(line))])
        return np.asarray(np.interp(self.at(along_m, length_m) + metres, length_m, self.along_m))

    def sharp_bends_m(self, start_m: float, end_m: float) -> list[float]:
        """Where each sharp bend between two distances is at its sharpest. The driver's own weaving is not a bend."""
        along_m = np.arange(start_m + BEND_M / 2, end_m - BEND_M / 2)
        after, before = (self.at(along_m + half_m, self.heading_rad) for half_m in (BEND_M / 2, -BEND_M / 2))
        turn_rad = np.abs(after - before)
        bends = [bend for bend in runs_of(turn_rad > 0.7 * BEND_RAD) if turn_rad[bend].max() > BEND_RAD]
        return [float(along_m[bend][turn_rad[bend].argmax()]) for bend in bends]


def _blur(values: Floats, sigma_m: float) -> Floats:
    return np.asarray(ndimage.gaussian_filter1d(values, sigma_m / GRID_M, mode="nearest"))


def _line(along_m: Floats, middle: Points) -> Road:
    """A road of which only the middle is known so far."""
    heading_rad = np.unwrap(np.angle(np.gradient(middle)))
    ones = np.ones(len(along_m))
    return Road(along_m, middle, heading_rad, USUAL_HALF_WIDTH_M * ones, ones, ones < 0)


def _driven_line(drive: Drive) -> Road:
    """The camera's path, smoothed, and continued at both ends by the steering that was held there."""
    cameras, distance_m = drive.cameras(), drive.distance_m
    beyond_m = np.arange(1.0, RUN_ON_M + 1)

    def run_on(end: int, distances_m: Floats) -> list[complex]:
        near = np.abs(distance_m - distance_m[end]) < 5.0
        steering = float(drive.recording.steering[drive.rows[near]].mean())
        start = Pose(cameras[end].real, cameras[end].imag, drive.heading_rad[end])
        return [complex(*start.driven(metres, steering)[:2]) for metres in distances_m]

    points = np.concatenate([run_on(0, -beyond_m[::-1]), cameras, run_on(-1, beyond_m)])
    distance_m = np.concatenate([distance_m[0] - beyond_m[::-1], distance_m, distance_m[-1] + beyond_m])
    along_m = np.arange(distance_m[0], distance_m[-1], GRID_M)
    points = np.interp(along_m, distance_m, points)
    # Blurring pulls a bend inwards; blurring what it took away, and adding that, puts the bend back.
    blurred = _blur(points, PATH_SMOOTHING_M)
    return _line(along_m, np.asarray(blurred + _blur(points - blurred, PATH_SMOOTHING_M), np.complex128))


def _stiff_curve(points: Points, weights: Floats) -> Points:
    """The curve near the weighted points whose curvature changes least (Whittaker's smoother)."""
    third_difference, count = np.array([-1.0, 3.0, -3.0, 1.0]), len(points)
    bands = np.zeros((4, count))
    for band in range(4):
        products = third_difference[: 4 - band] * third_difference[band:]
        bands[band, : count - band] = STIFFNESS * np.convolve(np.ones(count - 3), products)
    bands[0] += weights
    return np.asarray(linalg.solveh_banded(bands, weights * points, lower=True), np.complex128)


def fit_road(drive: Drive, seen: SeenPoints, lane_widths: tuple[Floats, Floats]) -> Road:
    """`lane_widths` are distances along the drive, and the width of the car's own lane as seen there."""
    path = _driven_line(drive)
    on_middle = seen.across == 0
    if on_middle.sum() < 3:
        return path
    along_m, right_m = path.locate(seen.points, seen.along_m)

    def sums(places_m: Floats, values: Floats) -> Floats:
        steps = np.rint((places_m - path.along_m[0]) / GRID_M).astype(int).clip(0, len(path.along_m) - 1)
        return np.bincount(steps, values, len(path.along_m)).astype(np.float64)

    def local_mean(places_m: Floats, values: Floats, weights: Floats, sigma_m: float, otherwise: float) -> Floats:
        """Interpolated across the gaps where there is no value."""
        total, weight = (_blur(sums(places_m, each), sigma_m) for each in (values * weights, weights))
        known = weight > 0.002 * weight.max()
        if not known.any():
            return np.full(len(weight), otherwise)
        return np.asarray(np.interp(path.along_m, path.along_m[known], total[known] / weight[known]))

    middle_m = local_mean(along_m, right_m, seen.weights * on_middle, PATH_SMOOTHING_M, 0.0)
    road, weights = _line(path.along_m, path.point(path.along_m, middle_m)), seen.weights
    for outlier_m in OUTLIERS_M:
        along_m, right_m = road.locate(seen.points, along_m)
        half_width_m = local_mean(
            along_m, right_m * seen.across, weights * ~on_middle, WIDTH_SMOOTHING_M, USUAL_HALF_WIDTH_M
        )
        error_m = right_m - seen.across * road.at(along_m, half_width_m)
        weights = seen.weights / (1 + (error_m / outlier_m) ** 2)
        weight = sums(along_m, weights) + UNSEEN_WEIGHT
        corrected = road.point(road.along_m, sums(along_m, weights * error_m) / weight)
        road = _line(path.along_m, _stiff_curve(corrected, weight))

    places_m, lane_width_m = lane_widths
    lanes_seen = np.rint(2 * road.at(places_m, half_width_m) / lane_width_m).clip(1, 6)
    lanes = np.rint(local_mean(places_m, lanes_seen, np.ones(len(places_m)), LANES_SMOOTHING_M, 1.0))
    is_seen = _blur(weight, SEEN_SMOOTHING_M) > SEEN_WEIGHT
    usual_m = ndimage.median_filter(half_width_m, round(USUAL_WIDTH_OVER_M / GRID_M), mode="reflect") + HALF_LINE_M
    return Road(road.along_m, road.middle, road.heading_rad, usual_m, lanes, is_seen)
