"""A screen as a 128 by 64 picture or as 16 by 2 characters. Long text takes several pages."""

import textwrap
import unicodedata
from functools import cache
from typing import TYPE_CHECKING

from enose.panel.screens import Screen

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFont import FreeTypeFont, ImageFont

WIDTH, HEIGHT = 128, 64
COLUMNS = 16
SMALL_COLUMNS = 21
_SPELLED = str.maketrans({"°": "", "±": "+-", "–": "-", "×": "x", "`": "'", "\\": "/", "~": "-"})


def _ascii(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.translate(_SPELLED))
    return "".join(c if " " <= c <= "}" else "?" for c in letters if not unicodedata.combining(c))


def _wrapped(paragraphs: tuple[str, ...], columns: int) -> list[str]:
    return [line for text in paragraphs for line in textwrap.wrap(_ascii(text), columns)] or [""]


def text_lines(screen: Screen, page: int = 0) -> tuple[str, str]:
    """The run number and SIM go beside the main text where they fit, else on the second line."""
    tops = _wrapped((screen.main,), COLUMNS)
    top, beside = tops[page % len(tops)], ""
    below: list[str] = []
    for tag in filter(None, ("SIM" if screen.simulated else "", screen.tag)):
        if len(top) + len(beside) + len(tag) < COLUMNS:
            beside = f"{beside} {tag}"
        else:
            below.append(tag)
    first, *rest = screen.details or ("",)
    alert = [screen.corner] if screen.corner.startswith("!") and screen.progress is not None else []
    lines = _wrapped((" ".join([*below, first]).strip(), *rest, *alert), COLUMNS)
    return top.ljust(COLUMNS - len(beside)) + _ascii(beside), lines[page % len(lines)].ljust(
        COLUMNS
    )


@cache
def _font(size: int | None) -> "FreeTypeFont | ImageFont":
    from PIL import ImageFont

    return ImageFont.load_default(size) if size else ImageFont.load_default_imagefont()


def picture(screen: Screen, page: int = 0) -> "Image":
    from PIL import Image, ImageDraw

    image = Image.new("1", (WIDTH, HEIGHT))
    draw, small = ImageDraw.Draw(image), _font(None)
    left = _ascii(f"{'SIM ' if screen.simulated else ''}{screen.tag}").strip()
    left = left or ("" if screen.corner else "enose")
    corner = _ascii(screen.corner)[: max(0, SMALL_COLUMNS - len(left) - bool(left))]
    draw.text((0, -1), left + corner.rjust(SMALL_COLUMNS - len(left)), 1, small)
    draw.line((0, 11, WIDTH, 11), 1)

    mains = _wrapped((screen.main,), 20)
    main = mains[page % len(mains)]
    size = next((s for s in range(24, 8, -1) if draw.textlength(main, _font(s)) <= WIDTH), 8)
    draw.text((WIDTH // 2, 25), main, 1, _font(size), anchor="mm")

    rows = 2 if screen.progress is None else 1
    lines = _wrapped(screen.details, SMALL_COLUMNS)
    start = page % -(-len(lines) // rows) * rows
    for row, line in enumerate(lines[start : start + rows]):
        draw.text(((WIDTH - 6 * len(line)) // 2, 40 + 11 * row), line, 1, small)
    if screen.progress is not None:
        draw.rectangle((0, 55, WIDTH - 1, HEIGHT - 1), outline=1)
        draw.rectangle((0, 55, round((WIDTH - 1) * screen.progress), HEIGHT - 1), 1)
    return image
