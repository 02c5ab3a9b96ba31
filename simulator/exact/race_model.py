"""Any race as a game for two, with scores counted in the largest step that keeps them whole."""

import math
from functools import cached_property
from itertools import islice, pairwise
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from simulator.errors import InputError
from simulator.games.dice import Throw, throws_of
from simulator.games.race import RaceRules, RaceTurn, closing_seat
from simulator.games.race_game import CatchUp, RaceGame
from simulator.games.throws import BUSTS, WIPES, Throws

MOST_BYTES = 10**9
LONGEST_ROLL = 20_000  # in steps
BANK, ROLL = -2, -1  # as choices; the others are the options, by their place in `Rolls`


# The rules of every race that the solvers follow. Each must be in the key in `solutions.py` too.
_FOLLOWED = {
    *("target", "finish", "catch_up", "catch", "dice", "faces", "entry", "hot_dice"),
    *("least_bank", "head_start", "handicap"),
}


class Rolls(NamedTuple):
    """Every roll as arrays. Rolls of as many dice that offer the same options are one kind."""

    bust: NDArray[Any]  # by dice thrown: the chance of losing the turn total, and no more
    wipe: NDArray[Any]  # by dice thrown: the chance of losing the score too
    kinds_from: NDArray[Any]  # by dice thrown: its first kind; the next entry ends its kinds
    chance: NDArray[Any]  # by kind
    offer: NDArray[Any]  # by kind: its number in `Throws`
    options_from: NDArray[Any]  # by kind, as `kinds_from` is by dice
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
    """In a game that sets no dice aside, they count as one die."""

    def __init__(self, rules: RaceRules) -> None:
        for name in RaceGame.__annotations__.keys() - _FOLLOWED - {"presets"}:
            if getattr(rules, name) != getattr(RaceGame, name):
                raise InputError(f"best play and exact chances are not known under `{name}`.")
        self.rules, self.throws, starts = rules, rules._throws, rules._starts(2)
        self.step = 1 if rules._handicap else math.gcd(self.throws.step, *starts)
        most = self.throws.dice.most
        self.thrown = [0, *range(1, most + 1)] if self.throws.sets_aside else [0, most]
        self.dice = len(self.thrown) - 1
        self.in_play = [self.thrown.index(count) for count in self.throws.in_play]
        self.rolls = _as_arrays(self.throws, self.thrown, self.step)
        self.longest_roll = int(self.rolls.steps.max())
        self.line, self.entry, self.least_bank = (
            -(-points // self.step) for points in (rules.finish_line, rules.entry, rules.least_bank)
        )
        self.margin = int(rules.catch == "beat")
        self.opening = Start(0, starts[0] // self.step, starts[1] // self.step)
        self._catch_up = get_args(CatchUp).index(rules.catch_up)

    @cached_property
    def offers(self) -> list[list[tuple[float, list[tuple[int, int, bool]]]]]:
        """For plain Python, by dice: each kind's chance and its steps, dice left and must-rolls."""
        rolls = self.rolls
        columns = rolls.steps, rolls.dice_left, rolls.must_roll
        options = list(zip(*(column.tolist() for column in columns), strict=True))
        by_kind = (options[first:stop] for first, stop in pairwise(rolls.options_from))
        kinds = list(zip(rolls.chance.tolist(), by_kind, strict=True))
        return [kinds[first:stop] for first, stop in pairwise(rolls.kinds_from)]

    def least(self, score: Any) -> Any:
        """The least total that may be banked on a score, or on each of an array."""
        return self.least_bank + (score == 0) * max(self.entry - self.least_bank, 0)

    def need(self, start: Start) -> int:
        return start.rival + self.margin if self.is_chasing(start) else self.line

    def is_answered(self, leader: int, first_across: int) -> bool:
        """Whether the rival gets a turn after this seat takes the lead."""
        rival = 1 - leader
        return bool(closing_seat(self._catch_up, rival, first_across, leader) != rival)

    def is_chasing(self, start: Start) -> bool:
        return start.rival >= self.line

    def show(self, start: Start, turn: RaceTurn) -> None:
        turn.seat, turn.players, turn.score = start.seat + 1, 2, start.score * self.step
        turn.best_rival = turn._rivals[0] = start.rival * self.step
        turn.chasing = self.is_chasing(start)
        turn.need = turn.best_rival + self.margin if turn.chasing else self.rules.finish_line

    def example(self, kind: int) -> Throw:
        """The highest throw of a kind."""
        count = self.thrown[int(np.searchsorted(self.rolls.kinds_from, kind, "right")) - 1]
        number = np.flatnonzero(self.throws.offer_of[count] == self.rolls.offer[kind])[-1]
        return next(islice(throws_of(self.throws.dice.faces, count), number, None))

    def refuse_if_large(self, size: int) -> None:
        """`size` is the bytes that a calculation's tables would need."""
        if self.rules._handicap:
            cure = "leave the handicap out, which makes every single point a score"
        else:
            cure = f"use rounder {'points' if self.step == self.throws.step else '`head_start`'}"
        if size > MOST_BYTES:
            bounds = [f"`{name}`" for name in ("entry", "least_bank") if getattr(self, name)]
            raise InputError(
                f"these rules are too large to solve: {self.line:,} scores below the finish line "
                f"need at least {size / 1e9:,.1f} GB of tables, and the limit is "
                f"{MOST_BYTES / 1e9:.0f} GB. Lower {' or '.join(['`target`', *bounds])}, or {cure}"
            )
        if self.longest_roll > LONGEST_ROLL:
            raise InputError(
                f"these rules are too large to solve: one roll can score {self.longest_roll:,} "
                f"steps of {self.step:,}, and the limit is {LONGEST_ROLL:,}. {cure.capitalize()}"
            )

    def refuse_if_long(self, size: int) -> None:
        """`size` is the bytes that it would take to follow one turn."""
        if size > MOST_BYTES:
            raise InputError(
                "these rules are too large to solve: a turn can go on too long to follow it in "
                f"{MOST_BYTES / 1e9:.0f} GB. Make a bust likelier, or use rounder points"
            )


def _as_arrays(throws: Throws, thrown: list[int], step: int) -> Rolls:
    bust, wipe = np.zeros((2, len(thrown)))
    kinds_from, chance, offers, options_from = [0, 0], [], [], [0]
    options: list[int] = []
    for dice, count in enumerate(thrown[1:], start=1):
        ways = throws.ways(count)
        falls = ways.total()
        bust[dice], wipe[dice] = ways[BUSTS] / falls, ways[WIPES] / falls
        for offer in (offer for offer in ways if offer > WIPES):
            chance.append(ways[offer] / falls)
            offers.append(offer)
            options += range(*throws.first_option[offer : offer + 2])
            options_from.append(len(options))
        kinds_from.append(len(chance))
    by_kind = np.array(kinds_from), np.array(chance), np.array(offers), np.array(options_from)
    columns = throws.points, throws.dice_left, throws.hot_dice, throws.must_roll
    points, left, hot_dice, must_roll = (column[options].astype(int) for column in columns)
    left = np.searchsorted(thrown, left)
    return Rolls(bust, wipe, *by_kind, points // step, left, hot_dice, must_roll)
