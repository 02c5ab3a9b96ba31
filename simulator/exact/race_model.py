"""Pig and Greedy as one game for two, with scores counted in steps of the smallest gain."""

from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from simulator.errors import InputError
from simulator.games.race import RaceRules, RaceTurn, closing_seat
from simulator.games.race_game import CatchUp
from simulator.games.throws import BUSTS, WIPES, Throws

MOST_BYTES = 10**9
LONGEST_ROLL = 20_000  # in steps
BANK, ROLL = -2, -1  # as choices; the others are the options, by their place in `Rolls`


class Rolls(NamedTuple):
    """Every roll as arrays. Rolls of as many dice that offer the same options are one kind."""

    bust: NDArray[Any]  # by dice thrown: the chance of losing the turn total, and no more
    wipe: NDArray[Any]  # by dice thrown: the chance of losing the score too
    kinds_from: NDArray[Any]  # by dice thrown: its first kind; the next entry ends its kinds
    chance: NDArray[Any]  # by kind
    options_from: NDArray[Any]  # by kind, in the same way
    steps: NDArray[Any]  # by option, like the rest
    dice_left: NDArray[Any]
    hot_dice: NDArray[Any]
    must_roll: NDArray[Any]


class Start(NamedTuple):
    """The start of a turn. Seats count from 0."""

    seat: int
    score: int
    rival: int


class RaceModel:
    """Pig always throws the same dice, so here they count as one."""

    def __init__(self, rules: RaceRules) -> None:
        self.rules, self.step = rules, rules._throws.step
        self.rolls = _as_arrays(rules._throws)
        self.dice = len(self.rolls.bust) - 1
        self.longest_roll = int(self.rolls.steps.max())
        self.least_risk = float((self.rolls.bust + self.rolls.wipe)[1:].min())
        self.line = -(-rules.finish_line // self.step)
        self.entry = -(-rules.entry // self.step)
        self.margin = int(rules.catch == "beat")

    def is_answered(self, leader: int, first_across: int) -> bool:
        """Whether the rival gets a turn after this seat takes the lead."""
        catch_up, rival = get_args(CatchUp).index(self.rules.catch_up), 1 - leader
        return closing_seat(catch_up, rival, first_across, leader) != rival

    def is_chasing(self, start: Start) -> bool:
        return start.rival >= self.line

    def show(self, start: Start, turn: RaceTurn) -> None:
        turn.seat, turn.players, turn.score = start.seat + 1, 2, start.score * self.step
        turn.best_rival = turn._rivals[0] = start.rival * self.step
        turn.chasing = self.is_chasing(start)
        turn.need = turn.best_rival + self.margin if turn.chasing else self.rules.finish_line

    def refuse_if_large(self, size: int) -> None:
        """`size` is the bytes that a calculation's tables would need."""
        if size > MOST_BYTES:
            raise InputError(
                f"these rules are too large to solve: {self.line:,} scores below the finish line "
                f"need at least {size / 1e9:,.1f} GB of tables, and the limit is "
                f"{MOST_BYTES / 1e9:.0f} GB. Lower `target`"
                + (" or `entry`, or use rounder `scoring`" if self.dice > 1 else "")
            )
        if self.longest_roll > LONGEST_ROLL:
            raise InputError(
                f"these rules are too large to solve: one roll can score {self.longest_roll:,} "
                f"steps of {self.step:,}, and the limit is {LONGEST_ROLL:,}. Use rounder `scoring`"
            )


def _as_arrays(throws: Throws) -> Rolls:
    counts = range(1, throws.dice.most + 1) if throws.sets_aside else [throws.dice.most]
    bust, wipe = np.zeros((2, len(counts) + 1))
    kinds_from, chance, options_from = [0, 0], [], [0]
    options: list[int] = []
    for dice, count in enumerate(counts, start=1):
        ways = throws.ways(count)
        bust[dice], wipe[dice] = ways[BUSTS] / ways.total(), ways[WIPES] / ways.total()
        for offer in (offer for offer in ways if offer > WIPES):
            chance.append(ways[offer] / ways.total())
            options += range(*throws.first_option[offer : offer + 2])
            options_from.append(len(options))
        kinds_from.append(len(chance))
    left = throws.dice_left[options] if throws.sets_aside else np.ones(len(options))
    kind_arrays = np.array(kinds_from), np.array(chance), np.array(options_from)
    steps = throws.points[options].astype(int) // throws.step
    flags = throws.hot_dice[options] != 0, throws.must_roll[options] != 0
    return Rolls(bust, wipe, *kind_arrays, steps, left.astype(int), *flags)
