"""Scoring a driver on laps of the built-in simulator."""

from collections.abc import Callable, Mapping
from typing import Any

from drive.score.conditions import conditions_of
from drive.score.figures import figures_of
from drive.score.lap_trace import LapTrace, Tracer
from drive.score.remembered import RememberedDrive
from drive.score.result import LapResult, Result
from drive.score.settings import ScoreSettings
from drive.score.video import ScoreVideo
from lapwise.common.cores import Advance, side_by_side
from models.pilot.pilot import always_straight, as_pilot
from models.steering.model import SteeringModel, may_share
from sim.evidence import evidence_of
from sim.options import world_of
from sim.replay.reliability import judge_laps, output_fault, watched
from sim.score import Watch
from sim.simulation import Simulation, drive_offline
from sim.world.catalogue import SCORED_TRACKS
from sim.world.weather import CLEAR


class TrackScorer:
    """Every driver meets the same worlds: each track, in each weather."""

    def __init__(self, settings: ScoreSettings, video: ScoreVideo | None, with_evidence: bool) -> None:
        self._settings, self._video, self._with_evidence = settings, video, with_evidence
        weathers = dict.fromkeys(settings.weather or [CLEAR])
        worlds = {track: world_of(settings, track) for track in settings.track or SCORED_TRACKS}
        self._worlds = {
            f"{track}, {weather}" if len(weathers) > 1 else track: (track, world.in_weather(weather))
            for track, world in worlds.items()
            for weather in weathers
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker builds its own worlds."""
        return TrackScorer, (self._settings, None, self._with_evidence)

    def __call__(self, name: str, driver: Callable[..., Any], advance: Advance) -> Result:
        settings, is_baseline = self._settings, driver is always_straight
        tracks, drives, evidence, faults, all_outputs = {}, {}, {}, [], []
        whole_m = settings.laps * sum(world.track.length_m for _, world in self._worlds.values())

        def drive_on(label: str, advance: Advance) -> tuple[Simulation, list[float], LapTrace]:
            watch = self._video.watcher(f"{name}: {label}", driver) if self._video and not is_baseline else None
            return self._drive(label, driver, lambda metres: advance(metres / whole_m), watch)

        threaded = may_share(driver) and not self._video
        driven = side_by_side(drive_on, self._worlds, advance, threaded=threaded)
        for label, (drive, outputs, trace) in zip(self._worlds, driven, strict=True):
            drives[label] = drive
            stall = f"The car stopped gaining ground on {label}, after {drive.progress_m:.0f} m. Check its throttle."
            own_faults = list(filter(None, [stall if drive.stalled else None, output_fault(outputs)]))
            judgement = judge_laps(drive.score(), settings.laps, drive.least_margin_m, own_faults)
            is_timed = settings.laps >= 1 and not drive.stalled
            tracks[label] = LapResult(
                track=self._worlds[label][0],
                weather=str(drive.world.weather),
                verdict=judgement.verdict,
                reasons=judgement.reasons,
                lap_seconds=round(drive.time_s / settings.laps, 1) if is_timed else None,
                stalled=drive.stalled,
                **figures_of([drive.score()]),
            )
            if self._with_evidence and not is_baseline:
                evidence[label] = evidence_of([trace], "the middle of its lane")
            faults += [stall] * drive.stalled
            all_outputs += outputs
        faults += filter(None, [output_fault(all_outputs)])
        return Result(
            model=name,
            name=name,
            tracks=tracks,
            faults=faults,
            caveats=faults,
            fails_from=_fails_from(drives, tracks) if len(settings.weather) > 1 else None,
            evidence=evidence,
            **figures_of([drive.score() for drive in drives.values()]),
        )

    def _start(self, label: str, advance: Advance) -> tuple[Simulation, Tracer, Advance]:
        """A new drive, its tracer, and the function to call after each of its steps."""
        drive = Simulation(self._worlds[label][1], self._settings.laps, self._settings.delay / 1000)
        tracer = Tracer(drive)

        def after_step(metres: float) -> None:
            advance(metres)
            tracer()

        return drive, tracer, after_step

    def _drive(
        self, label: str, driver: Callable[..., Any], advance: Advance, watch: Watch | None
    ) -> tuple[Simulation, list[float], LapTrace]:
        """The finished drive, the driver's outputs, and where the car went."""
        settings, memory = self._settings, None
        if isinstance(driver, SteeringModel) and not watch:
            memory = RememberedDrive(driver, f"{label} {conditions_of(settings)}")
            drive, tracer, after_step = self._start(label, advance)
            if outputs := memory.repeat(drive, settings.speed, after_step):
                return drive, outputs, LapTrace(drive.world, tracer.moments)
        (drive, tracer, after_step), outputs = self._start(label, advance), []
        pilot = as_pilot(driver, settings.speed, insist=bool(settings.given("speed")))
        drive_offline(drive, watched(pilot, outputs), after_step, watch)
        if memory:
            memory.keep(outputs)
        return drive, outputs, LapTrace(drive.world, tracer.moments)


def _fails_from(
    drives: Mapping[str, Simulation], results: Mapping[str, LapResult]
) -> dict[str, dict[str, float | None]]:
    """For each track and kind of weather, the least strength at which the car left the road or stalled."""
    found: dict[str, dict[str, float | None]] = {}
    for label, drive in sorted(drives.items(), key=lambda named: -named[1].world.weather.strength):
        kind, strength = drive.world.weather
        kinds = found.setdefault(results[label].track, {})
        kinds[kind] = strength if results[label].off_road or drive.stalled else kinds.get(kind)
    return found
