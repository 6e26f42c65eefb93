"""Signs over time: confirming them across frames, and the speed limit that they set."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from data.car import METRES_PER_SECOND_PER_MPH
from data.signs.classes import END_OF_80, END_OF_ALL_LIMITS, LIMITS_KMH

if TYPE_CHECKING:  # the finder imports OpenCV
    from models.signs.finder import Sign

CONFIRMING_FRAMES = 3
HELD_FRAMES = 6  # a sign outlasts this many misses: 0.4 s at 15 frames a second, 0.1 s at 60
VOTE_DECAY = 0.9  # each frame, since later sightings are nearer and clearer
LEAD_TO_RENAME = 1.5  # a class needs this many times the votes of any other to name the sign
REACH = 1.5  # how far from where it was expected a sign may turn up, in its own widths
RENAMED_REACH = 0.6  # the same under another name, which keeps two signs on one post apart
SIGNS_LISTED = 4

MPH_PER_KMH = 1 / 3.6 / METRES_PER_SECOND_PER_MPH
LOWEST_LIMIT_MPH = min(LIMITS_KMH.values()) * MPH_PER_KMH


class _Track:
    """One physical sign."""

    def __init__(self, sign: Sign) -> None:
        self.box = np.array(sign.box, float)
        self.shift = np.zeros(2)  # pixels a frame
        self.missed = 0
        self.sightings: Counter[int] = Counter()
        self.votes: dict[int, float] = {}
        self.confirmed: Sign | None = None

    def advance(self) -> None:
        self.box += np.tile(self.shift, 2)
        self.missed += 1

    def distance(self, sign: Sign) -> float:
        """From where the sign is expected, as a share of how far that may be."""
        error = np.abs(self.box - sign.box).max() / max(1, sign.box[2] - sign.box[0])
        return float(error / (REACH if sign.label in self.votes else RENAMED_REACH))

    def see(self, sign: Sign) -> None:
        error_px = (sign.box - self.box).reshape(2, 2).mean(axis=0)
        self.shift += 0.6 * error_px / max(1, self.missed)
        self.box, self.missed = np.array(sign.box, float), 0
        self.sightings[sign.label] += 1
        self.votes = {label: vote * VOTE_DECAY for label, vote in self.votes.items()}
        self.votes[sign.label] = self.votes.get(sign.label, 0.0) + sign.probability
        held = self.confirmed.label if self.confirmed else None
        rival = max((vote for label, vote in self.votes.items() if label != sign.label), default=0.0)
        leads = self.sightings[sign.label] >= CONFIRMING_FRAMES and self.votes[sign.label] > LEAD_TO_RENAME * rival
        if sign.label == held or leads:
            self.confirmed = sign
        elif self.confirmed:
            self.confirmed = self.confirmed._replace(box=sign.box)

    def is_in_view(self, picture_shape: Sequence[int] | None) -> bool:
        if not (self.missed and self.confirmed and picture_shape):
            return True
        left, top, right, bottom = self.confirmed.box
        to_nearest_edge = min(left, top, picture_shape[1] - right, picture_shape[0] - bottom)
        return to_nearest_edge > (right - left) / 2


class SignTracker:
    """Give it every frame's signs, in order."""

    def __init__(self) -> None:
        self._tracks: list[_Track] = []

    def update(self, signs: Sequence[Sign], picture_shape: Sequence[int] | None = None) -> list[Sign]:
        """The confirmed signs, oldest first. One that is missed for a moment stays where it was last seen.

        Given the picture's rows and columns, one that is missed near an edge is taken to have gone past instead.
        """
        for track in self._tracks:
            track.advance()
        unclaimed = dict(enumerate(signs))
        pairs = [(track.distance(sign), index, track) for track in self._tracks for index, sign in unclaimed.items()]
        for distance, index, track in sorted(pairs, key=lambda pair: pair[0]):
            if distance <= 1 and track.missed and index in unclaimed:
                track.see(unclaimed.pop(index))
        for sign in unclaimed.values():
            self._tracks.append(_Track(sign))
            self._tracks[-1].see(sign)
        self._tracks = [track for track in self._tracks if track.missed <= HELD_FRAMES]
        return [track.confirmed for track in self._tracks if track.confirmed and track.is_in_view(picture_shape)]


class RecentSigns:
    """The last few signs that came into sight."""

    def __init__(self) -> None:
        self.names: list[str] = []  # the latest first
        self._in_sight: set[str] = set()

    def update(self, confirmed: Iterable[Sign]) -> None:
        in_sight = {sign.name for sign in confirmed}
        self.names = [*(in_sight - self._in_sight), *self.names][:SIGNS_LISTED]
        self._in_sight = in_sight


class SpeedLimit:
    """The limit in force: set by a limit sign, replaced by the next, lifted by an end sign."""

    def __init__(self) -> None:
        self.limit_kmh: int | None = None

    @property
    def limit_mph(self) -> float | None:
        return None if self.limit_kmh is None else self.limit_kmh * MPH_PER_KMH

    def update(self, confirmed: Iterable[Sign]) -> None:
        """Of several limits in sight the lowest holds, and any limit outweighs an end sign."""
        labels = {sign.label for sign in confirmed}
        if limits_kmh := [LIMITS_KMH[label] for label in labels if label in LIMITS_KMH]:
            self.limit_kmh = min(limits_kmh)
        elif labels & {END_OF_80, END_OF_ALL_LIMITS}:
            self.limit_kmh = None
