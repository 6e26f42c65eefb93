"""Following the lane through a video."""

import math
from dataclasses import replace

import numpy as np

from models.lanes.any_camera import Mounting, in_metres, sight
from models.lanes.lane import FIGURES, SURE_FROM, Lane, lane_of


class LaneSmoother:
    """Smooths the lane over a video's frames. It starts again after a cut, or after a frame with no lane.

    It also learns how an unknown camera is mounted, and raises the alarm only after several frames.
    """

    NEW_SHARE = 0.4
    CUT_OVERLAP = 0.6
    ALARM_FRAMES = 4

    def __init__(self) -> None:
        self._last: Lane | None = None
        self._mounting, self._frames_at_an_edge = Mounting(), 0

    def update(self, lane: Lane) -> Lane:
        last, lane = self._last, self._as_mounted(lane)
        self._frames_at_an_edge = self._frames_at_an_edge + 1 if lane.is_at_an_edge else 0
        if last and last.is_measured and lane.is_measured and self._continues(last, lane):
            new, old = self.NEW_SHARE * lane.confidence + 1e-9, (1 - self.NEW_SHARE) * last.confidence + 1e-9
            figures = {name: (new * getattr(lane, name) + old * getattr(last, name)) / (new + old) for name in FIGURES}
            blend = last.probabilities + np.float32(self.NEW_SHARE) * (lane.probabilities - last.probabilities)
            lane = replace(lane, probabilities=blend, confidence=min(1.0, new + old), **figures)
        departing = self._frames_at_an_edge >= self.ALARM_FRAMES and lane.is_at_an_edge
        self._last = lane if lane.departing == departing else replace(lane, departing=departing)
        return self._last

    def _as_mounted(self, lane: Lane) -> Lane:
        """Measured again, with the horizon, the heading and the scale that the earlier frames agree on."""
        if (camera := lane.camera) is None:
            return lane
        if lane.confidence >= SURE_FROM:
            self._mounting.add(camera.sighting)
        if (usual := self._mounting.usual()) and (sighting := sight(camera.points, usual.horizon_px)):
            shape = in_metres(sighting, camera.aspect, camera.scale, usual)
            return lane_of(lane.probabilities, camera.certainty, shape, camera)
        return lane

    def _continues(self, last: Lane, lane: Lane) -> bool:
        both = last.probabilities, lane.probabilities
        if both[0].shape != both[1].shape:
            return False
        overlap = np.minimum(*both).sum() / np.maximum(*both).sum()
        return bool(overlap > self.CUT_OVERLAP) and math.isclose(last.offset_m, lane.offset_m, abs_tol=1.0)
