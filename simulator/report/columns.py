"""Plain text in aligned columns."""

from collections.abc import Sequence

from rich.cells import cell_len


def columns(rows: Sequence[Sequence[str]], align: str) -> list[str]:
    """`align` has `<` or `>` for each column."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(text: str, width: int, side: str) -> str:
        room = " " * (width - cell_len(text))
        return text + room if side == "<" else room + text

    return ["  " + "  ".join(map(padded, row, widths, align)).rstrip() for row in rows]
