"""Redrawing a real frame as a camera beside the recorded one would have seen it (after Bojarski et al. 2016)."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from data.camera import (
    BONNET_ROW,
    CAMERA_RIGHT_M,
    CENTRE_COLUMN,
    HEIGHT,
    HORIZON_ROW,
    LEVEL_CAMERA,
    LEVEL_TO_FRAME,
    WIDTH,
    Camera,
)
from data.images import Picture
from data.log.recording import Recording
from sim.replay.parallax import FLAT_GROUND, Parallax, parallax_at

Coordinates = NDArray[Any]  # float32

BONNET_HALF_WIDTH_PX = 116  # at the frame's foot
GRID_PX = 4  # where each pixel comes from is worked out this far apart, and interpolated between
DIRECTION_TO_LEVEL = LEVEL_CAMERA.direction_to_image()
VANISHING_POINT = np.array([CENTRE_COLUMN, HORIZON_ROW], np.float32)


@dataclass(frozen=True)
class Window:
    """Frame rows `top` to `bottom`, sampled as a bilinear resize to `rows` x `columns` would sample them."""

    top: int = 0
    bottom: int = HEIGHT
    rows: int = HEIGHT
    columns: int = WIDTH

    def frame_pixels(self, columns: Coordinates, rows: Coordinates) -> Coordinates:
        """The frame's (column, row) at each of the window's own columns and rows: (rows, columns, 2)."""
        across = (columns + 0.5) * WIDTH / self.columns - 0.5
        down = self.top + (rows + 0.5) * (self.bottom - self.top) / self.rows - 0.5
        return np.dstack(np.meshgrid(across, down)).astype(np.float32)


WHOLE_FRAME = Window()


@functools.cache
def _grid(window: Window) -> Coordinates:
    """The frame's pixels at every GRID_PX of a window, with one more all round."""
    columns, rows = (
        (np.arange(-1, math.ceil(size / GRID_PX) + 1, dtype=np.float32) + 0.5) * GRID_PX - 0.5
        for size in (window.columns, window.rows)
    )
    return window.frame_pixels(columns, rows)


@functools.cache
def _pixels(window: Window) -> Coordinates:
    return window.frame_pixels(*(np.arange(size, dtype=np.float32) for size in (window.columns, window.rows)))


@functools.cache
def _bonnet(window: Window) -> Picture:
    """Non-zero where a window of the centre camera shows the car."""
    columns, rows = np.moveaxis(_pixels(window), -1, 0)
    top_row = BONNET_ROW + 1 + (HEIGHT - BONNET_ROW) * ((columns - CENTRE_COLUMN) / BONNET_HALF_WIDTH_PX) ** 2
    return np.asarray(rows > top_row, np.uint8)


def _sample(frame: Picture, pixels: Coordinates) -> Picture:
    sampled = cv2.remap(frame, pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(sampled, np.uint8)


def crop(frame: Picture, window: Window) -> Picture:
    """The window of an untouched frame."""
    return frame if window == WHOLE_FRAME else _sample(frame, _pixels(window))


def add_bonnet(picture: Picture, centre_frame: Picture, window: Window = WHOLE_FRAME) -> None:
    """Put the bonnet back on a redrawn picture. A side camera's would give its place away."""
    cv2.copyTo(crop(centre_frame, window), _bonnet(window), picture)


def nearest_camera(right_m: float, images: tuple[str, str | None, str | None]) -> int:
    present = (camera for camera, image in enumerate(images) if image)
    return min(present, key=lambda camera: abs(CAMERA_RIGHT_M[camera] - right_m))


def _sources(pixels: Coordinates, camera: int, viewer: Camera, parallax: Parallax) -> Coordinates:
    """For some of the viewer's pixels, the recorded camera's pixels that show the same points."""
    turned = cv2.transform(pixels, DIRECTION_TO_LEVEL @ viewer.image_to_direction())
    depth = np.maximum(turned[..., 2], 0.05)
    columns, rows = turned[..., 0] / depth, turned[..., 1] / depth
    # The map is the centre camera's, so a point's place in it depends on its own parallax. A few rounds settle that.
    found = parallax_at(parallax, columns, rows)
    for _ in range(0 if parallax is FLAT_GROUND else 3):
        found = parallax_at(parallax, columns + float(viewer.right_m) * found, rows)
    level = np.dstack([columns + (viewer.right_m - CAMERA_RIGHT_M[camera]) * found, rows])

    # What no camera saw is drawn outward from the vanishing point, so that the road's lines run on.
    outward = cv2.perspectiveTransform(np.clip(level, -3000, 3000), LEVEL_TO_FRAME) - VANISHING_POINT
    beyond = np.maximum(np.abs(outward[..., 0]) / CENTRE_COLUMN, outward[..., 1] / (BONNET_ROW - 1 - HORIZON_ROW))
    return np.asarray(outward / np.maximum(beyond, 1)[..., None] + VANISHING_POINT, np.float32)


def redraw(
    frame: Picture, camera: int, viewer: Camera, window: Window = WHOLE_FRAME, parallax: Parallax = FLAT_GROUND
) -> Picture:
    """What `viewer` sees, given the `frame` of recorded camera 0, 1 or 2. The bonnet is left out.

    The viewer may be moved sideways and turned, but not moved ahead or raised.
    """
    coarse = _sources(_grid(window), camera, viewer, parallax)
    fine = cv2.resize(coarse, None, fx=GRID_PX, fy=GRID_PX)[GRID_PX:, GRID_PX:][: window.rows, : window.columns]
    return _sample(frame, fine)


def view_from(
    viewer: Camera, recording: Recording, row: int, camera: int, parallax: Parallax, window: Window = WHOLE_FRAME
) -> Picture:
    """A recorded row as the centre camera of a car in the viewer's place would have seen it."""
    frame = recording.frame(row, camera)
    picture = redraw(frame, camera, viewer, window, parallax)
    if window.bottom > BONNET_ROW:
        add_bonnet(picture, recording.frame(row) if camera else frame, window)
    return picture
