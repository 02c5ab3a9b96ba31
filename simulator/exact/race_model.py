"""Pig and Greedy as one game for two, with scores counted in steps of the smallest gain."""

import math
from collections import Counter
from itertools import product
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from simulator.errors import InputError
from simulator.games import pig
from simulator.games.game import RollEffect
from simulator.games.greedy import GreedyRules
from simulator.games.greedy_scoring import DICE, Dice, options_by_roll
from simulator.games.race import CatchUp, RaceRules, RaceTurn, closing_seat

MOST_BYTES = 10**9
LONGEST_ROLL = 20_000  # in steps
BANK, ROLL = -2, -1  # as choices; the others are the options, by their place in `Rolls`
Offers = list[Counter[tuple[RollEffect, ...]]]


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
        offers = _offers(rules)
        self.rules = rules
        self.step = math.gcd(*(o.points for kinds in offers for kind in kinds for o in kind))
        self.rolls = _as_arrays(offers, self.step)
        self.dice = len(offers)
        self.examples, self.taken = _dice_behind(rules, offers)
        self.longest_roll = int(self.rolls.steps.max())
        self.least_risk = float((self.rolls.bust + self.rolls.wipe)[1:].min())
        self.line = -(-rules.finish_line // self.step)
        self.entry = -(-getattr(rules, "entry", 0) // self.step)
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


def _offers(rules: RaceRules) -> Offers:
    """For one die and up: how many rolls offer each set of options."""
    if isinstance(rules, GreedyRules):
        return [
            Counter(_kind(rules, roll) for roll in product(range(1, 7), repeat=dice))
            for dice in range(1, DICE + 1)
        ]
    assert isinstance(rules, pig.PigRules)
    effects = pig.roll_book(rules).effects[rules.dice]
    return [Counter((effect._replace(dice_left=1),) for effect in effects)]


def _kind(rules: GreedyRules, roll: Dice) -> tuple[RollEffect, ...]:
    return tuple(RollEffect(*option) for option in rules.options(roll)) or (RollEffect(),)


def _dice_behind(rules: RaceRules, offers: Offers) -> tuple[list[Dice], list[Dice]]:
    """In Greedy: a roll of each kind, and the dice that each option takes from it."""
    if not isinstance(rules, GreedyRules):
        return [], []
    by_roll = options_by_roll(rules.scoring, rules.hot_dice)
    example = {(len(roll), _kind(rules, roll)): roll for roll in by_roll}
    rolls = [example[n, kind] for n, kinds in enumerate(offers, 1) for kind in kinds]
    rolls = [roll for roll in rolls if by_roll[roll]]
    return rolls, [taken for roll in rolls for taken in by_roll[roll].values()]


def _as_arrays(offers: Offers, step: int) -> Rolls:
    bust, wipe = np.zeros((2, len(offers) + 1))
    kinds_from, chance, options_from = [0, 0], [], [0]
    options: list[RollEffect] = []
    for dice, kinds in enumerate(offers, start=1):
        for kind, count in kinds.items():
            if kind[0].points:
                chance.append(count / kinds.total())
                options += kind
                options_from.append(len(options))
            else:
                (wipe if kind[0].wipes else bust)[dice] += count / kinds.total()
        kinds_from.append(len(chance))
    points, dice_left, hot_dice, must_roll, _ = map(np.array, zip(*options, strict=True))
    kind_arrays = np.array(kinds_from), np.array(chance), np.array(options_from)
    return Rolls(bust, wipe, *kind_arrays, points // step, dice_left, hot_dice, must_roll)
