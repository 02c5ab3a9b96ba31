"""Two bots' chances in one round of Basic Dice: follow the chance of every hand."""

from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.compiler.program import CompiledMethod
from simulator.engine.heartbeat import Heartbeat
from simulator.exact.basic_dice_model import (
    LEADING,
    Best,
    hands_for,
    rolls_allowed,
    show,
    wins_and_ties,
)
from simulator.exact.guard import require_equal
from simulator.exact.phrases import key_fields
from simulator.exact.player import ExactPlayer, settled
from simulator.games.basic_dice import BasicDiceRules, BasicDiceTurn
from simulator.games.basic_dice_hands import HANDS, KEEP_ALL
from simulator.games.board import KEEP, SHOULD_ROLL

TRACKED = {
    *("players", "players_left", "players_after", "rolls", "rolls_allowed"),
    *("_dice", "count", "face", "best_count", "best_face", "best_rolls"),
}
_CHECKED_SHARE = 0.02  # of a follower's decisions. The lead's are few, and all are checked


class Contender:
    def __init__(self, bot: ExactPlayer, turn: BasicDiceTurn, heartbeat: Heartbeat) -> None:
        self.turn, self._bot, self._heartbeat = turn, bot, heartbeat
        self._compiled, self._draw = CompiledMethod(self._ask), Random(0)

    def kept(self) -> int:
        """A bit for each die that it keeps at `turn`."""
        kept, turn = settled(self._compiled, [self._bot], self._heartbeat), self.turn
        is_checked = turn.is_lead or self._draw.random() < _CHECKED_SHARE
        if is_checked and (plain := _kept(self._bot.in_python())) != kept:
            self._bot.audit()
            where = {name: getattr(turn, name) for name in ("dice", *key_fields(turn.rules))}
            require_equal("the bits of the dice kept", where, kept, plain)
        return kept

    def _ask(self) -> int:
        return _kept(self._bot)


def _kept(bot: ExactPlayer) -> int:
    return bot.ask(KEEP) if bot.ask(SHOULD_ROLL) else KEEP_ALL


class Decision(NamedTuple):
    best: Best
    rolls: int
    hand: int
    keep: int
    chance: float  # that a round comes to it


class Round(NamedTuple):
    lead_wins: float
    follower_wins: float
    ties: float
    lead_decisions: list[Decision]
    follower_decisions: list[Decision]


def play_round(rules: BasicDiceRules, lead: Contender, follower: Contender) -> Round:
    hands, wins, ties = hands_for(rules), 0.0, 0.0
    led: list[Decision] = []
    followed: list[Decision] = []
    for allowed, made in _play_turn(rules, lead, LEADING, 1.0, led).items():
        for count, face in hands.ranks():
            best, chance = (count, face, allowed), made[hands.of_rank(count, face)].sum()
            for rolls, reply in _play_turn(rules, follower, best, chance, followed).items():
                is_win, is_tie = wins_and_ties(rules, best, rolls)
                wins, ties = wins + reply[is_win].sum(), ties + reply[is_tie].sum()
    return Round(1 - wins - ties, wins, ties, led, followed)


def _play_turn(
    rules: BasicDiceRules, bot: Contender, best: Best, chance: float, decisions: list[Decision]
) -> dict[int, NDArray[Any]]:
    """The chance of ending on each hand, by the rolls made."""
    hands = hands_for(rules)
    ends = {1: chance * hands.first_roll}
    for rolls in range(1, rolls_allowed(rules, best)):
        held, ends[rolls + 1] = ends[rolls], np.zeros(len(HANDS))
        for hand in np.flatnonzero(held).tolist():
            show(bot.turn, best, rolls, hand)
            keep = bot.kept()
            decisions.append(Decision(best, rolls, hand, keep, held[hand]))
            if keep != KEEP_ALL:
                ends[rolls + 1] += held[hand] * hands.becomes[hands.kept[hand, keep]]
                held[hand] = 0
    return ends
