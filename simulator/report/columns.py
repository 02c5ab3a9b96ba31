"""Plain text for a terminal: wrapped, or in aligned columns."""

import re
import shutil
import textwrap
from collections.abc import Sequence

from rich.cells import cell_len

_GLUE = "\0"


def width() -> int:
    return min(max(shutil.get_terminal_size((101, 24)).columns - 1, 30), 110)


def height() -> int:
    return max(shutil.get_terminal_size().lines, 25)


def wrapped(text: str, first: str = "", later: str = "") -> list[str]:
    """With these before its first and its later lines. What is to be typed stays on one line."""
    wrapper = textwrap.TextWrapper(
        width(), first, later or " " * len(first), break_on_hyphens=False
    )
    glued = re.sub("`.*?`", lambda code: code[0].replace(" ", _GLUE), text)
    return [line.replace(_GLUE, " ") for line in wrapper.wrap(glued)]


def columns(rows: Sequence[Sequence[str]], align: str) -> list[str]:
    """`align` has `<` or `>` for each column."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(text: str, width: int, side: str) -> str:
        room = " " * (width - cell_len(text))
        return text + room if side == "<" else room + text

    return ["  " + "  ".join(map(padded, row, widths, align)).rstrip() for row in rows]
