"""What every game's rules stand on: seats, turns and a host."""

from typing import Any, Protocol

import numpy as np

from simulator.games.dice import turn_address
from simulator.games.turn import Turn, first_draw

MAX_PLAYERS = 8
# The questions to a bot, to a handicap and to a game, in the order of `Family.questions`.
SHOULD_ROLL, KEEP, CHOOSE = range(3)
ON_BANK, ON_BUST = range(2)
BEGIN, SETTLE, REMEMBER, PASS_ON = range(4)
QUESTIONS = 4  # the most that any of them is asked
# The referees, which are asked as bots are. They stand in place of an entrant.
HANDICAP, THE_GAME = -1, -2
REFEREES = {HANDICAP: "the handicap", THE_GAME: "the game"}


class Host(Protocol):
    """The rules' whole outside world: the dice, the players and whoever is watching."""

    def roll(self, turn: int, roll: int, hand: int) -> int:
        """Throw a hand, in the turn at that address. `Roller.shown` reads the result."""

    def ask(self, seat: int, question: int) -> int: ...

    def has_opinion(self, seat: int, question: int) -> bool:
        """False if the bot leaves an optional question to the rules."""

    def ask_referee(self, referee: int, question: int) -> int: ...

    def has_ruling(self, referee: int, question: int) -> bool: ...

    def count_turn(self, seat: int, outcome: int, rolls: int) -> None: ...

    def count_bank(self, seat: int, score: int, best_rival: int, total: int) -> None: ...

    def tell(self, event: str, *values: int) -> None:
        """Say what has happened. The narrator has the words for it."""


class Board:
    """One game after another, under the same rules. Seats count from 0 here."""

    def __init__(self, rules: Any, players: int, max_turns: int, turn: Any, host: Host) -> None:
        self.players = players
        self.max_turns = max_turns
        self.turn: Turn = turn
        self.host = host
        self.seat = self.address = 0
        self.answered = 0  # a game's own questions, since the last throw
        # What a game leaves behind to be counted. Each game fills in what applies to it.
        self.places = np.zeros(MAX_PLAYERS, np.int64)
        self.scores = np.zeros(MAX_PLAYERS, np.int64)
        self.first_seat = 0
        self.turns = 0
        self.rounds = 0
        self.upset = 0
        self.extra_turns = 0
        self.catches = 0

    def play(self) -> bool:
        """Play one game and fill in `places`. False if `max_turns` were not enough."""
        raise NotImplementedError

    def begin_turn(self, seat: int, turn_number: int) -> None:
        self.seat = seat
        self.turns += 1
        self.turn.rolls = self.answered = 0
        self.turn._address = self.address = turn_address(seat, turn_number)

    def roll(self, hand: int) -> int:
        self.turn.rolls += 1
        self.turn._address, self.answered = self.address + self.turn.rolls, 0
        return self.host.roll(self.address, self.turn.rolls, hand)

    def ask(self, question: int) -> int:
        # Two decisions with no throw between them must not draw the same numbers.
        self.turn._draws = first_draw(question + QUESTIONS * self.answered)
        return self.host.ask(self.seat, question)

    def after(self, seat: int) -> int:
        return seat + 1 if seat + 1 < self.players else 0
