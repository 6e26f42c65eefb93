"""Unity's two tracks, from surveys of their meshes in udacity/self-driving-car-sim (MIT)."""

from pathlib import Path

import numpy as np

from sim.world.road import SIDES, Layout, Verge
from sim.world.track import Track
from sim.world.waypoints import spline

LAKE_START = complex(-40.62, 108.73)  # in autonomous mode
SURVEY_SMOOTHING_M = 1.2
VERGES = {"concrete": Verge.PLAIN, "stripes": Verge.STRIPES, "dirt": Verge.DIRT, "bridge": Verge.BRIDGE}


def _survey(name: str, reverse: bool) -> np.ndarray:
    """A row for every 2 m of the road's middle."""
    rows = np.genfromtxt(Path(__file__).with_name(name), delimiter=",", names=True, dtype=None, encoding="utf-8")
    return np.roll(rows[::-1], 1) if reverse else rows


def unity_lake(reverse: bool) -> tuple[Track, Layout]:
    """The road's middle, and its kerbs, bridge and widths."""
    rows = _survey("unity_lake.csv", reverse)
    rows = np.roll(rows, -np.abs(rows["x"] + 1j * rows["y"] - LAKE_START).argmin())
    track = Track(*spline(rows["x"] + 1j * rows["y"], np.zeros(len(rows))))
    rows = rows[np.arange(len(track)) * len(rows) // len(track)]
    edges = ("right_edge", "left_edge") if reverse else ("left_edge", "right_edge")
    verges = {side: np.array([VERGES[kind] for kind in rows[edge]]) for side, edge in zip(SIDES, edges, strict=True)}
    # Where the two edges differ, the survey does not say how they share the width.
    return track, Layout(verges, np.where(verges[-1] == verges[1], rows["asphalt_m"] / 2, np.nan))


def unity_jungle(reverse: bool) -> tuple[Track, None]:
    """The dashed line. The road is the same all the way round."""
    rows = _survey("unity_jungle.csv", reverse)
    return Track(*spline(rows["x"] + 1j * rows["y"], rows["height"]), SURVEY_SMOOTHING_M), None


UNITY_TRACKS = {"unity-lake": unity_lake, "unity-jungle": unity_jungle}
