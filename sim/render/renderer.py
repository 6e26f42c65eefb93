"""What a camera sees of a world: a frame, or the mask of its lane."""

import copy
import functools
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.camera import BONNET_ROW, HEIGHT, WIDTH, Camera
from data.car import Pose
from data.images import Picture
from sim.render.atmosphere import add_precipitation, atmosphere_of
from sim.render.bonnet import bonnet
from sim.render.landscape import billboards, land
from sim.render.lighting import cast_shadows, lit
from sim.render.mesh import Scene, U, V, joined
from sim.render.rasteriser import rasterise
from sim.render.road_mesh import RoadMesh
from sim.render.shader import LAYERS, shade
from sim.render.sky import sky
from sim.render.sprites import SPRITES, sign_on_post
from sim.render.textures import Textures
from sim.render.view import View, camera_view, sun_view, towards
from sim.world.road_signs import PLATE_M, POST_M, clear_of
from sim.world.scenery import Billboard, place_scenery
from sim.world.track import Footing
from sim.world.weather import CLEAR, Weather
from sim.world.world import World

CENTRE_CAMERA = Camera()
LANE_SEEN_M = 60.0
SHADOW_BLOCK_M = 32.0  # cameras in the same cube of this size share the sun's view
SHADOW_MAPS_KEPT = 6


def _shadow_map(scene: Scene, sun: Floats, *block: float) -> tuple[View, NDArray[np.float32]]:
    view = sun_view((np.array(block) + 0.5) * SHADOW_BLOCK_M, sun)
    return view, rasterise(scene, view, for_shadows=True)[0]


class Renderer:
    """Draws a world. The same world always gives the same pictures.

    A pose is the centre camera's place on the map, and the car stands on the road there. Where the road crosses over
    itself, that is the part which runs the way that the car points, unless a `footing` is given.
    """

    def __init__(
        self, world: World, boards: Sequence[Billboard] = (), weather: Weather = CLEAR, shadows: bool = True
    ) -> None:
        """`boards` are added to the world's own scenery."""
        self.track, self.look, self.seed, self.signs = world.track, world.look, world.seed, world.signs
        self.road, self.shadows = world.road, shadows and world.look.casts_shadows
        random, textures, sun = copy.deepcopy(world.random), Textures(), towards(world.look.sun_deg)
        road = RoadMesh(world.road, sun, textures, random)
        parts = [*road.parts, land(world.terrain, world.look, sun, textures, random)]
        backdrop = sky(world.look, textures, random)
        scenery = clear_of(world.signs, place_scenery(world.road, world.terrain, random, SPRITES), world.track)
        signs = [
            Billboard(sign_on_post(sign.label), sign.x_m, sign.y_m, PLATE_M + POST_M, sign.foot_m, shaded=False)
            for sign in world.signs
        ]
        mesh = joined([*parts, billboards([*scenery, *signs, *boards], textures)], backdrop)
        self._scene = Scene(mesh, *textures.packed())
        self._is_paved = np.isin(mesh.triangles[:, 3], road.paved)
        self._shadow_map = functools.lru_cache(SHADOW_MAPS_KEPT)(functools.partial(_shadow_map, self._scene, sun))
        self._set_weather(weather)

    def _set_weather(self, weather: Weather) -> None:
        self.weather, self._air = weather, atmosphere_of(self.look, weather)
        picture, daylight = bonnet(), np.add(self._air.skylight, self._air.sunlight)
        self._bonnet = cv2.transform(picture[..., :3], np.diag(daylight)), picture[..., 3].copy()

    def in_weather(self, weather: Weather) -> "Renderer":
        """The same world, which is not built again."""
        other = copy.copy(self)
        other._set_weather(weather)
        return other

    def render(self, pose: Pose, camera: Camera = CENTRE_CAMERA, footing: Footing | None = None) -> Picture:
        view = self._view(pose, camera, footing)
        _, surfaces = self._surfaces(view)
        if self.shadows:
            cast_shadows(surfaces, view, *self._shadow_map(*(view.eye // SHADOW_BLOCK_M).tolist()))
        frame = lit(surfaces, self._air)
        if self.look.bonnet:
            cv2.copyTo(*self._bonnet, frame[BONNET_ROW:])
        add_precipitation(frame, self.weather, view.eye)
        return frame

    def lane_mask(self, pose: Pose, camera: Camera = CENTRE_CAMERA, footing: Footing | None = None) -> Picture:
        """(160, 320), 255 on the next 60 m of the lane that the camera is over, without its lines or what hides it."""
        return np.ascontiguousarray(self.road_masks(pose, camera, footing)[..., 0])

    def road_masks(self, pose: Pose, camera: Camera = CENTRE_CAMERA, footing: Footing | None = None) -> Picture:
        """(160, 320, 3): the lane's mask, then those of the left and right halves of the whole road."""
        look, track = self.look, self.track
        seen, surfaces = self._surfaces(self._view(pose, camera, footing), with_places=True)
        right_m, along_m = surfaces[U], surfaces[V]
        place = track.locate(pose.moved(camera.right_m, camera.ahead_m))
        apart_m = np.abs(along_m - np.float32(place.along_m))
        near = self._is_paved.take(seen) & ((apart_m < LANE_SEEN_M) | (apart_m > track.length_m - LANE_SEEN_M))
        near[BONNET_ROW if look.bonnet else HEIGHT :] = False
        lane = min(max(round(place.right_m / look.lane_pitch_m), -look.lanes_left), look.lanes_right)
        half_lane_m = self.road.half_lane_m.take((along_m / track.step_m).astype(np.int32), mode="clip")
        across_m = right_m - look.road_middle_m
        on_road = near & (np.abs(across_m) < half_lane_m + (look.lanes_left + look.lanes_right) * look.lane_pitch_m / 2)
        in_lane = near & (np.abs(right_m - lane * look.lane_pitch_m) < half_lane_m)
        return np.asarray(np.dstack([in_lane, on_road & (across_m < 0), on_road & (across_m >= 0)]) * np.uint8(255))

    def _view(self, pose: Pose, camera: Camera, footing: Footing | None) -> View:
        return camera_view(pose, footing or self.track.footing(pose.body, self.track.locate(pose.body).along_m), camera)

    def _surfaces(self, view: View, with_places: bool = False) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """Each pixel's triangle, and what it is like there."""
        _, seen = rasterise(self._scene, view)
        surfaces = np.empty((LAYERS, HEIGHT, WIDTH), np.float32)
        shade(*self._scene, view, seen, self._air.snow, with_places, surfaces)
        return seen, surfaces
