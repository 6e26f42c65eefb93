"""Random closed tracks: flat ones like Unity's lake, and hilly ones like its jungle."""

from typing import NamedTuple

import numpy as np

from data.arrays import Floats
from sim.world.noise import Random
from sim.world.track import Points, Track, evenly, perimeter_m

DEFAULT_LENGTH_M = 800.0
GENERATED_LENGTH_M = (400.0, 3000.0)
STEEPEST_GRADE = (0.2, 0.29)  # that of Unity's jungle is 29%
HILL_SPACING_M = 55.0  # between the places where a hill may start or end
HAIRPIN_RAD, HAIRPIN_M = np.radians(130), 36.0  # a hairpin turns the road this far within this distance


class Style(NamedTuple):
    corner_spacing_m: float
    tightest_bend_m: tuple[float, float]  # the range of a track's least radius
    sharp_bend_m: float  # every track has a left bend and a right bend this tight
    clearance_m: float


FLAT = Style(160, (17.0, 24.0), 28.0, 30.0)  # the tightest bend of Unity's lake is 20 m
HILLY = Style(60, (9.5, 11.0), 12.0, 17.0)


def generated_track(seed: int, length_m: float = DEFAULT_LENGTH_M, hilly: bool = False) -> Track:
    """An anticlockwise loop of straights, gentle curves, and tight bends to both sides."""
    shortest_m, longest_m = GENERATED_LENGTH_M
    if not shortest_m <= length_m <= longest_m:
        raise ValueError(f"a generated track is {shortest_m:.0f} to {longest_m:.0f} m long, not {length_m}")
    random, style = np.random.default_rng(seed), HILLY if hilly else FLAT
    while True:
        outline = _rounded_polygon(random, round(5 + length_m / style.corner_spacing_m))
        track = Track(widen_bends(outline, length_m, random.uniform(*style.tightest_bend_m)))
        is_sharp = min(track.curvature.max(), -track.curvature.min()) > 1 / style.sharp_bend_m
        if is_sharp and track.tightest_bend_m >= style.tightest_bend_m[0] and track.keeps_clear(style.clearance_m):
            if not hilly:
                return track
            if _has_hairpin(track):
                return Track(track.points, _hills(random, track), smoothing_m=1.5)


def _rounded_polygon(random: Random, count: int) -> Points:
    """A random polygon, whose corners are rounded off by quadratic Bezier curves."""
    blend = np.linspace(0, 1, 40)
    angles = (np.arange(count) + random.uniform(-0.35, 0.35, count)) * 2 * np.pi / count
    corners = (random.uniform(0.3, 1, count) * np.exp(1j * angles))[:, None]
    entries = corners + (np.roll(corners, 1) - corners) * random.uniform(0.3, 0.5, (count, 1))
    exits = corners + (np.roll(corners, -1) - corners) * random.uniform(0.3, 0.5, (count, 1))
    outline = ((1 - blend) ** 2 * entries + 2 * blend * (1 - blend) * corners + blend**2 * exits).ravel()
    outline = np.roll(outline, 1 - len(blend))  # so that a lap starts as it leaves a bend
    return np.asarray(outline * np.exp(2j * np.pi * random.random()), np.complex128)


def widen_bends(outline: Points, length_m: float, radius_m: float) -> Points:
    """The outline scaled to `length_m`, with bends tighter than `radius_m` smoothed until they are about that wide."""
    spacing_m = 5.0
    for _ in range(12):
        outline, _ = evenly(outline * length_m / perimeter_m(outline), spacing_m=spacing_m)
        before, after = np.roll(np.arange(len(outline)), 1), np.roll(np.arange(len(outline)), -1)
        for _ in range(8):
            bow = outline[before] + outline[after] - 2 * outline
            outline = outline + 0.45 * bow * np.maximum(1 - spacing_m**2 / radius_m / (np.abs(bow) + 1e-9), 0)
    return outline * length_m / perimeter_m(outline)


def _has_hairpin(track: Track) -> bool:
    turns_rad = np.convolve(track.curvature * track.step_m, np.ones(round(HAIRPIN_M / track.step_m)))
    return bool(np.abs(turns_rad).max() > HAIRPIN_RAD)


def _hills(random: Random, track: Track) -> Floats:
    """Level stretches joined by ramps, as in Unity's jungle. The lap starts on the level."""
    count = round(track.length_m / HILL_SPACING_M)
    levels = np.append(0, np.cumsum(random.choice((-1.0, -1.0, 0.0, 1.0, 1.0), count - 1)))
    levels -= levels[-1] * np.linspace(0, 1, count)  # so that the lap ends where it began
    place, within = np.divmod(np.linspace(0, count, len(track), endpoint=False), 1)
    ramp = np.interp(within, (0.2, 1.0), (0, 1))
    heights = levels[place.astype(int)] * (1 - ramp) + np.roll(levels, -1)[place.astype(int)] * ramp
    rounded = np.convolve(np.pad(heights, 16, mode="wrap"), np.hanning(33) / 16, "valid")
    return np.asarray(rounded * random.uniform(*STEEPEST_GRADE) * track.step_m / np.abs(np.diff(rounded)).max())
