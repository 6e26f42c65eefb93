"""Drawing our designs of signs: exactly for the simulator, and with random variations for training."""

import functools
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from data.signs import designs

Drawing = NDArray[np.uint8]  # square RGBA; the sign touches all four sides

CANVAS_PX = 200
PX_PER_UNIT = CANVAS_PX / 100
RAISED_UNITS, RAISED_ZOOM = 18.0, 1.4
COLOURS = {
    "white": (250, 250, 250),
    "black": (20, 20, 20),
    "grey": (105, 105, 105),
    "red": (205, 25, 30),
    "blue": (15, 80, 170),
    "yellow": (245, 195, 25),
    "green": (15, 140, 80),
}
# Matplotlib's fonts, and "" for Pillow's own, each with how much its strokes are thickened.
FONTS = (("", 1), ("", 2), ("DejaVuSans", 1), ("DejaVuSans", 2), ("DejaVuSans-Bold", 0), ("DejaVuSansMono-Bold", 0))
YELLOW_FIELDS = 0.05  # the share of red-rimmed signs drawn as in Sweden or Poland
SYMBOLS = "ABEFGHKMRWZ&%#?€✈☎☂☃♞♜♠♣♥♫⚓⚒⚑⚖⚙✂✉✚✖☠☢☯♿⌂★☾♨⚔☕"
WORDS = ("ZONE", "TAXI", "BUS", "EXIT", "SLOW", "ZOLL", "ONLY", "AHEAD", "ROAD", "WAY")


def draw_sign(label: int, size_px: int = 64, random: np.random.Generator | None = None) -> Drawing:
    """One of the 43 classes. With `random`, its colours, lettering and proportions vary."""
    design = designs.KNOWN[label]
    if random is not None and label in designs.VARIANTS and random.random() < 0.35:
        design = random.choice(designs.VARIANTS[label])
    drawing = _draw(design, size_px, random)
    mirrored = random is not None and label in designs.FACING_EITHER_WAY and random.random() < 0.25
    return drawing[:, ::-1].copy() if mirrored else drawing


def draw_other_sign(size_px: int, random: np.random.Generator) -> Drawing:
    """A sign outside the 43 classes: a real one, or an invented one."""
    if random.random() < 0.7:
        family = designs.OTHERS[max(0, int(random.integers(-1, len(designs.OTHERS))))]  # limits twice as often
        return _draw(random.choice(family), size_px, random)
    boards = [f"{colour}; {designs.BOARD}; white; {designs.BORDER}" for colour in ("green", "red", "blue")]
    plate = random.choice([designs.RING, designs.DISC, designs.AMERICAN, designs.WHITE_BOARD, random.choice(boards)])
    symbol = random.choice(list(SYMBOLS))
    words = f"text 24 30 76 47 {random.choice(WORDS)}; text 24 53 76 70 {random.choice(WORDS)}"
    design = random.choice(
        [f"{designs.TRIANGLE}; text 36 55 64 84 {symbol}", f"{plate}; text 28 28 72 72 {symbol}", f"{plate}; {words}"],
        p=[0.3, 0.45, 0.25],
    )
    return _draw(design, size_px, random)


@functools.cache
def _lettering(word: str, face: str, thickening: int) -> Image.Image:
    if face or not word.isascii():
        matplotlib = find_spec("matplotlib")  # found without importing it, which is slow
        assert matplotlib and matplotlib.origin
        face = face if word.isascii() else "DejaVuSans"
        path = Path(matplotlib.origin).with_name("mpl-data") / "fonts" / "ttf" / f"{face}.ttf"
        font: ImageFont.FreeTypeFont | ImageFont.ImageFont = ImageFont.truetype(path, 64)
    else:
        font = ImageFont.load_default(64)
    mask = Image.new("L", (80 * len(word) + 40, 110))
    ImageDraw.Draw(mask).text((10, 10), word, 255, font, stroke_width=thickening)
    return mask.crop(mask.getbbox())


def _draw(design: str, size_px: int, random: np.random.Generator | None) -> Drawing:
    def vary(spread: float, count: int = 1) -> NDArray[np.float64]:
        return np.zeros(count) if random is None else random.uniform(-spread, spread, count)

    palette = {name: np.clip(rgb + vary(22, 3) * (np.ptp(rgb) > 0) + vary(20), 0, 255) for name, rgb in COLOURS.items()}
    font = FONTS[1 if random is None else random.integers(len(FONTS))]
    weight, zoom, shift = 1 + vary(0.25)[0], 1 + vary(0.09, 2), vary(1.5, 2)
    if random is not None and random.random() < YELLOW_FIELDS:
        design = design.replace("white; dot 50 50 37", "yellow; dot 50 50 37").replace(
            "white; fill 50 25", "yellow; fill 50 25"
        )
    image = Image.new("RGBA", (CANVAS_PX, CANVAS_PX), (*COLOURS["grey"], 0))
    pen = ImageDraw.Draw(image)
    centre, lift, ink = np.array([50.0, 50.0]), 0.0, (0, 0, 0)

    def place(values: list[str]) -> NDArray[np.float64]:
        points = np.array(values, np.float64).reshape(-1, 2)
        if np.abs(points - centre).max() < 44:  # a pictogram, since the plate must keep to its square
            points = (points - centre) * zoom + centre + shift + vary(0.7, points.size).reshape(-1, 2)
        return np.asarray(((points - centre - (0, lift)) * (RAISED_ZOOM if lift else 1) + centre) * PX_PER_UNIT)

    def circle(point: NDArray[np.float64], radius_px: float, width_px: int = 0) -> None:
        pen.circle(point.tolist(), radius_px, None if width_px else ink, ink, width_px)

    for kind, *values in map(str.split, design.split(";")):
        scale = PX_PER_UNIT * (RAISED_ZOOM if lift else 1)
        if kind in palette:
            ink, lift = tuple(palette[kind].astype(int)), 0.0
        elif kind == "raised":  # a triangle's pictogram, moved to the middle and enlarged
            lift = RAISED_UNITS
        elif kind == "fill":
            pen.polygon(place(values).ravel().tolist(), ink)
        elif kind in ("dot", "ring"):
            radius = float(values[-1])
            point = place(values[-3:-1])[0] if radius < 30 else centre * PX_PER_UNIT
            radius *= zoom[0] ** 0.6 if radius < 45 else 1
            circle(point, radius * scale, round(float(values[0]) * weight * scale) if kind == "ring" else 0)
        elif kind == "text":
            corner, far_corner = place(values[:4]).astype(int)
            mask = _lettering(values[4], *font).resize(tuple(far_corner - corner), Image.Resampling.BILINEAR)
            image.paste(ink, tuple(corner), mask)
        else:
            width_px, points = float(values[0]) * weight * scale, place(values[1:])
            if kind == "arrow":
                along = (points[-1] - points[-2]) / np.linalg.norm(points[-1] - points[-2]) * width_px
                tip, neck, across = points[-1].copy(), points[-1] - 2.3 * along, along[::-1] * (1.55, -1.55)
                barb = neck - along * max(0.0, 0.3 + vary(0.7)[0])
                pen.polygon(np.ravel([tip, barb + across, neck, barb - across]).tolist(), ink)
                points[-1] = neck + along * 0.4
            pen.line(points.ravel().tolist(), ink, max(1, round(width_px)))
            for point in points[1:-1] if (points[0] != points[-1]).any() else points:
                circle(point, width_px / 2)
    return np.asarray(cv2.resize(np.asarray(image), (size_px, size_px), interpolation=cv2.INTER_AREA), np.uint8)
