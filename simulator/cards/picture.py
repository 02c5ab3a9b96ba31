"""Best play beside a card: how often each makes a move, by the move's size and the standing."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from simulator.cards.card import ANSWER, BONUS, LIMIT
from simulator.cards.losses import Choices
from simulator.cards.measures import AHEAD, BEHIND
from simulator.cards.rules import Lines
from simulator.cards.search import EASY, ROUND, nearest

_COLUMNS = 14
_FEWEST = 3  # moves, for a cell to be shown
CAPTIONS = {
    LIMIT: ("How often each banks, before the goal is in reach", "turn total"),
    ANSWER: ("How often each gives an answer, when it is on offer", "answer"),
    BONUS: ("How often each takes an option, when it is on offer", "points"),
}


class Row(NamedTuple):
    group: str
    standing: str
    shares: list[list[float | None]]  # of best play and of the card, by column


class Picture(NamedTuple):
    caption: str
    axis: str
    columns: list[str]
    rows: list[Row]


def picture_of(choices: Choices, lines: Lines) -> Picture:
    rows, sizes, *players = choices.moves(choices.values(lines))
    lows = np.unique(sizes).tolist()
    if len(lows) > _COLUMNS and not lines.dial.answers:  # the root spreads them over the long tail
        marks = np.quantile(sizes, np.sqrt(np.arange(1, _COLUMNS) / _COLUMNS))
        lows = sorted({lows[0], *(nearest(ROUND, mark) for mark in marks)})
    columns, weights = np.searchsorted(lows, sizes, "right") - 1, choices.weights[rows]

    def shares(is_here: Any, is_made: Any) -> list[float | None]:
        cells = (is_here & (columns == column) for column in range(len(lows)))
        return [
            float(np.average(is_made[cell], weights=weights[cell]))
            if cell.sum() >= _FEWEST
            else None
            for cell in cells
        ]

    found = [
        Row(group, standing, [shares(is_here[rows], is_made) for is_made in players])
        for group, standing, is_here in _situations(choices, lines)
        if is_here.any()
    ]
    return Picture(*CAPTIONS[lines.dial.name], [*map(lines.dial.words, lows)], found)


def _situations(choices: Choices, lines: Lines) -> Iterator[tuple[str, str, Any]]:
    lead, (_, measure, keys) = choices.columns[AHEAD] - choices.columns[BEHIND], lines.start
    gap = nearest(EASY, np.abs(lead).mean())
    standings = {
        f"{gap:,} or more behind": lead <= -gap,
        "close": abs(lead) < gap,
        f"{gap:,} or more ahead": lead >= gap,
    }
    groups = {measure.clause("", key): choices.columns[measure] == key for key in keys if measure}
    for group, is_in_group in (groups or {"": True}).items():
        for standing, stands_so in standings.items():
            yield group, standing, is_in_group & stands_so
