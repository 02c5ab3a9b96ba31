"""A turn's graph as tables for lanes. A row has four numbers, which a vector fetches at once."""

from typing import Any

import numpy as np

from simulator.engine.endings import ending_of
from simulator.engine.grids import BANKS, BUSTS_OUT, ROLLS_ON, WIPES_OUT
from simulator.games.race import BANKED, BUST
from simulator.games.throws import Throws

# The *effect* of an option. What follows is `UNKNOWN` if it is up to the bot.
POINTS, NODE, FOLLOWS, HOT_DICE = range(4)


def outcome_after(follows: Any) -> Any:
    return max(follows - BUSTS_OUT + BUST, BANKED)


def _table(*columns: Any) -> Any:
    return np.column_stack([*columns, *columns][:4]).astype(np.int32, order="C")


class Effects:
    def __init__(self, throws: Throws) -> None:
        dice, is_end = throws.dice, throws.is_end[throws.node] > 0
        follows = np.select([is_end, throws.must_roll > 0], [BANKS, ROLLS_ON])
        failures = _table([0, 0], [throws.start] * 2, [BUSTS_OUT, WIPES_OUT], [0, 0])
        options = _table(throws.points // throws.step, throws.node, follows, -throws.hot_dice)
        self.by_option = np.concatenate([failures, options])
        self.hands = _table(dice.outcomes, dice.starts)  # by node, and the rest by roll
        firsts = np.array([0, 1, *throws.first_option[2:] + len(failures)])[throws.offers]
        self.offers = _table(throws.offers, firsts)
        self.usual = self.by_option[firsts]  # for a bot that takes the first option
        # For `Turns.follow_limits`: in one word, with what follows in place of the rolls.
        self.brief = ending_of(0, self.usual[:, POINTS], self.usual[:, FOLLOWS])
        if dice.is_by_throw:
            # Only equal effects' first rows are used, so that those stay in the cache.
            rows = self.by_option.view(f"V{self.by_option[0].nbytes}").ravel()
            _, first, kind = np.unique(rows, return_index=True, return_inverse=True)
            usual, rolls = first[kind][firsts], np.arange(len(firsts))
            alias = dice.starts[np.searchsorted(dice.starts[1:-1], rolls, "right")] + dice.aliases
            alias[-1] = 0  # past the last roll
            self.aliases = _table(dice.thresholds, alias, usual, usual[alias])
