"""A whole score: every model's result, as a ranked table and as a report."""

from drive.score.result import Result, best_first, headings_of, log_caveats
from lapwise.common.tables import text_table
from sim.score import figure_cells


class ShownResult(Result):
    """One that shows its own report in a notebook."""

    def _repr_html_(self) -> str:
        from drive.score.report import report_of

        return report_of([self]).html()


class Results(list[Result]):
    """A result for each model, in the order given, and last for the baseline."""

    def __str__(self) -> str:
        models, baseline = best_first(self[:-1]), self[-1]
        conclusions = [line for model in models if not model.error for line in model.conclusion()]
        unscored = [line for model in models if model.error for line in model.conclusion()] * (len(models) > 1)
        caveats = log_caveats(baseline.tracks, unless_in="\n".join(conclusions))
        return "\n".join([*conclusions, self._table(), *unscored, *caveats])

    def _table(self) -> str:
        """A row for each model on each track. A column that would say nothing is left out."""
        headings, baseline = headings_of(self), self[-1]
        place = "log" if baseline.verdict else "track"
        rows = []
        for result in [*best_first(self[:-1]), baseline]:
            first = {"rank": str(result.rank or "-"), "model": result.name}
            if result.error:
                rows.append(first | {"result": "not scored"})
            for name, track in result.tracks.items():
                source = result.preprocessing.source if result.preprocessing else "-"
                own = {
                    place: name,
                    "result": track.verdict,
                    "track rank": str(track.rank or "-"),
                    "preprocessing": source,
                }
                rows.append(first | own | dict(zip(headings, figure_cells(vars(track), headings), strict=True)))
        is_ranked, has_several_tracks = len(self) > 2, len(baseline.tracks) > 1
        words = [*["rank"] * is_ranked, "model", *[place] * (has_several_tracks or place == "track"), "result"]
        numbers = [*["track rank"] * (is_ranked and has_several_tracks), *headings]
        columns = [*words, *numbers, *["preprocessing"] * is_ranked]
        cells = [[row.get(column, "-") for column in columns] for row in rows]
        return text_table([columns, *cells], right=range(len(words), len(words) + len(numbers)))

    def _repr_html_(self) -> str:
        from drive.score.report import report_of

        return report_of(self[:-1], self[-1]).html()
