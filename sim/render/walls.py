"""Drawing the walls of bridges and highways."""

import cv2
import numpy as np

from data.images import Picture
from sim.render.view import View
from sim.world.road import SIDES, Road
from sim.world.themes import Colour

WALL_SEEN_M = (-5.0, 90.0)  # along the track, from the camera
SUBPIXEL_BITS = 4


def draw_walls(road: Road, view: View, canvas: Picture, colour: Colour | int) -> None:
    track = road.track
    if not road.wall_height_m.any():
        return
    first, last = ((track.locate(view.eye).along_m + reach_m) / track.step_m for reach_m in WALL_SEEN_M)
    stations = np.arange(round(first), round(last)) % len(track)
    walled = road.wall_height_m[stations] > 0
    for side in SIDES if walled.any() else ():
        local = view.local(track.beside(stations, side * road.wall_m[side][stations]))
        seen = np.flatnonzero(walled & (local.imag > 0.3))
        for run in np.split(seen, np.flatnonzero(np.diff(seen) > 1) + 1):
            if len(run) > 1:
                heights_m = np.append(road.wall_height_m[stations[run]], np.zeros(len(run)))
                columns, rows, _ = view.project(np.append(local[run], local[run[::-1]]), heights_m)
                outline = (np.column_stack([columns, rows]) * 2**SUBPIXEL_BITS).astype(np.int32)
                cv2.fillPoly(canvas, [outline], colour, shift=SUBPIXEL_BITS)
