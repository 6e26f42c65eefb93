"""Train a steering model on a recording, then find out whether it drives on stretches that it never saw."""

from dataclasses import fields, replace
from pathlib import Path

from lapwise.common.cli import Arguments, between, command, new_parser, report_path
from models.options import RECIPE_OPTIONS, add_model_options
from train.steering.settings import DEFAULT, RECIPES, Recipe


@command
def main(argv: Arguments) -> int:
    parser = new_parser(
        "train",
        __doc__,
        "--log driving_log.csv",
        "--log lake jungle --out both.h5 --epochs 3",
        "--log data --recipe classic",
    )
    add = parser.add_argument
    add("--log", type=Path, nargs="+", action="extend", required=True, help="logs, or folders that hold them")
    add("--out", type=Path, default=Path("model.h5"), help=".h5 or .keras; an earlier one is kept (default: model.h5)")
    add("--report", type=report_path, metavar="FILE.html", help="(default: the model's name with .html)")
    add("--recipe", choices=RECIPES, default=DEFAULT.name, help="classic and sides are the well-known course recipes")
    add("--from", type=Path, dest="start", metavar="MODEL", help="fine-tune this model")
    add("--seed", type=between(0, 2**32 - 1), metavar="N", help="the same seed gives the same views (default: 0)")
    add(
        "--correction",
        type=between(0.0, 1.0),
        metavar="N",
        help="steering added for the left camera and taken off for the right (default: from the geometry)",
    )
    add("--epochs", type=between(1, 1000), metavar="N", help="(default: 1, or the preset's)")
    add(
        "--views",
        type=between(1, 10**7),
        metavar="N",
        help="redrawn views an epoch (default: by the road's length and bends)",
    )
    add("--batch-size", type=between(1, 4096), metavar="N", help=f"(default: {DEFAULT.batch_size})")
    add("--learning-rate", type=between(0.0, 1e6), metavar="N", help="(default: the recipe's)")
    add("--json", action="store_true", help="print the verdict as one JSON object, and nothing else")
    add_model_options(parser)
    args = parser.parse_args(argv)
    if not args.start and (given := [name for name in ("match", *RECIPE_OPTIONS) if getattr(args, name) is not None]):
        parser.error(f"--{given[0]} describes the preprocessing of an existing model, so it needs --from")
    args.out = args.out.with_suffix(args.out.suffix or ".h5") if args.out.name and not args.out.is_dir() else args.out
    if args.out.suffix not in (".h5", ".keras"):
        parser.error(f"--out {args.out} must end in .h5 or .keras")
    recipe = RECIPES[args.recipe]
    if args.views and recipe.frames:
        parser.error(f"--views is for the default recipe; {recipe.name} uses every frame")
    if args.start:
        recipe = replace(recipe, learning_rate=recipe.learning_rate / 3)
    chosen = {field.name: getattr(args, field.name, None) for field in fields(Recipe) if field.name != "rows"}
    recipe = replace(recipe, **{name: value for name, value in chosen.items() if value is not None})

    from train.steering.run import run

    return run(args, recipe)


if __name__ == "__main__":
    main(None)
