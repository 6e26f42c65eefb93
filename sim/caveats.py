"""What a replay's score cannot be trusted on."""

from collections.abc import Sequence

import cv2
import numpy as np

from data.camera import CAMERA_RIGHT_M, Camera, Floats
from sim.route import Leg, rows_with_sides
from sim.warp import redraw

ROWS_COMPARED = 40
ROAD_AHEAD = np.s_[75:110, 120:220]  # rows and columns of the left camera: 3.5 to 12 m ahead
MISPLACED_PX = 2.0  # on the flat lake the redrawing is within about one
HILLY_SHARE = 0.25


def unknown_share(legs: Sequence[Leg]) -> float:
    """The share of rows where the recorded path stands in for the lane's middle."""
    return 1 - float(np.concatenate([leg.known for leg in legs]).mean())


def redrawing_errors_px(legs: Sequence[Leg]) -> Floats:
    """How far the road is out of place when centre frames are redrawn as the left camera, which saw the truth."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    errors_px = []
    for recording, row in rows_with_sides(legs, ROWS_COMPARED):
        views = redraw(recording.frame(row), 0, Camera(CAMERA_RIGHT_M[1])), recording.frame(row, 1)
        drawn, seen = (cv2.cvtColor(view, cv2.COLOR_RGB2GRAY) for view in views)
        shift = flow.calc(drawn, seen, np.zeros((0, 0), np.float32))
        errors_px.append(np.median(np.abs(shift[ROAD_AHEAD][..., 0])))
    return np.array(errors_px, float)


def is_hilly(errors_px: Floats) -> bool:
    return bool(len(errors_px) and np.mean(errors_px > MISPLACED_PX) > HILLY_SHARE)


def driver_departures(legs: Sequence[Leg]) -> int:
    """How often the recorded car itself has a wheel on the edge of the lane as it was found."""
    return sum(int(np.sum(np.diff(1 * (np.abs(leg.middle_m) >= leg.room_m)) > 0)) for leg in legs)


def caveats(legs: Sequence[Leg], errors_px: Floats) -> list[str]:
    said = []
    if is_hilly(errors_px):
        said.append(
            f"This road is not flat: the replay draws it over {MISPLACED_PX:g} px out of place on "
            f"{np.mean(errors_px > MISPLACED_PX):.0%} of the frames checked. Departures and offsets here can rank "
            "models, but cannot tell whether one gets round."
        )
    if departures := driver_departures(legs):
        said.append(f"Departures of the recorded driver, by the same measure: {departures}.")
    if share := unknown_share(legs):
        said.append(
            f"The lane was unclear on {max(share, 0.01):.0%} of the rows; offsets there are from the recorded path."
        )
    return said
