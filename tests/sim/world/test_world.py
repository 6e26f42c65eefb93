import pickle
import subprocess
import sys

import numpy as np

from sim.render.renderer import Renderer
from sim.world.track_generator import generated_track
from sim.world.world import World


def test_a_world_gives_the_same_pictures_after_it_is_drawn_and_pickled():
    world = World(generated_track(1), seed=3)
    pose = world.track.pose_at(100)
    frame = Renderer(world).render(pose)
    assert np.array_equal(Renderer(pickle.loads(pickle.dumps(world))).render(pose), frame)


def test_a_world_needs_no_opencv():
    script = "import sys, sim.world.world, sim.world.waypoints; sys.exit('cv2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
