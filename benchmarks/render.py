"""Frames rendered and JPEG-encoded a second on one core, beside encoding alone, which no renderer can beat."""

import time

import cv2
import numpy as np

from data.images import encode_jpeg
from lapwise.common.cli import Arguments, command, new_parser
from sim.options import open_world
from sim.world.catalogue import LOOKS

TARGET_PER_S = 500
FRAME_SPACING_M = 0.6  # 20 mph at 15 frames a second


@command
def main(argv: Arguments) -> None:
    parser = new_parser("benchmarks.render", __doc__, "--track waypoints.csv")
    parser.add_argument("--track", default="lake")
    args = parser.parse_args(argv)
    cv2.setNumThreads(1)
    print(f"look    ready (s)  frames/s  x {TARGET_PER_S}/s  time x encoding alone")
    for look in LOOKS:
        start_s = time.process_time()
        world = open_world(args.track, look)
        ready_s = time.process_time()
        places_m = np.arange(0, world.track.length_m, FRAME_SPACING_M)
        encoding_s = 0.0
        for along_m in places_m:  # a first lap, so every cache starts empty
            frame = world.render(world.track.pose_at(along_m))
            rendered_s = time.process_time()
            encode_jpeg(frame)
            encoding_s += time.process_time() - rendered_s
        lap_s = time.process_time() - ready_s
        rate = len(places_m) / lap_s
        print(f"{look:<7} {ready_s - start_s:9.2f} {rate:9.0f} {rate / TARGET_PER_S:8.1f} {lap_s / encoding_s:22.1f}")


if __name__ == "__main__":
    main(None)
