"""Greedy: set scoring dice aside and roll the rest, until you bank or nothing scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from simulator.games.dice import OUTCOMES, as_digits, faces
from simulator.games.game import ROLL_AGAIN, Game, Question, Range, RollBook, RollEffect
from simulator.games.greedy_scoring import (
    DICE,
    MOST_OPTIONS,
    Dice,
    Option,
    Scoring,
    best_turn,
    options_by_roll,
)
from simulator.games.race import (
    BANKED,
    BUST,
    OUTCOME_NAMES,
    Catch,
    CatchUp,
    Finish,
    Race,
    RaceRules,
    RaceTurn,
    Target,
)
from simulator.games.strategy import Strategy
from simulator.games.table import KEEP, SHOULD_ROLL, Host
from simulator.games.turn import with_fields
from simulator.games.twins import IllegalAnswer, compiled_as


@dataclass(frozen=True)
class GreedyRules(RaceRules):
    target: Target = 10_000
    finish: Finish = "reach"
    catch_up: CatchUp = "one_turn"
    catch: Catch = "beat"
    entry: Annotated[int, Range(0, 1_000_000_000)] = 400
    hot_dice: bool = True
    scoring: Scoring = field(default_factory=Scoring)

    def __post_init__(self) -> None:
        most = best_turn(self.scoring, self.hot_dice)
        if most == 0:
            raise ValueError("nothing scores, so nobody can finish. Give some set a value")
        if most < self.entry:
            raise ValueError(
                f"no turn can make more than {most:,.0f} points, so nobody can reach an `entry` "
                f"of {self.entry:,}. Lower `entry`"
            )

    def options(self, dice: Sequence[int]) -> tuple[Option, ...]:
        """What `keep` would be offered after this roll: for building tables in `prepare`."""
        return tuple(options_by_roll(self.scoring, self.hot_dice)[tuple(sorted(dice))])


@with_fields
class GreedyTurn(RaceTurn):
    """The position in which a Greedy bot decides."""

    rules: GreedyRules
    dice_left: int
    hot_dice: bool
    _option_count: int
    _options: Annotated[list[int], MOST_OPTIONS]


class GreedyStrategy(Strategy):
    """Subclass this to write a Greedy bot."""

    def should_roll(self, turn: GreedyTurn) -> bool:
        """True to roll again, False to bank."""
        raise NotImplementedError("it has no should_roll method")

    def keep(self, turn: GreedyTurn, options: Sequence[Option]) -> Option:
        """Choose the dice to set aside. Options come most points first, then fewest dice."""
        return options[0]


class Greedy(Race):
    turn: GreedyTurn

    def __init__(self, rules: GreedyRules, players: int, max_turns: int, turn: Any, host: Host):
        super().__init__(rules, players, max_turns, turn, host)
        self.entry = rules.entry
        self.kinds, self.option_counts, self.options, self.taken = _lookup(
            rules.scoring, rules.hot_dice
        )

    def play_turn(self) -> int:
        turn = self.turn
        turn.dice_left = DICE
        while True:
            kind = self.kinds[OUTCOMES[turn.dice_left] + self.roll(turn.dice_left)]
            if self.option_counts[kind] == 0:
                self.host.tell(": nothing scores")
                return BUST
            choice = self.choose(kind)
            points, turn.dice_left, turn.hot_dice = unpacked(self.options[kind, choice])
            turn.total += points
            self.host.tell(": keeps {:dice} for {}", self.taken[kind, choice], points)
            self.host.tell(", total {}", turn.total)
            may_bank = (turn.score > 0) | (turn.total >= self.entry)
            if turn.dice_left == 0:
                self.host.tell(", and no dice are left")
                return BANKED if may_bank else BUST
            if not may_bank:
                self.host.tell(", and must roll on to reach {}", self.entry)
            elif not self.ask(SHOULD_ROLL):
                return BANKED

    def choose(self, kind: int) -> int:
        if not self.host.has_opinion(self.seat, KEEP) or self.option_counts[kind] == 1:
            return 0
        self.turn.hot_dice = False
        self.turn._option_count = self.option_counts[kind]
        for index in range(MOST_OPTIONS):
            self.turn._options[index] = self.options[kind, index]
        return self.ask(KEEP)


# An option fits one word of the position. Compiled bots read those words as records.
OPTION_RECORD = np.dtype(
    {"names": Option._fields, "formats": ["<i4", "<i2", "?"], "itemsize": 8}, align=True
)


def packed(option: Option) -> int:
    return option.points | option.dice_left << 32 | option.hot_dice << 48


def unpacked(word: int) -> tuple[int, int, bool]:
    return int(word & 0xFFFFFFFF), int(word >> 32 & 0xFFFF), bool(word >> 48)


@compiled_as(lambda words: words.view(OPTION_RECORD))
def _as_options(words: list[int]) -> tuple[Option, ...]:
    return tuple(map(_as_option, words))


@cache
def _as_option(word: int) -> Option:
    return Option(*unpacked(word))


def _find_record(answer: Any, options: Any) -> int:
    for index in range(len(options)):
        if packed(options[index]) == packed(answer):
            return index
    raise ValueError


@compiled_as(_find_record)
def _find_option(answer: object, options: tuple[Option, ...]) -> int:
    if isinstance(answer, Option) and answer in options:
        return options.index(answer)
    raise IllegalAnswer(answer, "one of the options that it was given")


def _ask_keep(bot: GreedyStrategy, turn: GreedyTurn) -> int:
    options = _as_options(turn._options[: turn._option_count])
    return _find_option(bot.keep(turn, options), options)


@cache
def _sorted_rolls(dice: int) -> list[Dice]:
    return [tuple(sorted(faces(roll, dice))) for roll in range(OUTCOMES[dice])]


@cache
def _lookup(scoring: Scoring, hot_dice: bool) -> tuple[NDArray[Any], ...]:
    """Each roll's kind (its dice in any order), at 6 ** dice + roll; then the options by kind."""
    by_roll = options_by_roll(scoring, hot_dice)
    kind_of = {dice: kind for kind, dice in enumerate(by_roll)}
    kinds = np.zeros(2 * OUTCOMES[DICE], np.uint16)
    for dice in range(1, DICE + 1):
        kinds[OUTCOMES[dice] : 2 * OUTCOMES[dice]] = [kind_of[r] for r in _sorted_rolls(dice)]
    options, taken = np.zeros((2, len(by_roll), MOST_OPTIONS), np.int64)
    for kind, offered in enumerate(by_roll.values()):
        options[kind, : len(offered)] = list(map(packed, offered))
        taken[kind, : len(offered)] = list(map(as_digits, offered.values()))
    return kinds, np.count_nonzero(options, axis=1), options, taken


def roll_book(rules: GreedyRules) -> RollBook:
    by_roll = options_by_roll(rules.scoring, rules.hot_dice)
    first = {dice: RollEffect(*next(iter(options), ())) for dice, options in by_roll.items()}
    effects = {n: [first[roll] for roll in _sorted_rolls(n)] for n in range(1, DICE + 1)}
    return RollBook(DICE, rules.entry, effects)


STARTER_BOT = '''\
    """Bank at a limit, but always roll hot dice."""

    limit: int = 350

    def should_roll(self, turn: GreedyTurn) -> bool:
        if turn.would_lead:
            return False
        return turn.chasing or turn.hot_dice or turn.total < self.limit
'''

GREEDY = Game(
    name="greedy",
    title="Greedy",
    rules=GreedyRules,
    table=Greedy,
    strategy=GreedyStrategy,
    turn=GreedyTurn,
    questions=(ROLL_AGAIN, Question("keep", _ask_keep, optional=True)),
    outcomes=OUTCOME_NAMES,
    reference_bot="bank_at",
    starter_bot=STARTER_BOT,
    roll_book=roll_book,
    has_catch_up=True,
)
