"""Redrawing a real frame as another camera would have seen it (Bojarski et al. 2016).

The world is taken to be flat ground below the horizon and infinitely far above it.
"""

import functools
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from data.camera import BONNET_ROW, CAMERA_RIGHT_M, CENTRE_COLUMN, HEIGHT, HORIZON_ROW, WIDTH, Camera
from data.images import Picture

Coordinates = NDArray[np.float32]


@dataclass(frozen=True)
class Window:
    """Frame rows `top` to `bottom`, sampled as a bilinear resize to `rows` x `columns` would sample them."""

    top: int = 0
    bottom: int = HEIGHT
    rows: int = HEIGHT
    columns: int = WIDTH


WHOLE_FRAME = Window()


@functools.cache
def _samples(window: Window) -> tuple[Coordinates, Coordinates]:
    """The frame columns, as (columns, 1) pairs, and the frame rows that a window's pixels show."""
    columns = (np.arange(window.columns) + 0.5) * WIDTH / window.columns - 0.5
    rows = window.top + (np.arange(window.rows) + 0.5) * (window.bottom - window.top) / window.rows - 0.5
    return np.stack([columns, np.ones_like(columns)]).astype(np.float32), rows.astype(np.float32)


@functools.cache
def _recorded(camera: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    recorded = Camera(CAMERA_RIGHT_M[camera])
    return recorded.direction_to_image(), recorded.ground_to_image()


def nearest_camera(right_m: float, images: tuple[str, str | None, str | None]) -> int:
    present = (camera for camera, image in enumerate(images) if image)
    return min(present, key=lambda camera: abs(CAMERA_RIGHT_M[camera] - right_m))


def redraw(frame: Picture, camera: int, viewer: Camera, window: Window = WHOLE_FRAME) -> Picture:
    """What `viewer` sees, given the `frame` of recorded camera 0, 1 or 2. The bonnet stays where it is."""
    columns, rows = _samples(window)
    sky_to_frame, ground_to_frame = _recorded(camera)
    sky = sky_to_frame @ np.linalg.inv(viewer.direction_to_image())
    ground = ground_to_frame @ np.linalg.inv(viewer.ground_to_image())
    horizon, bonnet = np.searchsorted(rows, [viewer.horizon_row, BONNET_ROW - 0.5])

    # Along a row a homography is linear in the column, so all rows are mapped by one matrix product.
    lines = np.empty((3, bonnet, 2), np.float32)
    for homography, part in ((sky, slice(horizon)), (ground, slice(horizon, bonnet))):
        centred = homography - np.outer([CENTRE_COLUMN, HORIZON_ROW, 0], homography[2])
        lines[:, part, 0] = centred[:, :1]
        lines[:, part, 1] = centred[:, 1:2] * rows[part] + centred[:, 2:]
    across, down, depth = (lines.reshape(-1, 2) @ columns).reshape(3, bonnet, -1)

    # What no camera saw is drawn outward from the vanishing point, so that the road's lines run on.
    depth = np.maximum(depth, np.abs(across) * np.float32(1 / CENTRE_COLUMN))
    depth = np.maximum(depth, down * np.float32(1 / (BONNET_ROW - 1 - HORIZON_ROW)))
    column_map, row_map = np.empty((2, window.rows, window.columns), np.float32)
    column_map[:bonnet], column_map[bonnet:] = across / depth + CENTRE_COLUMN, columns[0]
    row_map[:bonnet], row_map[bonnet:] = down / depth + HORIZON_ROW, rows[bonnet:, None]
    return np.asarray(
        cv2.remap(frame, column_map, row_map, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), np.uint8
    )
