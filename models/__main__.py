"""Say what is in a model file, from any version of Keras, and upgrade an old one."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from lapwise.common.cli import Arguments, command, new_parser
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from lapwise.common.safe_write import prepare_output
from models.files.locate import model_files
from models.options import add_model_options, recipe_from

if TYPE_CHECKING:
    from models.load import Compiled


@command
def main(argv: Arguments) -> None:
    parser = new_parser(
        "models", __doc__, "model.h5", "model.json --match driving_log.csv", "model.h5 --upgrade new.h5"
    )
    parser.add_argument("model", type=Path, metavar="MODEL", help="a .h5, .keras, model.json or .tflite file")
    parser.add_argument("--upgrade", type=Path, metavar="NEW.h5", help="write a .h5 or .keras that stock Keras 3 opens")
    add_model_options(parser)
    args = parser.parse_args(argv)
    recipe = recipe_from(args)
    if args.upgrade:
        if args.upgrade.suffix not in (".h5", ".keras") or args.upgrade.name.endswith(".weights.h5"):
            raise InputError(
                f"Keras would not open {args.upgrade} as a model. Give a name such as new.h5 or new.keras."
            )
        prepare_output(args.upgrade, [*model_files(args.model), args.match])

    from models.load import load_compiled
    from models.steering.model import NotSteering, UnknownPreprocessing, steering_from

    compiled = load_compiled(args.model)
    describe(compiled)
    steering = None
    try:
        steering, note = steering_from(compiled, recipe, args.match)
        print(f"Preprocessing outside: {note or (steering.preprocessing if recipe else 'none')}")
    except NotSteering:
        if recipe or args.match:
            raise
        print("It is not a steering model.")
    except UnknownPreprocessing:
        if args.upgrade:
            raise
        print("Preprocessing outside: unknown. Add --match LOG to find it from a recording.")

    if args.upgrade:
        say(f"Rebuilding it as {args.upgrade}...")
        from models.files.save import save, why_not_in
        from models.steering.upgrade import settings_for, upgraded

        settings = settings_for(args.model, steering) if steering else ""
        model = upgraded(compiled.files, steering)
        if reason := why_not_in(model, args.upgrade):
            raise InputError(f"{reason} Write {args.upgrade.with_suffix('.keras')} instead, or drive the original.")
        saved = save(model, args.upgrade, compiled.description.settings or settings)
        say(f"Wrote {saved}." + " It takes raw 160x320 RGB frames." * bool(steering))


def describe(compiled: "Compiled") -> None:
    from models.load import shape_text

    description = compiled.description
    kind = "compiled for LiteRT" if compiled.files.is_compiled else f"Keras {description.keras_version}".strip()
    print(f"{compiled.files.path}: {kind}, {len(compiled.files.content) / 1e6:.2f} MB")
    print(f"Input: {shape_text(description.input_shape)}")
    if description.layers:
        rows = [("Layer", "Kind", "Output", "Weights")]
        rows += [(name, kind, shape, f"{weights:,}") for name, kind, shape, weights in description.layers]
        rows += [("Total", "", "", f"{sum(layer[3] for layer in description.layers):,}")]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        print()
        for *words, weights in rows:
            print("  " + "  ".join(map(str.ljust, words, widths)), weights.rjust(widths[3] + 1))
        print()
    for name, formula in description.formulas:
        print(f"Preprocessing inside, {name}: {formula}")
    if description.settings:
        try:
            print(f"Settings: {json.dumps(json.loads(description.settings), indent=2)}")
        except (ValueError, RecursionError):
            print(f"Settings: {description.settings[:1000]!r}")


if __name__ == "__main__":
    main(None)
