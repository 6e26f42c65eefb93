from dataclasses import replace

import numpy as np
import pytest

from data.camera import BONNET_ROW, HEIGHT, WIDTH, Camera
from sim.options import open_world
from sim.render.renderer import Renderer
from sim.world.scenery import Billboard
from sim.world.themes import JUNGLE, LAKE, Band, random_look
from sim.world.track import Track
from sim.world.track_generator import generated_track
from sim.world.world import World

TRACK = generated_track(1)
RED_LINE = Band(0.3, (255, 0, 0))
BARE = replace(
    JUNGLE,
    grain=0,
    divider=RED_LINE,
    left_edge=(RED_LINE,),
    right_edge=(RED_LINE,),
    casts_shadows=False,
    scenery=(),
    bonnet=False,
)
CAMERAS = [Camera(), Camera(right_m=-0.8), Camera(0.5, 1.0, 0.2, 0.3, 2.0), Camera(yaw_rad=-0.15, pitch_rad=-0.05)]


@pytest.fixture(scope="module")
def bare():
    return Renderer(World(TRACK, BARE))


def pixels_of(pose, camera, along_m, right_m):
    """Rows and columns of points on the track, for those in the picture."""
    ground = [pose.sees(*TRACK.pose_at(along_m + ahead_m, right_m)[:2]) for ahead_m in np.arange(4, 9, 0.25)]
    columns, rows = np.rint(camera.project(ground)).astype(int).T
    seen = (columns >= 0) & (columns < WIDTH) & (rows < HEIGHT)
    assert seen.any()
    return rows[seen], columns[seen]


@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.parametrize("along_m", [-5, 150, TRACK.curvature.argmax() * TRACK.step_m - 5])
def test_lines_and_mask_are_where_the_camera_projects_them(bare, camera, along_m):
    pose = TRACK.pose_at(along_m, 0.3)
    frame, mask = bare.render(pose, camera).astype(int), bare.lane_mask(pose, camera)
    redness = frame[..., 0] - frame[..., 1]
    for side in (-1, 1):
        line, inside = (pixels_of(pose, camera, along_m, side * right_m) for right_m in (2.37, 2.0))
        assert np.median(redness[line]) > 150
        assert np.median(redness[inside]) < 30
        assert not mask[line].any()
        assert (mask[inside] == 255).all()
    assert not mask[: int(camera.horizon_row) + 2].any()


def test_the_mask_is_of_the_lane_that_the_car_is_in(bare):
    pose = TRACK.pose_at(150, -3.5)
    mask = bare.lane_mask(pose)
    assert mask[pixels_of(pose, Camera(), 150, -BARE.lane_pitch_m)].all()
    assert not mask[pixels_of(pose, Camera(), 150, -1)].any()


@pytest.mark.parametrize("distance_m", [3, 6, 20])
def test_billboards_are_crisp_and_true_to_size_and_hide_what_is_behind(distance_m):
    sign = np.full((256, 256, 4), (0, 0, 255, 255), np.uint8)
    sign[:, 128:, :3] = 0, 255, 255
    pose = TRACK.pose_at(150)
    near, far = pose.moved(0, distance_m), pose.moved(0, distance_m + 5)
    boards = [Billboard(sign, near.x_m, near.y_m, 2.0), Billboard(np.full_like(sign, 255), far.x_m, far.y_m, 2.0)]
    world, level = Renderer(World(TRACK, BARE), boards), Camera(yaw_rad=0, pitch_rad=0, roll_rad=0)
    frame = world.render(pose, level)
    blue, cyan = ((frame == colour).all(axis=2) for colour in ((0, 0, 255), (0, 255, 255)))
    side_px = 138.6 * 2 / distance_m
    assert blue.any(axis=1).sum() == pytest.approx(side_px, abs=1)
    assert (blue | cyan).any(axis=0).sum() == pytest.approx(side_px, abs=1.5)
    assert not world.lane_mask(pose, level)[blue | cyan].any()


