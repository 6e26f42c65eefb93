"""Pairs from the built-in simulator, whose masks are exact."""

import math
from dataclasses import replace

import numpy as np

from data.camera import HEIGHT_M, PITCH_RAD, Camera
from data.images import decode_jpeg, encode_jpeg
from data.lane_masks import pair_of
from data.pair_file import PairFile
from lapwise.common.progress import progress
from sim.render.renderer import Renderer
from sim.world.themes import JUNGLE, LAKE, random_look
from sim.world.track_generator import generated_track
from sim.world.world import World
from train.lanes.any_camera import above_bonnet

PAIRS_PER_WORLD = 32
WORLDS_PER_TRACK = 10
TRACK_M = 500.0


def rendered_pairs(count: int, seed: int, road: bool = False, any_camera: bool = False) -> PairFile:
    """Views from all over the road and its verges. One world in five is the lake or the jungle; the rest are random."""
    random = np.random.default_rng(seed)
    pairs = PairFile()
    with progress("Rendering", count) as advance:
        for number in range(math.ceil(count / PAIRS_PER_WORLD)):
            world_seed = int(random.integers(1000, 2**31))  # people drive and score on the low seeds
            look = {0: LAKE, 5: JUNGLE}.get(number % WORLDS_PER_TRACK) or random_look(world_seed)
            if number % WORLDS_PER_TRACK == 0:
                tracks = {hilly: generated_track(world_seed, TRACK_M, hilly) for hilly in (False, True)}
            track = tracks[look.hilly]
            world = Renderer(World(track, look, world_seed))
            for view in range(PAIRS_PER_WORLD):
                spread = random.choice((0.4, 1.0, 1.0))
                right_m = np.clip(random.normal(0, 0.3 * spread), -0.68, 0.68) * look.lane_width_m
                right_m += random.uniform(-look.lanes_left, look.lanes_right) * look.lane_pitch_m * (view % 2)
                pose = track.pose_at(random.uniform(0, track.length_m), right_m)
                if view == 0:  # off the road, and facing away from it
                    side = random.choice((-1, 1))
                    pose = pose.moved(side * random.uniform(15, 25), 0, -side * random.uniform(0.9, 2.2))
                camera = Camera(yaw_rad=random.normal(0, 0.18 * spread), pitch_rad=PITCH_RAD + random.normal(0, 0.035))
                if not look.bonnet:
                    pitch_rad, height_m = random.uniform(-0.12, 0.16), HEIGHT_M * random.uniform(0.85, 1.4)
                    camera = replace(camera, yaw_rad=camera.yaw_rad / 2, pitch_rad=pitch_rad, height_m=height_m)
                picture = decode_jpeg(encode_jpeg(world.render(pose, camera)))
                masks = world.road_masks(pose, camera)[..., : 3 if road else 1]
                pair = pair_of(picture, masks)
                pairs[f"world {number}, view {view}"] = above_bonnet(pair) if any_camera and look.bonnet else pair
            advance(PAIRS_PER_WORLD)
    return pairs
