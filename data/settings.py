"""The settings of `python -m data`. Importing this is quick."""

from pathlib import Path

from lapwise.common.settings import File, Files, Flag, Settings

PROBLEMS_SHOWN = 20


class DataSettings(Settings):
    logs: Files = Files("a log, its folder, or a folder recorded by drive", flag="LOG", nargs="+")
    report: File[Path | None] = File("write a histogram, traces and sample frames", ".html")
    export: File[Path | None] = File("write the good rows as Udacity's sample has them", metavar="FILE.csv")
    all_problems: Flag = Flag(f"list more than the first {PROBLEMS_SHOWN}")
    json: Flag = Flag("print one JSON object, and nothing else")

    def check(self) -> None:
        if self.json:
            self.refuse(["all_problems"], "cannot go with --json, which lists problems by their cause")
