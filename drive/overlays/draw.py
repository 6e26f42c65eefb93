"""Drawing the overlays, for the dashboard, videos and annotated pictures."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from data.camera import BONNET_ROW, HEIGHT, WIDTH, Camera
from data.car import HALF_TRACK_M, Pose
from data.images import Picture
from drive.overlays.perception import Seen
from drive.overlays.primitives import Canvas
from models.lanes.any_camera import USUAL_LANE_M
from models.lanes.lane import SURE_FROM, Lane
from models.signs.finder import Sign
from models.steering.attention import with_attention

DESIGN_WIDTH = 960  # smaller pictures are enlarged to about this, for crisp text
WHITE, GREY = (240, 244, 250), (150, 162, 180)
GREEN, AMBER, RED, BLUE = (61, 220, 151), (255, 200, 87), (255, 90, 90), (92, 200, 255)
PATH_M = np.linspace(2.4, 13.0, 14)
WHEEL_TURN_RAD = math.radians(180)  # at full lock


class Instruments(NamedTuple):
    steering: float
    speed_mph: float
    throttle: float | None = None
    set_speed_mph: float | None = None
    title: str = ""  # shown instead of the throttle


def _lane(canvas: Canvas, lane: Lane) -> None:
    margin = 12 * canvas.unit
    if not lane.found:
        canvas.label("No lane in view", margin, margin, 20, GREY)
        return
    is_sure = lane.confidence >= SURE_FROM
    colour = RED if lane.departing else GREEN if is_sure else AMBER
    canvas.tint(lane.mask((canvas.width, canvas.height)), colour, 0.3)
    words = f"{abs(lane.offset_m):.2f} m {'left' if lane.offset_m > 0 else 'right'} of the lane's middle"
    words = f"LANE DEPARTURE   {words}" if lane.departing else words if is_sure else f"Unsure: perhaps {words}"
    canvas.label(words if lane.is_measured else "Too little of the lane's edges to measure", margin, margin, 20, colour)
    if lane.metres_from == "assumed lane width":
        canvas.label(f"if the lane is {USUAL_LANE_M} m wide", margin, 4.2 * margin, 14, GREY)


def _sign(canvas: Canvas, sign: Sign, enlargement: int) -> None:
    left, top, right, bottom = np.multiply(sign.box, enlargement) + 3 * canvas.unit * np.array([-1, -1, 1, 1])
    canvas.line([(left, top), (right, top), (right, bottom), (left, bottom)], AMBER, 2, closed=True)
    canvas.label(f"{sign.name} {sign.probability:.0%}", left, top - 30 * canvas.unit, 16, AMBER)


def _path(canvas: Canvas, steering: float) -> None:
    """Where the wheels will run if the steering is held."""
    poses = [Pose().driven(metres, steering) for metres in PATH_M]
    poses = [pose for pose in poses if abs(pose.heading_rad) < 1.2]  # beyond that the path has left the picture
    for side_m in (-HALF_TRACK_M, HALF_TRACK_M):
        ground_m = [Pose().sees(*pose.moved(side_m, 0.0)[:2]) for pose in poses]
        canvas.line((Camera().project(ground_m) + 0.5) * (canvas.width / WIDTH, canvas.height / HEIGHT), BLUE, 3)


def _instruments(canvas: Canvas, shown: Instruments) -> None:
    unit, top = canvas.unit, canvas.height * BONNET_ROW / HEIGHT
    middle = (top + canvas.height) / 2
    canvas.shade(0, top, canvas.width, canvas.height)

    def on_wheel(angles_rad: list[float], radius: float = 27) -> list[tuple[float, float]]:
        turned = np.add(angles_rad, shown.steering * WHEEL_TURN_RAD)
        return [(canvas.width / 2 + radius * unit * math.sin(a), middle - radius * unit * math.cos(a)) for a in turned]

    canvas.line(on_wheel([step * math.tau / 28 for step in range(28)]), WHITE, 4, closed=True)
    for spoke_rad in (-1.7, 1.7, math.pi):
        canvas.line([(canvas.width / 2, middle), *on_wheel([spoke_rad])], WHITE, 4)
    canvas.line(on_wheel([-0.15, 0.0, 0.15]), BLUE, 6)
    canvas.text(f"{shown.steering:+z.2f}", canvas.width / 2 + 44 * unit, middle - 13 * unit, 20, WHITE)

    speed = f"{shown.speed_mph:.1f}"
    canvas.text(speed, 24 * unit, middle - 26 * unit, 42, WHITE)
    units = "mph" if shown.set_speed_mph is None else f"mph   set {shown.set_speed_mph:.0f}"
    canvas.text(units, 34 * unit + canvas.text_size(speed, 42)[0], middle - 4 * unit, 18, GREY)

    if shown.title:
        canvas.label(shown.title[-36:], canvas.width, middle - 16 * unit, 18, WHITE)
    elif shown.throttle is not None:
        left, length, row = canvas.width - 204 * unit, 180 * unit, middle + 14 * unit
        pedal, colour = ("brake", RED) if shown.throttle < 0 else ("throttle", GREEN)
        canvas.text(f"{pedal} {abs(shown.throttle):.0%}", left, middle - 22 * unit, 18, GREY)
        canvas.line([(left, row), (left + length, row)], (70, 80, 95), 6)
        canvas.line([(left, row), (left + length * min(abs(shown.throttle), 1.0), row)], colour, 6)


def draw_overlays(picture: Picture, seen: Seen, instruments: Instruments | None = None) -> Picture:
    """A new picture, enlarged by a whole number if it is small."""
    rows, columns = picture.shape[:2]
    enlargement = max(1, DESIGN_WIDTH // max(rows, columns))
    if seen.attention is not None:
        picture = with_attention(picture, seen.attention)
    pixels = np.asarray(cv2.resize(picture, (columns * enlargement, rows * enlargement)), np.uint8)
    canvas = Canvas(pixels, columns * enlargement / DESIGN_WIDTH)
    if seen.lanes is not None:
        _lane(canvas, seen.lanes)
    if instruments:
        _path(canvas, instruments.steering)
        _instruments(canvas, instruments)
    for sign in seen.signs or ():
        _sign(canvas, sign, enlargement)
    return canvas.pixels
