"""The car's own bonnet, which covers the bottom of every frame."""

import numpy as np

from data.camera import BONNET_ROW, CENTRE_COLUMN, HEIGHT, WIDTH
from data.images import Picture
from sim.render.colours import mix, with_alpha

# Nested arches, outermost first: the row of the top, half the width at the frame's foot, and the colour.
BONNET_ARCHES = (
    (137.5, 104, (104, 98, 84)),
    (138.5, 100, (158, 144, 122)),
    (143.0, 92, (142, 128, 106)),
    (147.5, 76, (34, 34, 30)),
    (149.5, 70, (150, 150, 138)),
    (151.0, 64, (40, 42, 40)),
    (152.5, 56, (176, 180, 168)),
)


def bonnet() -> Picture:
    """RGBA for the rows from BONNET_ROW down."""
    rows, columns = np.mgrid[BONNET_ROW:HEIGHT, :WIDTH]
    colours = np.full((*rows.shape, 3), BONNET_ARCHES[0][2], np.float32)
    depths = [
        rows - top - (HEIGHT - top) * ((columns - CENTRE_COLUMN) / half_width) ** 2
        for top, half_width, _ in BONNET_ARCHES
    ]
    for depth, (_, _, colour) in zip(depths, BONNET_ARCHES, strict=True):
        colours = mix(colours, colour, depth + 0.5)
    return with_alpha(colours, 255 * (depths[0] > 0))
