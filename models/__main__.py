"""Say what is in a model file, from any version of Keras, and upgrade an old one."""

from lapwise.common.cli import Arguments, command, parse
from models.settings import ModelSettings

EXAMPLES = "model.h5", "model.json --match driving_log.csv", "model.h5 --upgrade new.h5"


@command
def main(argv: Arguments) -> None:
    settings = parse(ModelSettings, argv, "models", __doc__, *EXAMPLES)
    from models.describe import describe_model

    for line in describe_model(settings):
        print(line)


if __name__ == "__main__":
    main(None)
