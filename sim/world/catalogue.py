"""The names of the built-in tracks and looks. Importing this is quick."""

from typing import NamedTuple

LOOKS = ("lake", "jungle", "random")


class NamedTrack(NamedTuple):
    look: str
    seed: int
    length_m: float = 0.0  # of a generated one
    clockwise: bool = False


# The seeds are far from the small numbers that people pick, so that nobody trains on these by accident.
TRACKS = {
    "unity-lake": NamedTrack("lake", 900_011),
    "unity-jungle": NamedTrack("jungle", 900_012),
    "lake": NamedTrack("lake", 900_001, 700),
    "shore": NamedTrack("lake", 900_002, 550, clockwise=True),
    "pines": NamedTrack("lake", 900_003, 550),
    "jungle": NamedTrack("jungle", 900_004, 600),
    "gorge": NamedTrack("jungle", 900_005, 500, clockwise=True),
    "palms": NamedTrack("jungle", 900_006, 500, clockwise=True),
}
DEFAULT_TRACK = "unity-lake"
SCORED_TRACKS = ("unity-lake", "unity-jungle")  # unless others are given
