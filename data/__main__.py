"""Say what recordings hold, what is wrong with them, and what to record next."""

from pathlib import Path

from lapwise.command import Arguments, command, new_parser, report_path, say
from lapwise.files import prepare_output

PROBLEMS_SHOWN = 20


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
    args = parser.parse_args(argv)

    from data.log import read_recordings
    from data.overview import export, write_report
    from data.summary import advice, summarise

    recordings = read_recordings(args.logs)
    for path in filter(None, (args.report, args.export)):
        prepare_output(path)

    groups = [(str(recording.source), [recording]) for recording in recordings]
    for title, group in [*groups, ("Together", recordings)] if len(recordings) > 1 else groups:
        print(title)
        for name, value in summarise(group).facts():
            print(f"  {name:<14} {value}")
        problems = group[0].problems if len(group) == 1 else []
        shown = problems if args.all_problems else problems[:PROBLEMS_SHOWN]
        for problem in shown:
            print(f"  {'Left out':<14} {problem}")
        if len(problems) > len(shown):
            print(f"  {'':<14} and {len(problems) - len(shown):,} more, which --all-problems lists")
        print()
    print("What to record next")
    for sentence in advice(recordings):
        print(f"  - {sentence}")

    for path, write in ((args.export, export), (args.report, write_report)):
        if path:
            write(recordings, path)
            say(f"Wrote {path}.")


if __name__ == "__main__":
    main(None)
