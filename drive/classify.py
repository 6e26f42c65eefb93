"""The five likeliest classes for pictures of traffic signs, or "unknown"."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from data.signs.classes import NAMES, UNKNOWN
from lapwise.common.cli import Arguments, command, parse
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from lapwise.common.safe_write import prepare_output, write_output
from lapwise.common.settings import File, Flag, PathLike, Settings, Several
from lapwise.common.streams import summary_stream

if TYPE_CHECKING:
    from data.images import Picture

TOP = 5
MOST_CHARTED = 100
CHART_SUFFIXES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
THUMBNAIL_PX = 256
EXAMPLES = "stop.jpg", "stop.jpg yield.png --json", "stop.jpg --chart top5.png --model signs/sign-classifier.h5"


class ClassifySettings(Settings):
    images: Several[PathLike, str] = Several(
        "a picture of one sign, of any size and crop; or a folder of them", flag="IMAGE", nargs="+"
    )
    json: Flag = Flag("print a line of JSON for each image")
    chart: File[Path | None] = File(f"also draw the result ({' '.join(CHART_SUFFIXES)})", *CHART_SUFFIXES)
    model: File[Path | None] = File("a classifier of your own (default: the bundled one)")


class Reading(NamedTuple):
    image: str
    label: int | None
    top: list[tuple[int, float]]  # classes and their probabilities

    @property
    def verdict(self) -> str:
        return "unknown" if self.label is None else NAMES[self.label]

    def as_json(self) -> str:
        top = [{"class": label, "name": NAMES[label], "probability": probability} for label, probability in self.top]
        return json.dumps({"image": self.image, "class": self.label, "top": top})

    def as_text(self) -> str:
        rows = (f"  {probability:6.1%}  {label:2}  {NAMES[label]}" for label, probability in self.top)
        return "\n".join([f"{self.image}: {self.verdict}", *rows])


def _pictures_at(given: str) -> list[str]:
    if not Path(given).is_dir():
        return [given]
    from drive.media.sources import picture_files

    return list(map(str, picture_files(Path(given))))


def draw_chart(path: Path, rows: "list[tuple[Reading, Picture]]") -> Path:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.7 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), 2, squeeze=False, width_ratios=(1, 2))
    for (reading, picture), (left, right) in zip(rows, grid, strict=True):
        left.imshow(picture)
        left.axis("off")
        labels, probabilities = zip(*reading.top, strict=True)
        colour = "#8a94a3" if reading.label is None else "#1f6fd0"
        bars = right.barh([NAMES[label] for label in labels], probabilities, color=colour)
        right.bar_label(bars, fmt="{:.1%}", padding=3)
        right.set(xlim=(0, 1.25), xticks=[], ylim=(TOP - 0.4, -0.6))
        right.set_title(reading.verdict, loc="left", fontweight="bold", fontsize=10)
        right.spines[["top", "right", "bottom"]].set_visible(False)
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix[1:] if path.suffix.lower() in CHART_SUFFIXES else "png")
    return write_output(path, content.getvalue())


def classify(settings: ClassifySettings) -> Iterator[Reading | InputError]:
    """Each image's answer, or its error, as soon as it is known. The chart is written after the last."""
    from data.images import read_picture
    from models.signs.classifier import answers
    from models.signs.finder import SignFinder

    images = [image for given in settings.images for image in _pictures_at(given)]
    if settings.chart:
        if len(images) > MOST_CHARTED:
            raise InputError(f"A chart holds {MOST_CHARTED} images at most. Give fewer, or leave out --chart.")
        prepare_output(settings.chart, [*images, settings.model])
    finder, charted = SignFinder(classifier_path=settings.model), []
    for image in images:
        try:
            picture = read_picture(image)
        except InputError as error:
            yield error
            continue
        probabilities = finder.classify(picture)
        label = int(answers(probabilities))
        top = [(int(each), round(float(probabilities[each]), 6)) for each in (-probabilities).argsort()[:TOP]]
        reading = Reading(image, None if label == UNKNOWN else label, top)
        yield reading
        if settings.chart:
            step = max(1, max(picture.shape) // THUMBNAIL_PX)
            charted.append((reading, picture[::step, ::step].copy()))
    if settings.chart and charted:
        say(f"Wrote {draw_chart(settings.chart, charted)}")


@command
def main(argv: Arguments) -> int:
    settings, status = parse(ClassifySettings, argv, "drive.classify", __doc__, *EXAMPLES), 0
    for answer in classify(settings):
        if isinstance(answer, InputError):
            say(f"error: {answer}")
            status = 1
        else:
            print(answer.as_json() if settings.json else answer.as_text(), file=summary_stream(settings.chart))
    return status


if __name__ == "__main__":
    main(None)
