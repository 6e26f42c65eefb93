"""The shape of the scene in front of a recorded car, as a map of parallax.

Parallax is how many pixels a point moves in the picture when the camera moves one metre sideways: the focal length
over the point's depth. A map has one value for each cell of 4x4 pixels of LEVEL_CAMERA, in whose pictures such a move
is exactly horizontal.
"""

import functools
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.camera import (
    BONNET_ROW,
    CAMERA_RIGHT_M,
    FOCAL_PX,
    FRAME_TO_LEVEL,
    HEIGHT,
    HEIGHT_M,
    HORIZON_ROW,
    LEVEL_CAMERA,
    LEVEL_TO_FRAME,
    PITCH_RAD,
    WIDTH,
    transform,
)
from data.images import Picture

Parallax = NDArray[np.float32]

CELL_PX = 4
MAP_SIZE = (WIDTH // CELL_PX, HEIGHT // CELL_PX)  # columns, rows

# Stereo matching works on pictures of half the size, above the bonnet.
MATCHED_SIZE = (WIDTH // 2, (BONNET_ROW + 1) // 2)
SHIFTS = np.arange(-7, 10)  # tried from where flat ground would put each point, in those pictures' pixels
PARALLAX_PER_SHIFT = 4 / (CAMERA_RIGHT_M[2] - CAMERA_RIGHT_M[1])
MATCHED_CELLS = (7, 5)  # the window that is compared: columns, rows
SHIFT_PENALTY = 0.3  # in grey levels: where nothing has texture, the ground is taken as flat
BEYOND_INFINITY_PENALTY = 20.0
SOFTNESS = 1.5  # grey levels by which a match must be better to be about three times as likely


def _pixel_centres(count: int, size_px: int) -> Floats:
    return (np.arange(count) + 0.5) * size_px - 0.5


def _ground_parallax(rows: Floats) -> Floats:
    """Of flat ground; negative above the horizon."""
    return (rows - HORIZON_ROW) * float(np.cos(PITCH_RAD)) / HEIGHT_M


def _as_map(by_row: Floats) -> Parallax:
    return np.repeat(by_row[:, None], MAP_SIZE[0], axis=1).astype(np.float32)


def _expected(rows: Floats) -> Floats:
    """Flat ground, rounded off at the horizon, since real scenery is nearer than infinity."""
    return np.asarray(6 * np.logaddexp(0, _ground_parallax(rows) / 6))


CELL_ROWS = _pixel_centres(MAP_SIZE[1], CELL_PX)
FLAT_GROUND = _as_map(np.maximum(_ground_parallax(CELL_ROWS), 0))  # and infinity above the horizon
EXPECTED = _as_map(_expected(CELL_ROWS))


def parallax_at(parallax: Parallax, columns: NDArray[Any], rows: NDArray[Any]) -> Parallax:
    """The map's values at some of LEVEL_CAMERA's pixels, given as float32."""
    across, down = [(pixels + 0.5) / CELL_PX - 0.5 for pixels in (columns, rows)]
    return np.asarray(cv2.remap(parallax, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), np.float32)


def ground_points_m(parallax: Parallax, pixels: Floats) -> Floats:
    """Where pixels (n, 2) of the centre camera's frame lie from that camera, as (right, ahead, up)."""
    if not len(pixels):
        return np.zeros((0, 3))
    level = transform(FRAME_TO_LEVEL, pixels)
    columns, rows = level.T.astype(np.float32)[:, None]
    depth_m = FOCAL_PX / np.maximum(parallax_at(parallax, columns, rows)[0], 1.0)
    return np.asarray(LEVEL_CAMERA.directions(level) * depth_m[:, None])


@functools.cache
def _alignment(camera: int) -> NDArray[np.float32]:
    """Where a camera's half-size picture shows each point of the centre one's, if the scene is as expected."""
    columns, rows = np.meshgrid(*(_pixel_centres(count, 2) for count in MATCHED_SIZE))
    level = np.dstack([columns - CAMERA_RIGHT_M[camera] * _expected(rows), rows])
    return ((transform(LEVEL_TO_FRAME, level) - 0.5) / 2).astype(np.float32)


@functools.cache
def _left_camera_weights() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Each side camera counts for half, except at the picture's edges, which only one of them sees."""
    left, right = (np.abs(_alignment(camera)[..., 0] - WIDTH / 4) < WIDTH / 4 - 3 for camera in (1, 2))
    share = ((left + 1e-3) / (left + 2e-3 + right)).astype(np.float32)
    return share, 1 - share


def _texture(grey: Picture, camera: int) -> Picture:
    """Aligned, and with its local contrast evened out, so that shadows match as well as sunlit road."""
    half = cv2.resize(grey, (WIDTH // 2, HEIGHT // 2), interpolation=cv2.INTER_AREA).astype(np.float32)
    aligned = cv2.remap(half, _alignment(camera), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    detail = aligned - cv2.blur(aligned, (9, 9))
    return np.asarray(cv2.convertScaleAbs(detail / (cv2.blur(np.abs(detail), (9, 9)) + 1), None, 30, 128), np.uint8)


def _mismatches(centre: Picture, left: Picture, right: Picture) -> NDArray[np.float32]:
    """For each shift and cell, how unlike the centre picture the two side ones are."""
    margin, width = int(np.abs(SHIFTS).max()), MATCHED_SIZE[0]
    padded = [cv2.copyMakeBorder(side, 0, 0, margin, margin, cv2.BORDER_REPLICATE) for side in (left, right)]
    costs = []
    for shift in SHIFTS.tolist():
        from_left = cv2.absdiff(centre, padded[0][:, margin + shift :][:, :width])
        from_right = cv2.absdiff(centre, padded[1][:, margin - shift :][:, :width])
        both = cv2.blendLinear(from_left, from_right, *_left_camera_weights())
        by_cell = cv2.resize(both, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        costs.append(cv2.boxFilter(by_cell, cv2.CV_32F, MATCHED_CELLS))
    return np.array(costs, np.float32)


def stereo_parallax(greys: list[Picture]) -> Parallax:
    """From a row's three grey frames, by trying each shift of the side ones against the centre (a plane sweep)."""
    costs = _mismatches(*(_texture(grey, camera) for camera, grey in enumerate(greys)))
    rows = costs.shape[1]
    extra = (SHIFTS * PARALLAX_PER_SHIFT).astype(np.float32)
    beyond_infinity = EXPECTED[:rows, :1] + extra[:, None, None] < -1.5
    costs += (SHIFT_PENALTY * np.abs(SHIFTS)[:, None, None] + BEYOND_INFINITY_PENALTY * beyond_infinity).astype("f")
    likelihood = np.exp((costs.min(axis=0) - costs) / SOFTNESS).reshape(len(SHIFTS), -1)
    total, first, second = (extra ** np.arange(3, dtype=np.float32)[:, None] @ likelihood).reshape(3, rows, -1)
    mean = first / total
    # A cell whose best shift is in doubt takes its value from its surer neighbours.
    sureness = (second / total - mean**2 + 1.5) ** -2
    weighted, weights = (cv2.GaussianBlur(each, (0, 0), 2.0, sigmaY=1.2) for each in (mean * sureness, sureness))
    found = np.pad(weighted / weights, ((0, MAP_SIZE[1] - rows), (0, 0)), mode="edge")
    return np.asarray(np.maximum(EXPECTED + found, 0), np.float32)


def profile_parallax(ahead_m: Floats, rise_m: Floats) -> Parallax:
    """For one camera: ground that rises ahead as the car's own path went on to, and is level from side to side."""
    directions = np.column_stack([np.zeros_like(ahead_m), ahead_m, rise_m - HEIGHT_M])
    _, scaled_rows, depth_m = LEVEL_CAMERA.direction_to_image() @ directions.T
    rows = scaled_rows / depth_m
    in_view = np.minimum.accumulate(rows) == rows  # the rest is behind a crest
    return _as_map(np.interp(CELL_ROWS, rows[in_view][::-1], FOCAL_PX / depth_m[in_view][::-1]))
