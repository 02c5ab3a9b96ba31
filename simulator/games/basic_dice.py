"""Basic Dice: the high hand of each round is excused, and the last player left buys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np

from simulator.errors import InputError
from simulator.games.basic_dice_hands import (
    DICE,
    HANDS,
    KEEP_ALL,
    OUTCOMES,
    as_nibbles,
    counts_toward,
    hand_of,
    hand_tables,
    strength,
)
from simulator.games.board import KEEP, MAX_PLAYERS, SHOULD_ROLL, Board, Host
from simulator.games.dice import turn_address
from simulator.games.position_rules import values_for
from simulator.games.positions import checked_fields, count_of, require_agreement
from simulator.games.rules import Range
from simulator.games.strategy import Strategy
from simulator.games.turn import Turn, with_fields

STOOD, OUT_OF_ROLLS = range(2)
PIDDLE = 16  # the roll number at which a turn's piddle dice begin

# A group of players is a number with one bit for each seat.
SIZE_OF = tuple(group.bit_count() for group in range(1 << MAX_PLAYERS))
FIRST_OF = tuple((group & -group).bit_length() - 1 for group in range(1 << MAX_PLAYERS))


@dataclass(frozen=True)
class BasicDiceRules:
    max_rolls: Annotated[int, Range(1, 5)] = 3
    ones_wild: bool = True
    ties: Literal["roll_off", "first"] = "roll_off"


@with_fields
class BasicDiceTurn(Turn):
    """The position in which a Basic Dice bot decides."""

    rules: BasicDiceRules
    count: int
    face: int
    rolls_allowed: int
    best_count: int
    best_face: int
    best_rolls: int
    players_after: int
    players_left: int
    _dice: int

    def __init__(self, *, rules: Mapping[str, Any] | None = None, **fields: Any) -> None:
        """A position for a unit test. It needs `dice`; `rules` are changes to the house rules."""
        fields = checked_fields(self, fields)
        vars(self)["rules"] = BasicDiceRules(**values_for(BasicDiceRules(), rules))
        dice = tuple(sorted(map(int, fields.pop("dice", ()))))
        if dice not in HANDS:
            raise InputError("give five dice from 1 to 6, as in `dice=(1, 5, 5, 2, 3)`.")
        (count, face), most = hand_of(dice, self.rules.ones_wild), self.rules.max_rolls
        best_count = count_of(fields, "best_count", 0, DICE)
        best_face = count_of(fields, "best_face", 0, 6)
        if bool(best_count) != bool(best_face):
            raise InputError("a hand to beat needs both `best_count` and `best_face`.")
        usual = count_of(fields, "best_rolls", 0, most) or most
        allowed = count_of(fields, "rolls_allowed", usual, most, least=1)
        players = count_of(fields, "players", 2, MAX_PLAYERS, least=2)
        self._set(_dice=as_nibbles(dice), count=count, face=face, players=players)
        self._set(rolls=count_of(fields, "rolls", 1, allowed), rolls_allowed=allowed)
        self._set(best_count=best_count, best_face=best_face)
        self._set(best_rolls=count_of(fields, "best_rolls", allowed, allowed) if best_count else 0)
        after = 0 if best_count else players - 1
        self._set(players_after=count_of(fields, "players_after", after, MAX_PLAYERS - 1))
        self._set(players_left=count_of(fields, "players_left", players, MAX_PLAYERS, least=2))
        require_agreement(self, fields)

    @property
    def dice(self) -> tuple[int, int, int, int, int]:
        """The five dice, lowest first."""
        dice = self._dice
        return dice & 15, dice >> 4 & 15, dice >> 8 & 15, dice >> 12 & 15, dice >> 16

    @property
    def is_lead(self) -> bool:
        return self.best_count == 0

    @property
    def beats_best(self) -> bool:
        best = strength(self.best_count, self.best_face, self.best_rolls)
        return strength(self.count, self.face, self.rolls) > best


class BasicDiceStrategy(Strategy):
    """Subclass this to write a Basic Dice bot."""

    def should_roll(self, turn: BasicDiceTurn) -> bool:
        """True to roll again, False to stand."""
        raise NotImplementedError("it has no should_roll method")

    def keep(self, turn: BasicDiceTurn) -> Sequence[bool]:
        """True for each of `turn.dice` to keep: by default, those that count toward the hand."""
        (a, b, c, d, e), face, wild = turn.dice, turn.face, turn.rules.ones_wild
        return (
            counts_toward(a, face, wild),
            counts_toward(b, face, wild),
            counts_toward(c, face, wild),
            counts_toward(d, face, wild),
            counts_toward(e, face, wild),
        )


class BasicDice(Board):
    turn: BasicDiceTurn

    def __init__(self, rules: BasicDiceRules, players: int, max_turns: int, turn: Any, host: Host):
        super().__init__(rules, players, max_turns, turn, host)
        self.max_rolls = rules.max_rolls
        self.roll_off = rules.ties == "roll_off"
        self.thrown, self.kept, self.hand, self.facts = hand_tables(rules.ones_wild)
        self.turn_numbers = np.ones(MAX_PLAYERS, np.int64)

    def play(self) -> bool:
        self.turns = self.rounds = 0
        for seat in range(MAX_PLAYERS):
            self.turn_numbers[seat] = 1
        left = (1 << self.players) - 1
        for place in range(1, self.players):
            self.turn.players_left = SIZE_OF[left]
            high = left
            while SIZE_OF[high] > 1:
                high = self.play_round(high)
            if not high:
                return False
            self.places[FIRST_OF[high]] = place
            self.host.tell("excused", FIRST_OF[high])
            left -= high
        self.places[FIRST_OF[left]] = self.players
        return True

    def play_round(self, group: int) -> int:
        """Returns those who hold the high hand, or nobody if the turns run out."""
        turn, seat = self.turn, self.piddle(group)
        if self.rounds == 0:
            self.first_seat = seat
        self.rounds += 1
        turn.players = SIZE_OF[group]
        turn.rolls_allowed = self.max_rolls
        turn.best_count = turn.best_face = turn.best_rolls = 0
        high = best = 0
        for played in range(turn.players):
            if self.turns == self.max_turns:
                return 0
            turn.players_after = turn.players - played - 1
            self.play_turn(seat)
            if played == 0:
                turn.rolls_allowed = turn.rolls
            made = strength(turn.count, turn.face, turn.rolls)
            if made > best:
                high, best = 1 << seat, made
                turn.best_count, turn.best_face, turn.best_rolls = turn.count, turn.face, turn.rolls
            elif made == best and self.roll_off:
                high |= 1 << seat
            seat = self.after(seat)
            while not group >> seat & 1:
                seat = self.after(seat)
        return high

    def piddle(self, group: int) -> int:
        """Returns the seat that leads."""
        self.host.tell("round", self.rounds + 1)
        attempt = PIDDLE
        while SIZE_OF[group] > 1:
            highest, best = 0, 0
            for seat in range(self.players):
                if group >> seat & 1:
                    die = self.host.roll(turn_address(seat, self.turn_numbers[seat]), attempt, 1)
                    self.host.tell("piddle", seat)
                    if die > best:
                        highest, best = 0, die
                    if die == best:
                        highest |= 1 << seat
            group, attempt = highest, attempt + 1
        return FIRST_OF[group]

    def play_turn(self, seat: int) -> None:
        turn = self.turn
        self.begin_turn(seat, self.turn_numbers[seat])
        self.turn_numbers[seat] += 1
        self.host.tell("hand_begun", self.turns, seat)
        kept, dice = 0, DICE
        while True:
            hand = self.hand[kept + self.thrown[OUTCOMES[dice] + self.roll(dice)]]
            turn.count, turn.face = self.facts[hand, 0], self.facts[hand, 1]
            turn._dice = self.facts[hand, 2]
            self.host.tell("hand")
            if turn.rolls == turn.rolls_allowed:
                self.host.tell("out_of_rolls")
                return self.host.count_turn(seat, OUT_OF_ROLLS, turn.rolls)
            keep = self.ask(KEEP) if self.ask(SHOULD_ROLL) else KEEP_ALL
            if keep == KEEP_ALL:
                self.host.tell("stood")
                return self.host.count_turn(seat, STOOD, turn.rolls)
            kept, dice = int(self.kept[hand, keep, 0]), int(self.kept[hand, keep, 1])
            self.host.tell("held", DICE - dice)
