"""Random closed tracks."""

import numpy as np

from sim.world.track import Points, Track, evenly, perimeter_m

DEFAULT_LENGTH_M = 800.0
TIGHTEST_BEND_M = (17.0, 24.0)  # the least radius in a generated track: that of Unity's lake is 20 m
SHARP_BEND_M = 28.0  # every track has a left bend and a right bend this tight
GENERATED_LENGTH_M = (400.0, 3000.0)
GENERATED_CLEARANCE_M = 30.0


def generated_track(seed: int, length_m: float = DEFAULT_LENGTH_M) -> Track:
    """An anticlockwise loop of straights, gentle curves, and tight bends to both sides."""
    shortest_m, longest_m = GENERATED_LENGTH_M
    if not shortest_m <= length_m <= longest_m:
        raise ValueError(f"a generated track is {shortest_m:.0f} to {longest_m:.0f} m long, not {length_m}")
    random = np.random.default_rng(seed)
    count = round(5 + length_m / 160)
    blend = np.linspace(0, 1, 40)
    while True:
        # A random polygon, whose corners are rounded off by quadratic Bezier curves.
        angles = (np.arange(count) + random.uniform(-0.35, 0.35, count)) * 2 * np.pi / count
        corners = (random.uniform(0.3, 1, count) * np.exp(1j * angles))[:, None]
        entries = corners + (np.roll(corners, 1) - corners) * random.uniform(0.3, 0.5, (count, 1))
        exits = corners + (np.roll(corners, -1) - corners) * random.uniform(0.3, 0.5, (count, 1))
        outline = ((1 - blend) ** 2 * entries + 2 * blend * (1 - blend) * corners + blend**2 * exits).ravel()
        outline = np.roll(outline, 1 - len(blend))  # so that a lap starts as it leaves a bend
        outline = outline * np.exp(2j * np.pi * random.random())
        track = Track(widen_bends(outline, length_m, random.uniform(*TIGHTEST_BEND_M)))
        has_sharp_bends = track.curvature.max() > 1 / SHARP_BEND_M and track.curvature.min() < -1 / SHARP_BEND_M
        if has_sharp_bends and track.tightest_bend_m >= TIGHTEST_BEND_M[0] and track.keeps_clear(GENERATED_CLEARANCE_M):
            return track


def widen_bends(outline: Points, length_m: float, radius_m: float) -> Points:
    """The outline scaled to `length_m`, with bends tighter than `radius_m` smoothed until they are about that wide."""
    spacing_m = 5.0
    for _ in range(12):
        outline = evenly(outline * length_m / perimeter_m(outline), spacing_m)
        before, after = np.roll(np.arange(len(outline)), 1), np.roll(np.arange(len(outline)), -1)
        for _ in range(8):
            bow = outline[before] + outline[after] - 2 * outline
            outline = outline + 0.45 * bow * np.maximum(1 - spacing_m**2 / radius_m / (np.abs(bow) + 1e-9), 0)
    return outline * length_m / perimeter_m(outline)
