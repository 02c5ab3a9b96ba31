"""What every game's rules stand on: seats, turns and a host."""

from typing import Any, Protocol

from simulator.games.dice import turn_address
from simulator.games.turn import Turn

MAX_PLAYERS = 8
SHOULD_ROLL, KEEP = range(2)  # the questions, in the order of `Game.questions`


class Host(Protocol):
    """The rules' whole outside world: the dice, the players and whoever is watching."""

    def roll(self, address: int, dice: int) -> int:
        """Throw dice; `dice.faces` reads the result."""

    def ask(self, seat: int, question: int) -> int: ...

    def has_opinion(self, seat: int, question: int) -> bool:
        """False if the bot leaves an optional question to the rules."""

    def count_turn(self, seat: int, outcome: int, rolls: int) -> None: ...

    def count_bank(self, seat: int, score: int, best_rival: int, total: int) -> None: ...

    def tell(self, text: str, *values: int) -> None:
        """Add to the story. A value may be shown as `{:seat}`, `{:dice}` or a plain `{}`."""


class Table:
    """One game after another, under the same rules. Seats count from 0 here."""

    def __init__(self, rules: Any, players: int, max_turns: int, turn: Any, host: Host) -> None:
        self.players = players
        self.max_turns = max_turns
        self.turn: Turn = turn
        self.host = host
        self.seat = 0
        # What a game leaves behind to be counted. Each game fills in what applies to it.
        self.places = [0] * MAX_PLAYERS
        self.scores = [0] * MAX_PLAYERS
        self.first_seat = 0
        self.turns = 0
        self.rounds = 0
        self.upset = False
        self.extra_turns = 0
        self.catches = 0

    def play(self) -> bool:
        """Play one game and fill in `places`. False if `max_turns` were not enough."""
        raise NotImplementedError

    def begin_turn(self, seat: int, turn_number: int) -> None:
        self.seat = seat
        self.turns += 1
        self.turn.rolls = 0
        self.turn._address = turn_address(seat, turn_number)

    def roll(self, dice: int) -> int:
        self.turn.rolls += 1
        self.turn._address += 1
        return self.host.roll(self.turn._address, dice)

    def ask(self, question: int) -> int:
        # Each decision has its own stretch of `turn.random()`, whatever was drawn before.
        self.turn._draws = question << 24
        return self.host.ask(self.seat, question)

    def after(self, seat: int) -> int:
        return seat + 1 if seat + 1 < self.players else 0
