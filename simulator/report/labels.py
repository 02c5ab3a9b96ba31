"""Long names, on a few short lines that keep the parts in which they differ."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rich.cells import cell_len

LINE = 22  # letters, for which a phone has room beside a chart
_GAP = "… "
_WORD = re.compile(r"[^ (]{0,19}[ (]|[^ (]{1,20}$|[^ (]{0,10}_|.{1,10}", re.DOTALL)


def lines_of(names: Sequence[str], width: int = LINE, most: int = 3) -> dict[str, list[str]]:
    """Of each name that is too long for one line."""
    words = {name: _WORD.findall(name) for name in names if cell_len(name) > width}
    return {name: _fitted(own, [*words.values()], width, most) for name, own in words.items()}


def on_one_line(names: Sequence[str], width: int) -> list[str]:
    lines = lines_of(names, width, 1)
    return [" ".join(lines.get(name, [name])) for name in names]


def _fitted(words: list[str], rivals: list[list[str]], width: int, most: int) -> list[str]:
    """Drops words from the end, but never the first in which it differs from a rival."""
    needed = {0} | {_first_difference(words, rival) for rival in rivals}
    for end in range(len(words), 0, -1):
        kept = [word if at < end or at in needed else _GAP for at, word in enumerate(words)]
        lines = _filled(kept, width)
        if len(lines) <= most:
            break
    return lines


def _first_difference(words: list[str], rival: list[str]) -> int:
    pairs = zip(words, [*rival, ""], strict=False)
    return next((at for at, (ours, theirs) in enumerate(pairs) if ours != theirs), 0)


def _filled(words: list[str], width: int) -> list[str]:
    lines = [""]
    for before, word in pairwise(["", *words]):
        if before == word == _GAP:
            continue
        if cell_len((lines[-1] + word).rstrip()) > width:
            lines.append("")
        lines[-1] += word
    return [line.strip() for line in lines]
