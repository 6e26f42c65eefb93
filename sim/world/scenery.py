"""What stands on the ground: trees, hills and other billboards, and the walls of bridges and highways."""

import numpy as np

from sim.render.billboards import FARTHEST_M, Billboard
from sim.render.noise import Random
from sim.render.sprites import PAINTERS
from sim.render.view import View
from sim.world.road import SIDES, Road, Verge
from sim.world.track import COARSE

VARIANTS = 6
SEEN_WITHIN_HEIGHTS = 45  # small things come into sight later, at about 3 pixels tall
VEHICLE_HEIGHT_M = 1.5
WALL_SEEN_M = (-5.0, 90.0)
SUBPIXEL_BITS = 4


def plant(road: Road, random: Random) -> list[Billboard]:
    """The look's scenery, on dry land and clear of every part of the road."""
    track, look = road.track, road.look
    boards = []
    for kind in look.scenery:
        count = round(kind.per_km * track.length_m / 1000)
        pictures = [PAINTERS[kind.sprite](random, look) for _ in range(min(VARIANTS, count))]
        for number, station in enumerate(random.integers(len(track), size=count)):
            picture, side = pictures[number % VARIANTS], SIDES[random.integers(2)]
            height_m = random.uniform(*kind.height_m)
            radius_m = height_m * picture.shape[1] / len(picture) / 2
            clear_m = look.roadside_m(side) + radius_m + 0.3 + 8 * (road.verges[side][station] == Verge.DIRT)
            out_m = clear_m + kind.spread_m * random.random()
            point = complex(track.beside(np.array(station), side * out_m))
            if (
                out_m - radius_m < road.shore_m[side][station]
                and np.abs(track.points[::COARSE] - point).min() > clear_m - 0.1
            ):
                within_m = min(SEEN_WITHIN_HEIGHTS * height_m, FARTHEST_M)
                boards.append(Billboard(picture, point.real, point.imag, height_m, seen_within_m=within_m))
    other_lanes = [lane for lane in range(-look.lanes_left, look.lanes_right + 1) if lane]
    for _ in range(round(look.traffic_per_km * track.length_m / 1000) if other_lanes else 0):
        pose = track.pose_at(random.uniform(0, track.length_m), random.choice(other_lanes) * look.lane_pitch_m)
        boards.append(Billboard(PAINTERS["vehicle"](random, look), pose.x_m, pose.y_m, VEHICLE_HEIGHT_M))
    return boards


def wall_outlines(road: Road, view: View) -> list[np.ndarray]:
    """The walls in sight as polygons, in pixels with SUBPIXEL_BITS of fraction."""
    track = road.track
    if not road.wall_height_m.any():
        return []
    first, last = ((track.locate(view.eye).along_m + reach_m) / track.step_m for reach_m in WALL_SEEN_M)
    stations = np.arange(round(first), round(last)) % len(track)
    walled = road.wall_height_m[stations] > 0
    outlines = []
    for side in SIDES if walled.any() else ():
        local = view.local(track.beside(stations, side * road.wall_m[side][stations]))
        seen = np.flatnonzero(walled & (local.imag > 0.3))
        for run in np.split(seen, np.flatnonzero(np.diff(seen) > 1) + 1):
            if len(run) > 1:
                heights_m = np.append(road.wall_height_m[stations[run]], np.zeros(len(run)))
                columns, rows, _ = view.project(np.append(local[run], local[run[::-1]]), heights_m)
                outlines.append((np.column_stack([columns, rows]) * 2**SUBPIXEL_BITS).astype(np.int32))
    return outlines
