"""Sets of a run's games, by their numbers in it."""

import bisect
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Span = tuple[int, int]  # the first game, and the first after it

_MOST_TOGETHER = 256  # tables, unless each is played whole
_FEWEST_AT_EACH = 512  # games, unless a job is smaller


class Box(NamedTuple):
    """The same games at some tables in a row, which therefore throw the same dice."""

    first: int  # at the first table
    each: int
    tables: int
    step: int  # from one table's first game to the next's

    @property
    def games(self) -> int:
        return self.each * self.tables

    @property
    def starts(self) -> range:
        return range(self.first, self.first + self.tables * self.step, self.step)

    def cut(self, size: int, is_in_order: bool) -> list["Box"]:
        """A part of about so many games, and then the rest."""
        together = 1 if is_in_order else min(self.tables, _MOST_TOGETHER)
        each = min(self.each, size, max(size // together, _FEWEST_AT_EACH))
        tables = min(size // each, self.tables if each == self.step else together)
        first, step = self.first, self.step
        parts = [Box(first, each, tables, step)]
        parts += [Box(first + each, self.each - each, tables, step)]
        parts += [Box(first + tables * step, self.each, self.tables - tables, step)]
        return [part for part in parts if part.games]

    def before(self, game: float) -> "Box | None":
        """Without the tables at which it begins no earlier."""
        tables = bisect.bisect_left(self.starts, game)
        return self._replace(tables=tables) if tables else None


def boxes_of(spans: Iterable[Span], origin: int, step: int) -> list[Box]:
    """Where tables of `step` games follow one another from `origin` on."""
    pieces = sorted(
        (max(first - start, 0), min(last - start, step), start)
        for first, last in spans
        if first < last
        for start in range(first - (first - origin) % step, last, step)
    )
    boxes: list[Box] = []
    for first, last, start in pieces:
        if boxes and (boxes[-1].starts.stop, boxes[-1].each) == (start + first, last - first):
            boxes[-1] = boxes[-1]._replace(tables=boxes[-1].tables + 1)
        else:
            boxes.append(Box(start + first, last - first, 1, step))
    return boxes


def without(spans: Sequence[Span], parts: Sequence[Span]) -> list[Span]:
    """Each part lies within one of the spans."""
    firsts = sorted([*(first for first, _ in spans), *(last for _, last in parts)])
    lasts = sorted([*(last for _, last in spans), *(first for first, _ in parts)])
    return [(first, last) for first, last in zip(firsts, lasts, strict=True) if first < last]
