"""Say what recordings hold, what is wrong with them, and what to record next."""

import json
from pathlib import Path
from typing import TextIO

from lapwise.common.cli import Arguments, command, new_parser, report_path
from lapwise.common.file_kinds import Kind
from lapwise.common.messages import say
from lapwise.common.safe_write import prepare_output
from lapwise.common.streams import refuse_mixed_output, summary_stream

PROBLEMS_SHOWN = 20


def _print_facts(title: str, facts: list[tuple[str, str]], screen: TextIO) -> None:
    print(title, *(f"  {name:<14} {value}" for name, value in facts), "", sep="\n", file=screen)


@command
def main(argv: Arguments) -> None:
    parser = new_parser("data", __doc__, "driving_log.csv", "lake jungle --report data.html", "lake --export clean.csv")
    parser.add_argument(
        "logs", nargs="+", type=Path, metavar="LOG", help="a log, its folder, or a folder recorded by drive"
    )
    parser.add_argument(
        "--report", type=report_path, metavar="FILE.html", help="write a histogram, traces and sample frames"
    )
    parser.add_argument(
        "--export", type=Path, metavar="FILE.csv", help="write the good rows as Udacity's sample has them"
    )
    parser.add_argument("--all-problems", action="store_true", help=f"list more than the first {PROBLEMS_SHOWN}")
    parser.add_argument("--json", action="store_true", help="print one JSON object, and nothing else")
    args = parser.parse_args(argv)

    from data.log.motion_check import check_motion
    from data.log.read import log_files, read_recordings
    from data.log.report import export, write_report
    from data.log.summary import advice, problems, summarise

    recordings = read_recordings(args.logs)
    refuse_mixed_output(args.json, args.report, args.export)
    for path, kind in ((args.report, Kind.PAGE), (args.export, Kind.TABLE)):
        if path:
            prepare_output(path, log_files(recordings), kind=kind)
    screen = summary_stream(args.report, args.export)
    motions = [check_motion(recording) for recording in recordings]
    to_record, whole = advice(recordings, motions), summarise(recordings)

    if args.json:
        found = [
            f"{recording.source}: {problem}" if len(recordings) > 1 else problem
            for recording, motion in zip(recordings, motions, strict=True)
            for problem in problems(recording, motion)
        ]
        figures = {"rows": whole.rows, "km": round(whole.km, 3), "steered_by": whole.device}
        print(json.dumps(figures | {"problems": found, "advice": to_record}))
    else:
        for recording, motion in zip(recordings, motions, strict=True):
            shown = recording.problems if args.all_problems else recording.problems[:PROBLEMS_SHOWN]
            rows = summarise([recording]).facts() + [("Left out", str(problem)) for problem in shown]
            if len(recording.problems) > len(shown):
                rows.append(("", f"and {len(recording.problems) - len(shown):,} more, which --all-problems lists"))
            if motion.steering_problem:
                rows.append(("Problem", motion.steering_problem))
            _print_facts(str(recording.source), rows, screen)
        if len(recordings) > 1:
            _print_facts("Together", whole.facts(), screen)
        print("What to record next", *(f"  - {sentence}" for sentence in to_record), sep="\n", file=screen)

    if args.export:
        say(f"Wrote {export(recordings, args.export)}.")
    if args.report:
        say(f"Wrote {write_report(recordings, to_record, args.report)}.")


if __name__ == "__main__":
    main(None)