def test_a_seed_repeats_its_pictures_and_another_does_not():
    first, again, other = (Renderer(World(TRACK, LAKE, seed)).render(TRACK.pose_at(200)) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("seed", range(8))
def test_random_looks_keep_the_lane_under_the_car(seed):
    world = Renderer(World(TRACK, random_look(seed), seed))
    for along_m in range(0, 800, 160):
        mask = world.lane_mask(TRACK.pose_at(along_m))
        assert mask[100:BONNET_ROW, 130:190].all()
        assert mask[BONNET_ROW:].any() != world.look.bonnet
        assert world.render(TRACK.pose_at(along_m)).std() > 10


def test_random_looks_cover_one_to_four_lanes():
    looks = [random_look(seed) for seed in range(100)]
    assert {1 + look.lanes_left + look.lanes_right for look in looks} == {1, 2, 3, 4}


@pytest.mark.parametrize("pitch_rad", [-0.8, 0.8])
def test_a_camera_may_see_only_sky_or_only_ground(bare, pitch_rad):
    pose, camera = TRACK.pose_at(0), Camera(pitch_rad=pitch_rad)
    red, _, blue = bare.render(pose, camera)[80, 160].astype(int)
    assert (blue > red + 30) == (pitch_rad < 0)
    assert bare.lane_mask(pose, camera).any() == (pitch_rad > 0)


def test_the_land_grows_with_a_track_s_length_and_not_its_area():
    def circle(radius_m):
        return World(Track(radius_m * np.exp(1j * np.linspace(0, 2 * np.pi, 2000, endpoint=False))), BARE)

    small, large = circle(200), circle(800)
    assert len(large.terrain.points) == pytest.approx(4 * len(small.terrain.points), rel=0.05)
    assert Renderer(large).lane_mask(large.track.pose_at(3000))[80:, 160].all()


@pytest.fixture(scope="module")
def jungle():
    return open_world("unity-jungle")


@pytest.mark.parametrize("name", ["unity-jungle", "gorge"])
def test_the_land_never_covers_the_road(name):
    world = open_world(name)
    from_above = Camera(yaw_rad=0, pitch_rad=np.pi / 2, height_m=3.8, roll_rad=0)
    for along_m in np.arange(0, world.track.length_m, 4):
        for right_m in (-5.0, 0.4):  # each view is 2 m wide, and reaches almost to an edge line
            masks = world.road_masks(world.track.pose_at(along_m, right_m), from_above)
            assert masks[60:100, 110:210, 1:].any(axis=2).all(), along_m


def test_the_road_hides_behind_a_crest_and_rises_out_of_a_dip():
    angles = np.linspace(0, 2 * np.pi, 600, endpoint=False)
    track = Track(200 * np.exp(1j * angles), 2.5 * np.cos(20 * angles))
    world = Renderer(World(track, BARE))
    crest, dip = (world.lane_mask(track.pose_at(track.length_m * share))[:, 160] for share in (0, 1 / 40))
    unbroken_from = [HEIGHT - np.argmin(mask[::-1]) for mask in (crest, dip)]
    assert unbroken_from[0] > Camera().horizon_row + 25
    assert unbroken_from[1] < Camera().horizon_row - 10


def test_the_bridge_is_seen_from_below_and_driven_over(jungle):
    track = jungle.track
    gaps_m = np.abs(track.points[::4, None] - track.points[::4]) + 99 * (
        track.heights_m[::4] < track.heights_m[::4, None] + 9
    )
    under, over = (4 * track.step_m * index for index in np.unravel_index(gaps_m.argmin(), gaps_m.shape))
    upwards = Camera(pitch_rad=-np.pi / 2)
    below, above = (jungle.render(track.pose_at(along_m), upwards)[60:100, 150:170] for along_m in (under, over))
    assert below[..., 2].max() < 60 < 120 < above[..., 2].min()
    assert all(jungle.lane_mask(track.pose_at(along_m))[120, 160] for along_m in (under, over))


def test_shadows_fall_on_some_of_the_road_unless_they_are_turned_off(jungle):
    def shaded_share(world):
        poses = map(world.track.pose_at, range(0, 1500, 10))
        return np.mean([world.render(pose)[120:130, 150:170].mean() < 70 for pose in poses])

    assert 0.05 < shaded_share(jungle) < 0.3
    assert shaded_share(open_world("unity-jungle", no_shadows=True)) == 0
