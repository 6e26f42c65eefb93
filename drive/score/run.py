"""Scoring every model, and then the baseline."""

import threading
from collections.abc import Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path

from data.log.read import log_files, read_recordings
from drive.score.conditions import conditions_of
from drive.score.entries import Entry, entries_of
from drive.score.grade_book import write_grade_book
from drive.score.pool import score_in_workers
from drive.score.ranking import ranked
from drive.score.recordings import ReplayScorer
from drive.score.result import Result
from drive.score.results import Results, ShownResult
from drive.score.settings import ScoreSettings
from drive.score.tracks import TrackScorer
from drive.score.trial import Scorer, score_entry
from drive.score.video import ScoreVideo
from lapwise.common.cores import Advance
from lapwise.common.messages import say
from lapwise.common.progress import progress
from lapwise.common.safe_write import atomic, prepare_output
from models.pilot.pilot import always_straight


def score(settings: ScoreSettings, *, with_evidence: bool = True) -> Results:
    """A model file that cannot be scored gets a result that holds its error, and the others go on.

    A report needs the evidence of each model's drives.
    """
    recordings, entries = read_recordings(settings.log), entries_of(settings.models)
    paths = [entry.source for entry in entries if isinstance(entry.source, Path)]
    for output in filter(None, (settings.report, settings.record, settings.csv)):
        prepare_output(output, [*paths, *settings.track, *log_files(recordings)])
    video = ScoreVideo(settings, atomic(settings.record)) if settings.record else None
    # Neither a function among the models nor a command's own class of settings could be sent to a worker.
    plain = ScoreSettings(**settings.given(*ScoreSettings.options().keys() - {"models"}))
    scorer: Scorer = (
        ReplayScorer(plain, recordings, video, with_evidence)
        if recordings
        else TrackScorer(plain, video, with_evidence)
    )
    with closing(video) if video else nullcontext():
        models = ranked(_score_entries(entries, scorer, plain))
    baseline = score_entry(Entry("always straight", "always straight", always_straight), scorer, plain, lambda _: None)
    results = Results(
        ShownResult(**vars(replace(result, conditions=conditions_of(settings)))) for result in (*models, baseline)
    )
    if settings.csv:
        say(f"Wrote {write_grade_book(settings.csv, results[:-1], list(baseline.tracks))}")
    if settings.report:
        from drive.score.report import report_of

        say(f"Wrote {report_of(results[:-1], results[-1]).save(settings.report)}")
    return results


def _score_entries(entries: Sequence[Entry], scorer: Scorer, settings: ScoreSettings) -> list[Result]:
    """Several files go to workers, unless they are filmed: one video takes them in turn."""
    files = [index for index, entry in enumerate(entries) if isinstance(entry.source, Path)]
    done, drawing = [0.0] * len(entries), threading.Lock()
    with progress(entries[0].name if len(entries) == 1 else f"Scoring {len(entries)} models", len(entries)) as show:

        def advance_of(index: int) -> Advance:
            def advance(share: float) -> None:
                with drawing:
                    share = min(share, 1 - done[index])
                    done[index] += share
                    show(share)

            return advance

        results = {}
        if len(files) > 1 and not settings.record:
            scored = score_in_workers([(entries[index], advance_of(index)) for index in files], scorer, settings)
            results = dict(zip(files, scored, strict=True))
        for index, entry in enumerate(entries):
            if index not in results:
                results[index] = score_entry(entry, scorer, settings, advance_of(index))
                advance_of(index)(1)
    return [results[index] for index in range(len(entries))]
