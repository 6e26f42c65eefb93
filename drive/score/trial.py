"""Scoring one entry, in this process or in a worker. Whatever goes wrong with it ends in its own result."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from drive.drivers import open_driver
from drive.score.entries import Entry
from drive.score.result import FOUND_CAVEAT, PreprocessingUsed, Result
from drive.score.settings import ScoreSettings
from lapwise.common.cores import Advance
from lapwise.common.errors import InputError, explain
from lapwise.common.messages import say
from models.pilot.pilot import steering_function
from models.steering.model import SteeringModel

# It takes a name, a steering function or a `Pilot`, and a function to tell each share of the work that is done.
Scorer = Callable[[str, Callable[..., Any], Advance], Result]


def _preprocessing_of(driver: Callable[..., Any]) -> PreprocessingUsed:
    steer = steering_function(driver)
    if isinstance(steer, SteeringModel) and steer.source != "built in":
        return PreprocessingUsed(str(steer.preprocessing), steer.source)
    return PreprocessingUsed("", "built in")


def failed(entry: Entry, reason: str) -> Result:
    say(f"error: {reason}" if entry.model in reason else f"error: {entry.model}: {reason}")
    return Result(model=entry.model, name=entry.name, error=reason)


def score_entry(entry: Entry, scorer: Scorer, settings: ScoreSettings, advance: Advance) -> Result:
    """An error in a function that was passed from Python is raised, since its author is the caller."""
    if entry.error:
        return failed(entry, entry.error)
    start_s = time.perf_counter()
    try:
        driver = entry.source if callable(entry.source) else open_driver(entry.source, settings, settings.speed)
        advance(0)
        result, used = scorer(entry.name, driver, advance), _preprocessing_of(driver)
        caveats = result.caveats + [FOUND_CAVEAT] * (used.source == "found")
        result = replace(result, model=entry.model, preprocessing=used, caveats=caveats)
    except (Exception, SystemExit) as error:
        if not isinstance(entry.source, Path) and (callable(entry.source) or not isinstance(error, InputError)):
            raise
        result = failed(entry, explain(error))
    return replace(result, seconds=round(time.perf_counter() - start_s, 1))
