"""Finding a model's preprocessing with no recording, from frames and short drives of the built-in lake."""

import functools
import io
from typing import TYPE_CHECKING, Any

import numpy as np

from data.arrays import Floats
from data.car import pursue
from data.images import Picture, decode_jpeg, encode_jpeg
from lapwise import __version__
from models.files import cache
from models.pilot.pilot import Pilot
from models.steering.find_preprocessing import Trial, finalists
from models.steering.model import SEARCH_FORMAT, Finding, SteeringModel
from models.steering.preprocessing import Preprocessing

if TYPE_CHECKING:
    from sim.render.renderer import Renderer

FIRST_FRAMES, SECOND_FRAMES, FRAMES = 20, 48, 128  # in each round of the search
MOST_ASIDE_M, TURNED_SD_RAD = 1.8, 0.06
AIM_M, AIM_GAIN = 12.0, 1.5  # public models steer about as hard as this makes the labels
DRIVE_FROM_M, DRIVE_LAPS, DRIVE_MPH = 545.0, 0.2, 25.0  # the dirt turn-off and both sharp bends after the bridge
LEAST_CORRELATION = 0.65
MOST_OFF_ROAD = 5  # always steering straight leaves that stretch 10 times
CLEARLY_FEWER = 3  # times off the road, for a less likely candidate to win
ASSUMPTION_HOLDS_FROM = 0.75  # in correlation, for a model that takes whole frames
BETTER_THAN_ASSUMED = 0.25  # in merit


@functools.cache
def _lake() -> "Renderer":
    from sim.options import open_world  # the renderer is slow to import, and most models are judged by frames alone

    return open_world("unity-lake")


def _drawn_views() -> tuple[dict[str, Any], bytes]:
    world, random, jpegs, labels = _lake(), np.random.default_rng(0), [], []
    for along_m in np.linspace(0, world.track.length_m, FRAMES, endpoint=False):
        pose = world.track.pose_at(along_m, random.uniform(-MOST_ASIDE_M, MOST_ASIDE_M))
        pose, aim = pose.moved(0.0, 0.0, random.normal(0, TURNED_SD_RAD)), world.track.pose_at(along_m + AIM_M)
        jpegs.append(encode_jpeg(world.render(pose)))
        labels.append(AIM_GAIN * pursue(*pose.sees(aim.x_m, aim.y_m)))
    return {"labels": labels, "sizes": list(map(len, jpegs))}, b"".join(jpegs)


@functools.cache
def _views() -> tuple[list[Picture], Floats]:
    """Frames from all round the lake, each with the steering back to the road's middle. They serve every model."""
    key = f"lake.{__version__}.{SEARCH_FORMAT}.views"
    if not (entry := cache.fetch(key)):
        cache.store(key, *(entry := _drawn_views()))
    fields, jpegs = entry[0], io.BytesIO(entry[1])
    return [decode_jpeg(jpegs.read(size)) for size in fields["sizes"]], np.array(fields["labels"])


def _times_off_road(trial: Trial, candidate: Preprocessing) -> int:
    from sim.simulation import Simulation, drive_offline

    pilot = Pilot(SteeringModel(trial.network, trial.layout, candidate), DRIVE_MPH)
    return drive_offline(Simulation(_lake(), DRIVE_LAPS, start_m=DRIVE_FROM_M), pilot).off_road


def search(model: SteeringModel, scales_pixels: bool, is_assumed: bool) -> Finding | None:
    """A preprocessing that clearly works, if there is one.

    With `is_assumed`, the model's present one is usual for its kind, and only a clearly better one is returned.
    """
    trial, assumed = Trial(model.network, model.layout, *_views(), is_real=False), model.preprocessing
    takes_whole_frames = is_assumed and assumed == Preprocessing()
    if takes_whole_frames and (trial.correlation(assumed) or 0) >= ASSUMPTION_HOLDS_FROM:
        return None
    least_merit = trial.merit(assumed) + BETTER_THAN_ASSUMED if is_assumed else -np.inf
    found, most_off_road = None, 0 if takes_whole_frames else MOST_OFF_ROAD
    for candidate in finalists(trial, scales_pixels, FIRST_FRAMES, SECOND_FRAMES):
        correlation = trial.correlation(candidate) or 0.0
        if correlation < LEAST_CORRELATION or trial.merit(candidate) < least_merit:
            continue
        if (off_road := _times_off_road(trial, candidate)) <= most_off_road:
            found, most_off_road = Finding(candidate, correlation), off_road - CLEARLY_FEWER
            if most_off_road < 0:  # no later candidate can be clearly better
                break
    return found
