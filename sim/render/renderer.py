"""What a camera sees of a world: a frame, or the mask of its lane."""

import copy
import math
from collections.abc import Sequence

import cv2
import numpy as np

from data.camera import BONNET_ROW, CENTRE_COLUMN, CENTRE_ROW, HEIGHT, WIDTH, Camera
from data.car import Pose
from data.images import Picture
from sim.render.billboards import Billboards, solid_part
from sim.render.bonnet import bonnet
from sim.render.flat_ground import Ground
from sim.render.sky import Sky
from sim.render.sprites import SPRITES, sign_on_post
from sim.render.view import View
from sim.render.walls import draw_walls
from sim.world.road_signs import PLATE_M, POST_M, clear_of
from sim.world.scenery import Billboard, place_scenery
from sim.world.themes import LAKE
from sim.world.world import World

CENTRE_CAMERA = Camera()


def _rolled(picture: Picture, camera: Camera, interpolation: int) -> Picture:
    """The ground is drawn row by row, for a camera with no roll."""
    turn = cv2.getRotationMatrix2D((CENTRE_COLUMN, CENTRE_ROW), -math.degrees(camera.roll_rad), 1.0)
    rolled = cv2.warpAffine(picture, turn, (WIDTH, HEIGHT), flags=interpolation, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(rolled, np.uint8)


class Renderer:
    """Draws a world. The same world always gives the same pictures. A pose is the centre camera's place."""

    def __init__(self, world: World, billboards: Sequence[Billboard] = ()) -> None:
        """`billboards` are added to the world's own scenery."""
        self.track, self.look, self.seed, self.signs = world.track, world.look, world.seed, world.signs
        self._road, random = world.road, copy.deepcopy(world.random)
        self._ground = Ground(world.road, random)
        self._sky = Sky(world.look, random)
        scenery = clear_of(world.signs, place_scenery(world.road, random, SPRITES), world.track)
        signs = [Billboard(sign_on_post(sign.label), sign.x_m, sign.y_m, PLATE_M + POST_M) for sign in world.signs]
        self._billboards = Billboards([*scenery, *signs, *billboards])
        self._bonnet = bonnet()
        self._bonnet_shape = solid_part(self._bonnet)

    def render(self, pose: Pose, camera: Camera = CENTRE_CAMERA) -> Picture:
        view = View(pose, camera)
        canvas = np.empty((HEIGHT, WIDTH, 4), np.uint8)
        if view.sky_rows > 0:
            self._sky.draw(view, canvas)
        if view.sky_rows < HEIGHT:
            self._ground.draw(view, canvas)
        draw_walls(self._road, view, canvas, self.look.wall)
        for where, picture, solid in self._billboards.patches(view):
            cv2.copyTo(picture, solid, canvas[where])
        canvas = _rolled(canvas, camera, cv2.INTER_LINEAR)
        if self.look.bonnet:
            cv2.copyTo(self._bonnet, self._bonnet_shape, canvas[BONNET_ROW:])
        frame = cv2.cvtColor(canvas, cv2.COLOR_RGBA2RGB)
        if self.look.light != LAKE.light:
            frame = cv2.transform(frame, np.diag(self.look.light))
        return np.asarray(frame, np.uint8)

    def lane_mask(self, pose: Pose, camera: Camera = CENTRE_CAMERA) -> Picture:
        """(160, 320), 255 on the next 60 m of the lane that the camera is over, without its lines or what hides it."""
        return np.ascontiguousarray(self.road_masks(pose, camera)[..., 0])

    def road_masks(self, pose: Pose, camera: Camera = CENTRE_CAMERA) -> Picture:
        """(160, 320, 3): the lane's mask, then those of the left and right halves of the whole road."""
        view = View(pose, camera)
        masks, hidden = np.zeros((HEIGHT, WIDTH, 3), np.uint8), np.zeros((HEIGHT, WIDTH), np.uint8)
        if view.sky_rows < HEIGHT:
            masks[view.sky_rows :] = self._ground.masks(view)
        draw_walls(self._road, view, hidden, 255)
        for where, _, solid in self._billboards.patches(view):
            hidden[where] |= solid
        masks = _rolled(masks & ~hidden[..., None], camera, cv2.INTER_NEAREST)
        if self.look.bonnet:
            masks[BONNET_ROW:] = 0
        return masks
