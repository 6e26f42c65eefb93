"""A track in a look, and what a camera sees of it."""

from collections.abc import Sequence

import cv2
import numpy as np

from data.camera import BONNET_ROW, HEIGHT, WIDTH, Camera
from data.car import Pose
from data.images import Picture
from sim.render.billboards import Billboard, Billboards, solid_part
from sim.render.flat_ground import Ground
from sim.render.sky import Sky, bonnet
from sim.render.view import View
from sim.world.road import Road
from sim.world.road_signs import clear_of, put_up_signs
from sim.world.scenery import SUBPIXEL_BITS, plant, wall_outlines
from sim.world.themes import LAKE, Look
from sim.world.track import Track

CENTRE_CAMERA = Camera()


class World:
    """The same track, look and seed always give the same pictures. A pose is the centre camera's place."""

    def __init__(self, track: Track, look: Look = LAKE, seed: int = 0, billboards: Sequence[Billboard] = ()) -> None:
        self.track, self.look, self.seed = track, look, seed
        random = np.random.default_rng(seed)
        self._road = Road(track, look, random)
        self._ground = Ground(self._road, random)
        self._sky = Sky(look, random)
        self.signs = put_up_signs(track, look, seed)
        scenery = clear_of(self.signs, plant(self._road, random), track)
        self._billboards = Billboards([*scenery, *(sign.board for sign in self.signs), *billboards])
        self._bonnet = bonnet()
        self._bonnet_shape = solid_part(self._bonnet)

    def render(self, pose: Pose, camera: Camera = CENTRE_CAMERA) -> Picture:
        view = View(pose, camera)
        canvas = np.empty((HEIGHT, WIDTH, 4), np.uint8)
        if view.sky_rows > 0:
            self._sky.draw(view, canvas)
        if view.sky_rows < HEIGHT:
            self._ground.draw(view, canvas)
        for outline in wall_outlines(self._road, view):
            cv2.fillPoly(canvas, [outline], self.look.wall, shift=SUBPIXEL_BITS)
        for where, picture, solid in self._billboards.patches(view):
            cv2.copyTo(picture, solid, canvas[where])
        if self.look.bonnet:
            cv2.copyTo(self._bonnet, self._bonnet_shape, canvas[BONNET_ROW:])
        frame = cv2.cvtColor(canvas, cv2.COLOR_RGBA2RGB)
        if self.look.light != LAKE.light:
            frame = cv2.transform(frame, np.diag(self.look.light))
        return np.asarray(frame, np.uint8)

    def lane_mask(self, pose: Pose, camera: Camera = CENTRE_CAMERA) -> Picture:
        """(160, 320), 255 on the next 60 m of the lane that the camera is over, without its lines or what hides it."""
        view = View(pose, camera)
        mask = np.zeros((HEIGHT, WIDTH), np.uint8)
        if view.sky_rows < HEIGHT:
            mask[view.sky_rows :] = self._ground.lane(view)
        for outline in wall_outlines(self._road, view):
            cv2.fillPoly(mask, [outline], 0, shift=SUBPIXEL_BITS)
        for where, _, solid in self._billboards.patches(view):
            mask[where] &= ~solid
        if self.look.bonnet:
            mask[BONNET_ROW:] = 0
        return mask
