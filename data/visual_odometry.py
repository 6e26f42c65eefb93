"""How the camera turned between two frames, measured from the pictures alone (visual odometry).

A grid of points is tracked from one frame to the next. The car's direction of travel is known, so whatever a point's
depth, it may only move along one line in the picture (its epipolar line). The rotation is the one that puts the most
points back on their lines.
"""

import cv2
import numpy as np

from data.arrays import Floats
from data.camera import Camera
from data.car import CAMERA_AHEAD_OF_PIVOT_M
from data.images import Picture

# Scenery and the distant road. The near road changes too much between frames to be tracked.
GRID = np.stack(np.meshgrid(np.linspace(50, 270, 12), np.linspace(10, 82, 5)), -1).reshape(-1, 2).astype(np.float32)
PATCH_PX = (16, 12)
LEAST_TEXTURE = 2e-4  # OpenCV's minimum eigenvalue; clear sky has less
FEWEST_POINTS = 8
OUTLIER_RAD = np.array([4, 2, 1, 0.5, 0.3, 0.3]) * 0.0072  # in each round of the fit; 0.0072 rad is a pixel
DAMPING = 5e-4  # keeps a round solvable when few points are left


def grey(frame: Picture) -> Picture:
    return np.asarray(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), np.uint8)


def track_grid(before: Picture, after: Picture) -> Floats:
    """Where each point of GRID has gone between two grey frames, as (points, 2). NaN where it was lost."""
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        GRID,
        np.empty_like(GRID),
        winSize=PATCH_PX,
        maxLevel=3,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05),
        minEigThreshold=LEAST_TEXTURE,
    )
    return np.asarray(np.where(found, moved, np.nan), np.float64)


def _directions(pixels: Floats) -> Floats:
    """Unit vectors (right, ahead, up) through pixels of the centre camera."""
    directions = Camera().directions(pixels)
    return np.asarray(directions / np.linalg.norm(directions, axis=-1, keepdims=True))


def _rotated(vectors: Floats, rotation: Floats) -> Floats:
    """Vectors (n, points, 3), each set turned by its rotation vector (n, 3)."""
    matrices = np.array([cv2.Rodrigues(vector)[0] for vector in rotation])
    return np.asarray(vectors @ matrices.transpose(0, 2, 1))


def camera_turns(tracks: Floats, distance_m: Floats) -> Floats:
    """For each result of `track_grid`, over the distance driven, the car's rotation vector in radians: (n, 3).

    The axes are the car's right, ahead and up, so the parts are nose up, roll to the right and yaw to the left.
    They are NaN where too little could be tracked.
    """
    found = np.isfinite(tracks[..., 0])
    usable = found.sum(axis=1) >= FEWEST_POINTS
    turns = np.full((len(tracks), 3), np.nan)
    if usable.any():
        turns[usable] = _fit(tracks[usable], distance_m[usable])
    return turns


def _fit(tracks: Floats, distance_m: Floats) -> Floats:
    """Gauss-Newton, with outliers weighted down more in each round."""
    before, after = _directions(GRID.astype(np.float64)), _directions(tracks)
    found = np.isfinite(after[..., 0])
    rotation = np.zeros((len(tracks), 3))
    bearing_change = np.arctan2(after[..., 0], after[..., 1]) - np.arctan2(before[:, 0], before[:, 1])
    rotation[:, 2] = np.nanmedian(bearing_change, axis=1)
    after = np.nan_to_num(after)
    # In a turn the camera travels along the arc's chord, and also swings sideways about the car's pivot.
    swing = 0.5 + CAMERA_AHEAD_OF_PIVOT_M / distance_m
    for outlier_rad in OUTLIER_RAD:
        turned = _rotated(after, rotation)
        leftward_rad = rotation[:, 2] * swing
        travel = np.stack([-np.sin(leftward_rad), np.cos(leftward_rad), rotation[:, 0] / 2], axis=1)[:, None]
        travel_per_yaw = np.cross([0, 0, 1], travel) * swing[:, None, None]
        normals = np.cross(travel, before)  # of each point's epipolar plane
        scale = np.linalg.norm(normals, axis=-1) + 0.02
        errors = (normals * turned).sum(axis=-1) / scale
        gradients = np.cross(turned, normals)
        gradients[..., 2] += (np.cross(travel_per_yaw, before) * turned).sum(axis=-1)
        gradients /= scale[..., None]
        weights = found / (1 + (errors / outlier_rad) ** 2)
        weighted = (gradients * weights[..., None]).transpose(0, 2, 1)
        rotation -= np.linalg.solve(weighted @ gradients + DAMPING * np.eye(3), weighted @ errors[..., None])[..., 0]
    return rotation
