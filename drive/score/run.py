"""Scoring each model in turn, and then the baseline."""

from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from data.log.read import log_files, read_recordings
from drive.score.recordings import ReplayScorer
from drive.score.result import Result, Results, report_of
from drive.score.settings import ScoreSettings
from drive.score.tracks import TrackScorer
from drive.score.video import ScoreVideo
from lapwise.common.errors import InputError, explain
from lapwise.common.messages import say
from lapwise.common.safe_write import atomic, prepare_output
from lapwise.common.user_code import is_python
from models.files.locate import find_models
from models.pilot.pilot import always_straight
from models.steering.model import name_of, open_driver

Scorer = Callable[[str, Callable[..., Any]], Result]  # takes a name, and a steering function or a `Pilot`


def score(settings: ScoreSettings, *, keep_replays: bool = True) -> Results:
    """A model file that cannot be scored gets a result that holds its error, and the others go on.

    A report needs each model's drives. Without `keep_replays`, only one model is in memory at a time.
    """
    recordings = read_recordings(settings.log)
    paths = [model for model in settings.models if isinstance(model, str)]
    for output in filter(None, (settings.report, settings.record)):
        prepare_output(output, [*paths, *settings.track, *log_files(recordings)])
    video = ScoreVideo(settings, atomic(settings.record)) if settings.record else None
    scorer = ReplayScorer(settings, recordings, video) if settings.log else TrackScorer(settings, video)
    with closing(video) if video else nullcontext():
        scored = _score_models(settings, scorer)
        results = Results(result if keep_replays else replace(result, replays=None, laps={}) for result in scored)
    results.append(scorer("always straight", always_straight))
    if settings.report:
        say(f"Wrote {report_of(results).save(settings.report)}")
    return results


def _score_models(settings: ScoreSettings, scorer: Scorer) -> Iterator[Result]:
    def score_file(name: str, path: Path | None) -> Result:
        try:
            return scorer(name, open_driver(path, settings, settings.speed))
        except (InputError, OSError, ValueError) as error:  # the pilot raises ValueError for steering such as NaN
            return _failed(name, error)
        except (Exception, SystemExit) as error:
            if not (path and is_python(path)):
                raise
            return _failed(name, error)

    if not settings.models:
        yield score_file("bundled pilot", None)
    for given in settings.models:
        if callable(given):
            yield scorer(name_of(given), given)
            continue
        try:
            if not (paths := find_models(Path(given))):
                raise InputError(f"There is no model in {given}. Give a folder that holds .h5 or .keras files.")
        except (InputError, OSError) as error:
            yield _failed(given, error)
        else:
            yield from (score_file(given if path == Path(given) else str(path), path) for path in paths)


def _failed(name: str, error: BaseException) -> Result:
    reason = explain(error)
    say(f"error: {reason}" if Path(name).name in reason else f"error: {name}: {reason}")
    return Result(model=name, error=reason)
