"""Train the sign classifier on GTSRB and, given GTSDB's scenes, the sign finder."""

from lapwise.common.cli import Arguments, command, parse
from train.signs.settings import SignSettings

EXAMPLES = "--data GTSRB", "--data GTSRB --arch lenet", "--data GTSRB --scenes GTSDB --sign-free run1"


@command
def main(argv: Arguments) -> None:
    settings = parse(SignSettings, argv, "train.signs", __doc__, *EXAMPLES)
    from train.signs.run import train_signs

    result = train_signs(settings)
    print(*result.summary, f"Report: {result.report}", sep="\n")
    print(f"Next: python -m drive.classify IMAGE --model {result.classifier}")


if __name__ == "__main__":
    main(None)
