"""Ranks: by times off the road, and then by tidiness. Models with equal figures share a rank."""

from collections.abc import Sequence
from dataclasses import replace

from drive.score.figures import Figures
from drive.score.result import LapResult, Result, TrackResult

Standing = tuple[float, ...]  # lower is better


def _tidiness(figures: Figures) -> Standing:
    return figures.departures or 0, figures.mean_offset_m or 0.0, figures.steering_change or 0.0


def _stalled(track: TrackResult) -> bool:
    """A car that never gets anywhere never leaves the road either."""
    return isinstance(track, LapResult) and track.stalled


def _on_track(track: TrackResult | None) -> Standing | None:
    if track is None or track.off_road is None:
        return None
    return _stalled(track), track.off_road, track.verdict != "gets round", *_tidiness(track)


def _overall(result: Result) -> Standing | None:
    if result.off_road is None:
        return None
    return -result.tracks_passed, sum(map(_stalled, result.tracks.values())), result.off_road, *_tidiness(result)


def _ranks(standings: Sequence[Standing | None]) -> list[int | None]:
    known = sorted(filter(None, standings))
    return [known.index(standing) + 1 if standing else None for standing in standings]


def ranked(results: Sequence[Result]) -> list[Result]:
    """The same results in the same order, with their ranks. One with no figures gets none."""
    names = {name for result in results for name in result.tracks}
    on_track = {name: _ranks([_on_track(result.tracks.get(name)) for result in results]) for name in names}
    return [
        replace(
            result,
            rank=rank,
            tracks={name: replace(track, rank=on_track[name][index]) for name, track in result.tracks.items()},
        )
        for index, (result, rank) in enumerate(zip(results, _ranks([*map(_overall, results)]), strict=True))
    ]
