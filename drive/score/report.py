"""A score's report: the conclusion, the ranking, the conditions, and then each model's evidence."""

from collections.abc import Sequence

from drive.score.result import FOUND_CAVEAT, LapResult, Result, best_first, headings_of, log_caveats
from lapwise.common.report.page import Cell, Report
from sim.drive_report import TONES, add_evidence, add_meanings
from sim.replay.reliability import WORST_FIRST
from sim.score import figure_cells

TOTALS = ("off road", "departures", "mean offset")


def _conclude(report: Report, models: Sequence[Result]) -> None:
    passed = sum(model.passed for model in models)
    if len(models) > 1:
        unscored, tracks = sum(bool(model.error) for model in models), max(len(model.tracks) for model in models)
        headline = f"{passed} of {len(models)} models {'gets' if passed == 1 else 'get'} round"
        sentences = [f"{unscored} could not be scored. The table says why."] * bool(unscored)
        report.conclusion(headline + " every track" * (tracks > 1), "plain", sentences)
    elif (model := models[0]).error:
        report.conclusion(f"{model.name}: not scored", "bad", [model.error])
    else:
        worst = min((track.verdict for track in model.tracks.values()), key=WORST_FIRST.index)
        each = [f"{name}: {track.verdict}." for name, track in model.tracks.items()] * (len(model.tracks) > 1)
        report.conclusion(f"{model.name}: {worst}", TONES[worst], model.reasons or each)


def _add_ranking(report: Report, models: Sequence[Result], tracks: Sequence[str]) -> None:
    report.heading("Ranking", anchor="ranking")
    rows = []
    for number, model in enumerate(models, 1):
        row: list[object] = [model.rank or "-", Cell(model.name, anchor=f"model-{number}")]
        if model.error or not model.preprocessing:
            rows.append([*row, Cell(f"Not scored. {model.error}", "unsure")])
            continue
        if len(tracks) == 1:
            row.append(Cell(verdict := model.tracks[tracks[0]].verdict, TONES[verdict]))
        else:
            row.append(f"{model.tracks_passed} of {len(tracks)}")
        rows.append([*row, *figure_cells(vars(model), TOTALS), model.preprocessing.source])
    report.table(["rank", "name", "result" if len(tracks) == 1 else "tracks passed", *TOTALS, "preprocessing"], rows)
    report.text("Ranks go by tracks passed, then by times off the road, and then by departures and mean offset.")


def _add_figures(report: Report, result: Result, headings: Sequence[str], is_ranked: bool) -> None:
    rows = []
    for name, track in result.tracks.items():
        rank = [track.rank or "-"] * is_ranked
        rows.append([name, Cell(track.verdict, TONES[track.verdict]), *rank, *figure_cells(vars(track), headings)])
    report.table(["log" if result.verdict else "track", "result", *["rank"] * is_ranked, *headings], rows)


def _add_model(report: Report, model: Result, number: int, headings: Sequence[str], is_ranked: bool) -> None:
    report.heading(f"{model.rank}. {model.name}" if is_ranked and model.rank else model.name, anchor=f"model-{number}")
    report.facts(
        [("File", model.model)] * (model.model != model.name)
        + ([("Preprocessing", model.preprocessing.in_words())] if model.preprocessing else [])
        + ([("Not scored", model.error)] if model.error else [])
    )
    if model.error:
        return
    _add_figures(report, model, headings, is_ranked)
    report.bullets(model.reasons * is_ranked if model.verdict else model.conclusion())
    for track_number, (name, evidence) in enumerate(model.evidence.items(), 1):
        report.heading(f"{model.name} on {name}", level=3)
        add_evidence(report, evidence, f"model-{number}-{track_number}")


def report_of(models: Sequence[Result], baseline: Result | None = None) -> Report:
    models, scored = (
        best_first(models),
        next((result for result in (baseline, *models) if result and result.tracks), None),
    )
    tracks, headings = scored.tracks if scored else {}, headings_of([scored] if scored else [])
    on_laps = any(isinstance(track, LapResult) for track in tracks.values())
    report = Report("Score on the built-in tracks" if on_laps else "Replay along a recording" if tracks else "Score")
    _conclude(report, models)
    if len(models) > 1:
        _add_ranking(report, models, list(tracks))
    report.heading("Conditions")
    conditions = models[0].conditions
    report.facts([("Tracks" if on_laps else "Logs", ", ".join(tracks)), *(conditions.in_words() if conditions else [])])
    report.bullets([*log_caveats(tracks), *{FOUND_CAVEAT for model in models if FOUND_CAVEAT in model.caveats}])
    for number, model in enumerate(models, 1):
        _add_model(report, model, number, headings, is_ranked=len(models) > 1)
    if baseline:
        report.heading("For comparison: always straight")
        _add_figures(report, baseline, headings, is_ranked=False)
    report.heading("What the figures mean")
    add_meanings(report, headings)
    return report
