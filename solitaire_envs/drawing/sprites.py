"""Small pictures with smooth edges: suits, arrows, words and cards, kept once drawn."""

import cmath
import functools
import math
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from solitaire_envs.drawing.words import is_red

Size = tuple[int, int]

# Red and black differ in lightness too, so that they survive a grey print.
PAPER, WHITE, INK, RED = "#f8f7f3", "#ffffff", "#1c2028", "#cc2936"
FAINT, EDGE, TRACK = "#6f7580", "#a4a9b1", "#e0dfda"
BACK, BACK_LINE = "#2b4f7e", "#6787b0"
JUST_MOVED, ACCENT, GOOD = "#fff0c2", "#cf7a00", "#1f7a4d"

FINE = 4  # Pillow's shapes have hard edges, so they are drawn this much larger and then reduced.
CORNER = 7


@functools.cache
def font(size: int) -> Any:
    """The typeface that Pillow carries with it. It has no suits or arrows."""
    return ImageFont.load_default(size)


def ink_of(label: str) -> str:
    return RED if is_red(label) else INK


def _curve(*points: complex) -> list[complex]:
    """Points along a chain of cubic Bézier curves."""
    path = []
    for start in range(0, len(points) - 1, 3):
        a, b, c, d = points[start : start + 4]
        for t in (step / 16 for step in range(17)):
            path.append((1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d)
    return path


def _mirrored(half: list[complex]) -> list[complex]:
    return half + [-point.conjugate() for point in reversed(half)]


def _disc(centre: complex, radius: float) -> list[complex]:
    return [centre + cmath.rect(radius, step * math.tau / 48) for step in range(48)]


# Outlines within a square from -50 to 50, as x + y * 1j with y downwards.
_STEM = _mirrored(_curve(3 + 0j, 3 + 28j, 8 + 42j, 19 + 48j))
_HEART = _curve(-25j, 7 - 52j, 47 - 51j, 47 - 18j, 47 + 6j, 14 + 26j, 47j)
_SPADE = _curve(-49j, 14 - 28j, 44 - 12j, 44 + 10j, 44 + 36j, 10 + 38j, 16j)
_LEAVES = [_disc(-26j, 22), _disc(-25 + 9j, 22), _disc(25 + 9j, 22), _disc(0j, 12)]
_ARROW = [-40 - 42j, 42 + 0j, -40 + 42j, -22 + 0j]
_SHAPES = {
    "♠": [_mirrored(_SPADE), _STEM],
    "♥": [_mirrored(_HEART)],
    "♦": [_mirrored(_curve(-50j, 12 - 30j, 25 - 14j, 40 + 0j, 25 + 14j, 12 + 30j, 50j))],
    "♣": [*_LEAVES, _STEM],
    **{arrow: [[point * 1j**turn for point in _ARROW]] for turn, arrow in enumerate("→↓←↑")},
}


def _blank(size: Size) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.new("RGBA", (size[0] * FINE, size[1] * FINE))
    return image, ImageDraw.Draw(image)


def _draw_shape(
    pen: ImageDraw.ImageDraw, shape: str, centre: complex, size: float, ink: str
) -> None:
    for outline in _SHAPES[shape]:
        points = [(centre + point * size / 100) * FINE for point in outline]
        pen.polygon([(point.real, point.imag) for point in points], ink)


def _draw_panel(pen: ImageDraw.ImageDraw, size: Size, fill: str, edge: str, inset: int = 0) -> None:
    left, right, bottom = inset * FINE, (size[0] - inset) * FINE - 1, (size[1] - inset) * FINE - 1
    corner = max(min(CORNER, min(size) // 4) - inset, 2) * FINE
    pen.rounded_rectangle((left, left, right, bottom), corner, fill, edge, FINE)


@functools.cache
def symbol(shape: str, size: int, ink: str) -> Image.Image:
    """A suit or an arrow."""
    image, pen = _blank((size, size))
    _draw_shape(pen, shape, complex(size, size) / 2, size, ink)
    return image.reduce(FINE)


@functools.lru_cache(maxsize=512)
def lettering(words: str, size: int, ink: str) -> Image.Image:
    """Words, with their baseline `size` from the top."""
    large = font(size * FINE)
    image, pen = _blank((math.ceil(large.getlength(words) / FINE) + 1, size * 3 // 2))
    pen.text((0, size * FINE), words, ink, large, "ls")
    return image.reduce(FINE)


@functools.lru_cache(maxsize=512)
def panel(size: Size, fill: str = PAPER, edge: str = EDGE) -> Image.Image:
    """A rounded rectangle; by default, the place for a card."""
    image, pen = _blank(size)
    _draw_panel(pen, size, fill, edge)
    return image.reduce(FINE)


@functools.cache
def back(size: Size) -> Image.Image:
    image, pen = _blank(size)
    _draw_panel(pen, size, BACK, PAPER)
    if size[1] >= size[0]:
        _draw_panel(pen, size, BACK, BACK_LINE, inset=4)
    return image.reduce(FINE)


@functools.lru_cache(maxsize=1024)
def face(label: str, size: Size, just_moved: bool = False) -> Image.Image:
    """A face-up card, with its name where a fan leaves it in sight. A low one is only its name."""
    image, pen = _blank(size)
    _draw_panel(pen, size, *((JUST_MOVED, ACCENT) if just_moved else (WHITE, EDGE)))
    (width, height), rank, suit, ink = size, label[:-1], label[-1], ink_of(label)
    whole = height >= width
    letters = 21 if whole else min(17, height - 1)
    rank_width, suit_size = font(letters * FINE).getlength(rank) / FINE, 0.76 * letters
    left = 7 if whole else (width - rank_width - suit_size - 2) / 2
    middle = 13 if whole else height / 2
    baseline = (left * FINE, (middle + 0.35 * letters) * FINE)
    pen.text(baseline, rank, ink, font(letters * FINE), "ls", stroke_width=letters // 10)
    _draw_shape(pen, suit, complex(left + rank_width + 2 + suit_size / 2, middle), suit_size, ink)
    if whole:
        _draw_shape(pen, suit, complex(width / 2, height / 2 + 10), width / 2, ink)
    return image.reduce(FINE)
