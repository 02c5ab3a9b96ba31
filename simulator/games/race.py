"""A race to a finish line, with its catch-up rule: all that Pig and Greedy share."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

from simulator.games.game import Range
from simulator.games.table import MAX_PLAYERS, Host, Table
from simulator.games.turn import Turn, with_fields
from simulator.games.twins import frozen

CatchUp = Literal["none", "equal_turns", "one_turn", "chase"]
Finish = Literal["over", "reach"]
Catch = Literal["match", "beat"]
Target = Annotated[int, Range(1, 1_000_000_000)]

NONE, EQUAL_TURNS, ONE_TURN, CHASE = range(4)
BANKED, BUST, WIPED = range(3)
OUTCOME_NAMES = ("banked", "bust", "wiped")
NOBODY = -1


@dataclass(frozen=True)
class RaceRules:
    target: Target
    finish: Finish
    catch_up: CatchUp
    catch: Catch

    @property
    def finish_line(self) -> int:
        """The least score that crosses."""
        return self.target + (self.finish == "over")


@with_fields
class RaceTurn(Turn):
    total: int
    score: int
    best_rival: int
    need: int
    chasing: bool
    turn_number: int
    seat: int
    _rivals: Annotated[list[int], MAX_PLAYERS - 1]

    @property
    def would_lead(self) -> bool:
        return self.score + self.total >= self.need

    @property
    def rivals(self) -> tuple[int, ...]:
        """The others' scores, next to play first."""
        return frozen(self._rivals[: self.players - 1])


def closing_seat(catch_up: int, next_seat: int, first_across: int, leader: int) -> int:
    """After a player takes the lead: the seat whose turn, when it comes, ends the game."""
    if catch_up == NONE:
        return next_seat
    if catch_up == EQUAL_TURNS:
        return 0
    if catch_up == ONE_TURN:
        return first_across
    return leader


class Race(Table):
    turn: RaceTurn

    def __init__(
        self, rules: RaceRules, players: int, max_turns: int, turn: Any, host: Host
    ) -> None:
        super().__init__(rules, players, max_turns, turn, host)
        self.finish_line = rules.finish_line
        self.margin = int(rules.catch == "beat")
        self.catch_up = get_args(CatchUp).index(rules.catch_up)
        self.leader = self.first_across = self.closing = NOBODY
        turn.players = players

    def play_turn(self) -> int:
        """Roll until the turn ends, keeping `turn.total`. Returns the outcome."""
        raise NotImplementedError

    def play(self) -> bool:
        self.clear()
        seat, turn_number = 0, 0
        while seat != self.closing:
            if self.turns == self.max_turns:
                return False
            turn_number += seat == 0
            self.begin_turn(seat, turn_number)
            self.show_position(turn_number)
            self.settle(self.play_turn())
            seat = self.after(seat)
        self.place_players()
        return True

    def clear(self) -> None:
        for seat in range(MAX_PLAYERS):
            self.scores[seat] = 0
        self.turns = self.extra_turns = self.catches = 0
        self.upset = False
        self.leader = self.first_across = self.closing = NOBODY
        self.turn.need = self.finish_line
        self.turn.chasing = False

    def show_position(self, turn_number: int) -> None:
        turn, rival, best_rival = self.turn, self.seat, 0
        for place in range(self.players - 1):
            rival = self.after(rival)
            turn._rivals[place] = self.scores[rival]
            best_rival = max(best_rival, self.scores[rival])
        turn.best_rival = best_rival
        turn.score = self.scores[self.seat]
        turn.total = 0
        turn.seat = self.seat + 1
        turn.turn_number = turn_number
        self.host.tell("\nTurn {}: {:seat}, on {}", self.turns, self.seat, turn.score)

    def settle(self, outcome: int) -> None:
        turn = self.turn
        self.host.count_turn(self.seat, outcome, turn.rolls)
        self.extra_turns += turn.chasing
        if outcome == BANKED:
            self.scores[self.seat] = turn.score + turn.total
            self.host.count_bank(self.seat, turn.score, turn.best_rival, turn.total)
            self.host.tell("\n  banks {}: score {}", turn.total, turn.score + turn.total)
            if turn.would_lead:
                self.take_lead()
        elif outcome == WIPED:
            self.scores[self.seat] = 0
            self.host.tell(", and the whole score is lost")

    def take_lead(self) -> None:
        seat = self.seat
        if self.turn.chasing:
            self.catches += 1
            self.host.tell(", and catches {:seat}", self.leader)
        else:
            self.first_across = seat
            self.host.tell(", the first across the line")
        self.leader = seat
        self.closing = closing_seat(self.catch_up, self.after(seat), self.first_across, seat)
        self.turn.chasing = True
        self.turn.need = self.scores[seat] + self.margin

    def place_players(self) -> None:
        self.upset = self.leader != self.first_across
        for seat in range(self.players):
            place = 2
            for rival in range(self.players):
                place += (rival != self.leader) & (self.scores[rival] > self.scores[seat])
            self.places[seat] = place
        self.places[self.leader] = 1
