"""Scoring a driver on laps of the built-in simulator."""

from collections.abc import Callable
from typing import Any

from drive.score.figures import figures_of
from drive.score.result import Result, TrackResult
from drive.score.settings import ScoreSettings
from lapwise.common.progress import progress
from models.pilot.pilot import as_pilot
from sim.options import open_world
from sim.replay.reliability import output_fault, watched
from sim.simulation import Simulation, drive_offline
from sim.world.catalogue import TRACKS


class TrackScorer:
    """Every driver meets the same worlds."""

    def __init__(self, settings: ScoreSettings) -> None:
        self._settings = settings
        tracks = settings.track or TRACKS
        self._worlds = {track: open_world(track, settings.look, settings.seed, settings.reverse) for track in tracks}

    def __call__(self, name: str, driver: Callable[..., Any]) -> Result:
        settings, outputs = self._settings, list[float]()
        drives = {
            track: Simulation(world, settings.laps, settings.delay / 1000) for track, world in self._worlds.items()
        }
        with progress(name, sum(drive.goal_m for drive in drives.values())) as advance:
            for drive in drives.values():
                pilot = as_pilot(driver, settings.speed, insist=bool(settings.given("speed")))
                drive_offline(drive, watched(pilot, outputs), advance)
        faults = [
            f"The car stopped gaining ground on {track}, after {drive.progress_m:.0f} m. Check its throttle."
            for track, drive in drives.items()
            if drive.stalled
        ]
        faults += filter(None, [output_fault(outputs)])
        tracks = {track: TrackResult(**figures_of([drive.score()])) for track, drive in drives.items()}
        whole = figures_of([drive.score() for drive in drives.values()])
        return Result(model=name, tracks=tracks, faults=faults, caveats=faults, **whole)
