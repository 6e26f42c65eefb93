"""Say what recordings hold, what is wrong with them, and what to record next."""

import json

from data.settings import DataSettings
from lapwise.common.cli import Arguments, command, parse
from lapwise.common.streams import refuse_mixed_output, summary_stream

EXAMPLES = "driving_log.csv", "lake jungle --report data.html", "lake --export clean.csv"


@command
def main(argv: Arguments) -> None:
    settings = parse(DataSettings, argv, "data", __doc__, *EXAMPLES)
    refuse_mixed_output(settings.json, settings.report, settings.export)
    from train.describe import describe_logs

    description = describe_logs(settings)
    text = json.dumps(description.as_json()) if settings.json else description.as_text(settings.all_problems)
    print(text, file=summary_stream(settings.report, settings.export))


if __name__ == "__main__":
    main(None)
