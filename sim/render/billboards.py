"""Upright pictures that always face the camera, drawn from the farthest to the nearest."""

import functools
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from data.camera import FOCAL_PX, HEIGHT, WIDTH
from data.images import Picture
from sim.render.view import View
from sim.world.scenery import Billboard

NEAREST_M = 0.8
SMALLEST_PX = 2.5
KEPT_UP_TO_PX = 6000  # smaller copies are made once and kept; larger ones are drawn afresh
COPIES_KEPT = 4096

Patch = tuple[tuple[slice, slice], Picture, Picture]  # where in the frame, RGBA, and which of its pixels are solid


class Billboards:
    def __init__(self, boards: Sequence[Billboard]) -> None:
        self._points = np.array([complex(board.x_m, board.y_m) for board in boards], np.complex128)
        self._sizes_m = np.array([(board.height_m, board.width_m) for board in boards]).reshape(-1, 2)
        self._seen_within_m = np.array([board.seen_within_m for board in boards])
        self._keys = [id(board.picture) for board in boards]
        self._pictures = pictures = {id(board.picture): board.picture for board in boards}
        self._scaled = functools.lru_cache(COPIES_KEPT)(lambda key, rows: scale_sprite(pictures[key], rows))

    def patches(self, view: View) -> Iterator[Patch]:
        local = view.local(self._points)
        in_sight = np.abs(local.real) - self._sizes_m[:, 1] < 1.3 * local.imag
        seen = np.flatnonzero(in_sight & (local.imag > NEAREST_M) & (np.abs(local) < self._seen_within_m))
        seen = seen[np.argsort(-local.imag[seen])]
        height_m, width_m = self._sizes_m[seen].T
        columns, bottoms, depth_m = view.project(local[seen], 0.0)
        heights, widths = FOCAL_PX * height_m / depth_m, FOCAL_PX * width_m / depth_m
        for index, column, bottom, width, height in zip(
            seen.tolist(), columns.tolist(), bottoms.tolist(), widths.tolist(), heights.tolist(), strict=True
        ):
            if height >= SMALLEST_PX and (patch := self._patch(self._keys[index], column, bottom, width, height)):
                yield patch

    def _patch(self, key: int, column: float, bottom: float, width: float, height: float) -> Patch | None:
        small = width * height <= KEPT_UP_TO_PX
        if small:
            picture, solid = self._scaled(key, round(height))
            height, width = solid.shape
        left, top = round(column + 0.5 - width / 2), round(bottom + 0.5 - height)
        first_row, end_row = max(top, 0), min(top + round(height), HEIGHT)
        first_column, end_column = max(left, 0), min(left + round(width), WIDTH)
        if first_row >= end_row or first_column >= end_column:
            return None
        where = np.s_[first_row:end_row, first_column:end_column]
        if small:
            part = np.s_[first_row - top : end_row - top, first_column - left : end_column - left]
            return where, picture[part], solid[part]
        source = self._pictures[key]
        if len(source) > 2 * height:
            source = self._scaled(key, 1 << round(height).bit_length())[0]
        step = len(source) / height
        to_source = np.array(
            [[step, 0, (first_column - left + 0.5) * step - 0.5], [0, step, (first_row - top + 0.5) * step - 0.5]]
        )
        size = (end_column - first_column, end_row - first_row)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        picture = np.asarray(cv2.warpAffine(source, to_source, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))
        return where, picture, solid_part(picture)


def scale_sprite(picture: Picture, rows: int) -> tuple[Picture, Picture]:
    """An RGBA picture at a height of `rows`, and the mask of its solid pixels."""
    size = (max(round(rows * picture.shape[1] / len(picture)), 1), rows)
    weighted = cv2.cvtColor(picture, cv2.COLOR_RGBA2mRGBA)  # or the colour of clear pixels would leak into the rim
    small = cv2.resize(weighted, size, interpolation=cv2.INTER_AREA if rows < len(picture) else cv2.INTER_LINEAR)
    result = np.asarray(cv2.cvtColor(small, cv2.COLOR_mRGBA2RGBA), np.uint8)
    return result, solid_part(result)


def solid_part(picture: Picture) -> Picture:
    return np.asarray(cv2.threshold(cv2.extractChannel(picture, 3), 100, 255, cv2.THRESH_BINARY)[1], np.uint8)
