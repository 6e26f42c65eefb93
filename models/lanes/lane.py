"""A lane, and how it is measured from a network's probabilities."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import cv2
import numpy as np

from data.arrays import Floats
from data.camera import HEIGHT
from data.images import Picture
from data.iou import iou
from models.lanes.any_camera import Scale, Sighting, in_metres, region, sight
from models.lanes.geometry import Probabilities, Shape, edge_points, fit_shape

MIN_AREA = 0.02  # of the picture
MIN_CERTAINTY, OTHER_MIN_CERTAINTY = 0.62, 0.5  # real lanes are often half hidden
LEAST_FIT_IOU = 0.75  # below this, the lane is not of a shape that two smooth edges can follow
TRUSTED_CERTAINTY = (0.75, 0.92)  # over this range confidence rises from 0 to 1
WIDTHS_M = (2.0, 14.0)  # the lake's bridge reads up to 12 m between its walls
TOLERATED_ERROR_M = 0.6  # a standard error in the offset that halves the confidence
FIGURES = ("offset_m", "heading_rad", "width_m", "curvature_per_m")
SURE_FROM = 0.5  # in confidence
OTHER_ALARM_CONFIDENCE = 0.85  # a real road misleads more often
# From the camera to where an edge raises the alarm, in a narrow lane and a wide one. A wheel is about 1 m out.
ALARM_WIDTHS_M, ALARMS_M = (4.5, 6.5), (0.95, 1.3)
OTHER_ALARM_M = 0.8  # a dash camera is seldom quite in the car's middle
NARROW_M, ASKEW_RAD = 4.1, 0.15  # a hairpin on a hill makes the simulator's lane look narrow and askew

MetresFrom = Literal["simulator", "camera height", "lane width", "assumed lane width"]


class OtherCamera(NamedTuple):
    """What is kept of a picture that is not the simulator's, so that it can be measured again as part of a video."""

    points: Floats
    aspect: float
    scale: Scale
    sighting: Sighting
    certainty: float


@dataclass(frozen=True, eq=False)
class Lane:
    """The lane as the camera sees it. Positive is to the right. Unless it `is_measured`, every figure is 0."""

    probabilities: Probabilities = field(repr=False)  # at the network's size
    found: bool = False
    confidence: float = 0.0  # 0 to 1: how far the figures below can be trusted
    offset_m: float = 0.0  # from the camera to the lane's middle
    heading_rad: float = 0.0  # the lane's direction beside the car, from the camera's
    width_m: float = 0.0
    curvature_per_m: float = 0.0
    departing: bool = False  # a wheel is at the lane's edge, and that is sure
    camera: OtherCamera | None = field(default=None, repr=False)

    @property
    def is_measured(self) -> bool:
        """A lane can be `found` with too little of its edges in view for metres."""
        return self.width_m != 0

    @property
    def metres_from(self) -> MetresFrom:
        if self.camera is None:
            return "simulator"
        height_m, width_m = self.camera.scale
        return "camera height" if height_m else "lane width" if width_m else "assumed lane width"

    @property
    def is_at_an_edge(self) -> bool:
        """Whether the figures are sure enough, and near enough to an edge, for an alarm."""
        room_m = self.width_m / 2 - abs(self.offset_m)
        if self.camera:
            return self.confidence >= OTHER_ALARM_CONFIDENCE and room_m < OTHER_ALARM_M
        is_misled = self.width_m < NARROW_M and abs(self.heading_rad) > ASKEW_RAD
        alarm_m = float(np.interp(self.width_m, ALARM_WIDTHS_M, ALARMS_M))
        return self.confidence >= SURE_FROM and not is_misled and room_m < alarm_m

    def shades(self, size: tuple[int, int]) -> Picture:
        """The probabilities as 0 to 255 at `size` (columns, rows)."""
        return np.asarray(cv2.resize(cv2.convertScaleAbs(self.probabilities, alpha=255), size), np.uint8)

    def mask(self, size: tuple[int, int]) -> Picture:
        """255 on one region with no holes, and 0 elsewhere, at `size` (columns, rows). Empty when no lane is found."""
        mask, inside = np.zeros(size[::-1], np.uint8), (self.shades(size) > 127).view(np.uint8)
        outlines = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0] if self.found else ()
        if outlines:
            cv2.drawContours(mask, [max(outlines, key=cv2.contourArea)], 0, 255, cv2.FILLED)
        return mask


def _certainty(probabilities: Probabilities) -> float:
    """The IoU that the network itself expects: near 1 for a sharp mask, and low for a blurred or a tiny one."""
    inside = probabilities > 0.5
    area = int(np.count_nonzero(inside))
    if area < MIN_AREA * inside.size:
        return 0.0
    within = cv2.mean(probabilities, inside.view(np.uint8))[0] * area
    return within / (area + float(probabilities.sum()) - within)


def lane_of(probabilities: Probabilities, certainty: float, shape: Shape, camera: OtherCamera | None = None) -> Lane:
    sharpness = float(np.interp(certainty, TRUSTED_CERTAINTY, (0, 1)))
    is_plausible = bool(camera) or WIDTHS_M[0] < shape.width_m < WIDTHS_M[1]
    confidence = sharpness / (1 + (shape.error_m / TOLERATED_ERROR_M) ** 2) if is_plausible else 0.0
    lane = Lane(probabilities, True, confidence, *shape[:4], camera=camera)
    return replace(lane, departing=lane.is_at_an_edge)


def measure(probabilities: Probabilities) -> Lane:
    """The lane in the probabilities of a simulator's frame."""
    certainty = _certainty(probabilities)
    shape = fit_shape(probabilities) if certainty > MIN_CERTAINTY else None
    return lane_of(probabilities, certainty, shape) if shape else Lane(probabilities)


def measure_other(probabilities: Probabilities, aspect: float, scale: Scale, *, tidy: bool = False) -> Lane:
    """The lane in the probabilities of any camera's picture, which is `aspect` times as wide as it is high.

    With `tidy`, the lane is taken to run on to the bottom of the picture, and its fitted edges replace the ragged ones.
    """
    if (certainty := _certainty(probabilities)) <= OTHER_MIN_CERTAINTY:
        return Lane(probabilities)
    if (sighting := sight(points := edge_points(probabilities, aspect))) is None:
        return Lane(probabilities, found=True)
    if tidy:
        far_row = np.argmax((probabilities > 0.5).any(axis=1)) * HEIGHT / len(probabilities) - 0.5
        fitted = region(sighting, probabilities.shape, aspect, max(float(far_row), sighting.horizon_px + 1))
        probabilities = fitted if iou(fitted > 0.5, probabilities > 0.5) > LEAST_FIT_IOU else probabilities
    camera = OtherCamera(points, aspect, scale, sighting, certainty)
    return lane_of(probabilities, certainty, in_metres(sighting, aspect, scale), camera)
