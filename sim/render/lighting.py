"""From surfaces to a frame: the sun's shadows, the light of the sky and the headlights, and fog."""

import cv2
import numpy as np

from data.images import Picture
from sim.render.atmosphere import BEAM, Atmosphere
from sim.render.compiled import compiled
from sim.render.mesh import RED, SUNLIGHT
from sim.render.shader import DEPTH, SHADOW_GAP
from sim.render.view import View
from sim.world.noise import Field

HEADLIGHTS_REACH_M = 13.0  # where they are half as bright


def cast_shadows(surfaces: Field, view: View, sun: View, sun_nearness: Field) -> None:
    """Take the sunlight away from the surfaces that the sun cannot see."""
    rays, eye = sun.lens @ np.linalg.inv(view.lens), sun.lens @ (view.eye - sun.eye)
    _cast_shadows(surfaces, np.column_stack([rays, eye]).astype(np.float32), sun_nearness)


@compiled
def _cast_shadows(surfaces: Field, to_sun: Field, nearness: Field) -> None:
    """`to_sun` leads from the camera's pixels to the sun's. Four of those are blended, for a smooth edge."""
    columns, one = surfaces.shape[2], np.uint32(1)
    places = np.empty((3, columns), np.float32)
    for row in range(surfaces.shape[1]):
        for axis in range(3):  # loops as plain as these two work on many pixels at once
            step, first, eye = to_sun[axis, 0], to_sun[axis, 1] * np.float32(row) + to_sun[axis, 2], to_sun[axis, 3]
            for column in range(columns):
                places[axis, column] = eye + surfaces[DEPTH, row, column] * (
                    first + step * np.float32(np.int32(column))
                )
        for column in range(columns):
            depth_m = places[2, column]
            places[0, column] /= depth_m
            places[1, column] /= depth_m
            places[2, column] = np.float32(1) / (depth_m - surfaces[SHADOW_GAP, row, column])
        for column in range(columns):
            x, y, own = places[0, column], places[1, column], places[2, column]
            left, top = np.uint32(np.int32(x)), np.uint32(np.int32(y))
            if max(left, top) < len(nearness) - 1 and own > 0 and surfaces[SUNLIGHT, row, column] > 0:
                a, b = nearness[top, left], nearness[top, left + one]
                c, d = nearness[top + one, left], nearness[top + one, left + one]
                if min(a, b, c, d) > own:
                    surfaces[SUNLIGHT, row, column] = 0
                elif max(a, b, c, d) > own:
                    across, down = x - left, y - top
                    upper = (a < own) * (1 - across) + (b < own) * across
                    lower = (c < own) * (1 - across) + (d < own) * across
                    surfaces[SUNLIGHT, row, column] *= upper + (lower - upper) * down


def lit(surfaces: Field, air: Atmosphere) -> Picture:
    depth_m, sunlight = surfaces[DEPTH], surfaces[SUNLIGHT]
    lamps = air.headlights * BEAM / (1 + (depth_m / HEADLIGHTS_REACH_M) ** 2) if air.headlights else None
    clearness = np.exp(-air.fog_per_m * np.minimum(depth_m, 50 / air.fog_per_m)) if air.fog_per_m else None
    channels = []
    for channel in range(3):
        colour = sunlight * air.sunlight[channel]
        colour += air.skylight[channel] if lamps is None else air.skylight[channel] + lamps
        colour *= surfaces[RED + channel]
        if clearness is not None:
            colour = air.fog[channel] + (colour - air.fog[channel]) * clearness
        channels.append(cv2.convertScaleAbs(colour))
    return np.asarray(cv2.merge(channels), np.uint8)
