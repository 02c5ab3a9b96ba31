"""A race to a finish line, with its catch-up rule and its handicap. Its dice are in `Throws`."""

from collections.abc import Sequence
from typing import Any, get_args

import numpy as np

from simulator.games.board import KEEP, ON_BANK, ON_BUST, SHOULD_ROLL, Board, Host
from simulator.games.race_game import CatchUp
from simulator.games.race_turn import OUTCOMES, log_of
from simulator.games.race_turn import RaceRules as RaceRules
from simulator.games.race_turn import RaceTurn as RaceTurn
from simulator.games.strategy import Strategy
from simulator.games.throws import BUSTS, WIPES, Option

NONE, EQUAL_TURNS, ONE_TURN, CHASE = range(4)
BANKED, BUST, WIPED = range(len(OUTCOMES))
NOBODY = -1


class RaceStrategy(Strategy):
    """Subclass this to write a bot for any race."""

    def should_roll(self, turn: RaceTurn) -> bool:
        """True to roll again, False to bank."""
        raise NotImplementedError("it has no should_roll method")

    def keep(self, turn: RaceTurn, options: Sequence[Option]) -> Option:
        """Choose the dice to set aside. Options come most points first, then fewest dice."""
        return options[0]


class Handicap(Strategy):
    """Subclass this to help those behind, or to hold back those ahead."""

    def on_bank(self, turn: RaceTurn) -> int:
        """The points that a bank adds to the score."""
        return turn.total

    def on_bust(self, turn: RaceTurn) -> int:
        """The points that a bust adds to the score."""
        return 0


def closing_seat(catch_up: int, next_seat: int, first_across: int, leader: int) -> int:
    """After a player takes the lead: the seat whose turn, when it comes, ends the game."""
    if catch_up == NONE:
        return next_seat
    if catch_up == EQUAL_TURNS:
        return 0
    if catch_up == ONE_TURN:
        return first_across
    return leader


def handicapped(score: Any, points: Any, need: Any) -> Any:
    """A handicap never takes a player across, nor takes points that it did not ask for."""
    return min(max(score + points, 0), max(need - 1, score))


class Race(Board):
    turn: RaceTurn

    def __init__(
        self, rules: RaceRules, players: int, max_turns: int, turn: Any, host: Host
    ) -> None:
        super().__init__(rules, players, max_turns, turn, host)
        self.throws, self.log = rules._throws, log_of(turn)
        self.starts = np.array(rules._starts(players), np.int64)
        self.finish_line, self.entry, self.least_bank = (
            rules.finish_line,
            rules.entry,
            rules.least_bank,
        )
        self.catch_by = int(rules.catch == "beat")
        self.catch_up = get_args(CatchUp).index(rules.catch_up)
        self.leader = self.first_across = self.closing = NOBODY
        self.halfway, highest = -(-rules.finish_line // 2), int(self.starts.argmax())
        self.starts_halfway = highest if self.starts[highest] >= self.halfway else NOBODY
        self.first_halfway = self.last_ahead = NOBODY
        self.leads = 0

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
            self.follow_drama()
            seat = self.after(seat)
        self.place_players()
        return True

    def clear(self) -> None:
        for seat in range(self.players):
            self.scores[seat] = self.starts[seat]
        self.turns = self.extra_turns = self.catches = self.upset = 0
        self.leader = self.first_across = self.closing = NOBODY
        self.first_halfway, self.last_ahead, self.leads = self.starts_halfway, NOBODY, 0
        self.turn.players, self.turn.need, self.turn.chasing = self.players, self.finish_line, False

    def show_position(self, turn_number: int) -> None:
        turn, rival, best_rival = self.turn, self.seat, 0
        for place in range(self.players - 1):
            rival = self.after(rival)
            turn._rivals[place] = self.scores[rival]
            best_rival = max(best_rival, self.scores[rival])
        turn.best_rival, turn.score, turn.total = best_rival, self.scores[self.seat], 0
        turn.would_lead = turn.score >= turn.need
        turn.seat, turn.turn_number = self.seat + 1, turn_number
        turn.dice_left, turn.hot_dice = self.throws.dice.most, False
        turn._throw, turn._turns = 0, self.turns - 1
        self.host.tell("turn", self.turns, self.seat)

    def play_turn(self) -> int:
        """Roll until the turn ends. Returns its outcome."""
        turn, throws = self.turn, self.throws
        least = max(self.least_bank, 0 if turn.score else self.entry)
        while True:
            roll = throws.dice.starts[turn.dice_left] + self.roll(turn.dice_left)
            offer = throws.offers[roll]
            if offer <= WIPES:
                self.host.tell("bust")
                return BUST if offer == BUSTS else WIPED
            turn._throw = throws.thrown[roll]
            choice = self.choose(offer)
            option = throws.first_option[offer] + choice
            turn.total += int(throws.points[option])
            turn.would_lead = turn.score + turn.total >= turn.need
            turn.dice_left, turn.hot_dice = throws.dice_left[option], throws.hot_dice[option]
            self.host.tell("kept", choice)
            if turn.dice_left == 0:
                self.host.tell("out_of_dice")
                return BANKED if turn.total >= least else BUST
            if throws.must_roll[option]:
                self.host.tell("forced")
            elif turn.total < least:
                self.host.tell("too_little", least)
            elif not self.ask(SHOULD_ROLL):
                return BANKED

    def choose(self, offer: int) -> int:
        if offer >= self.throws.choices or not self.host.has_opinion(self.seat, KEEP):
            return 0
        self.turn.hot_dice, self.turn._offer = False, offer
        return self.ask(KEEP)

    def settle(self, outcome: int) -> None:
        turn, score, past = self.turn, self.turn.score, self.log[self.turns - 1]
        past[0], past[1], past[2], past[3] = self.seat, turn.rolls, outcome, turn.total
        self.host.count_turn(self.seat, outcome, turn.rolls)
        self.extra_turns += turn.chasing
        if outcome == BANKED:
            self.host.count_bank(self.seat, score, turn.best_rival, turn.total)
            score += turn.total
            if not turn.would_lead and self.host.has_handicap(ON_BANK):
                score = handicapped(turn.score, self.host.ask_handicap(ON_BANK), turn.need)
            self.host.tell("banked", score)
        elif outcome == WIPED:
            score = 0
            self.host.tell("wiped")
        elif self.host.has_handicap(ON_BUST):
            turn.rolls -= turn.dice_left > 0  # it sees the position before the throw that busts
            score = handicapped(score, self.host.ask_handicap(ON_BUST), turn.need)
            self.host.tell("bust_settled", score)
        self.scores[self.seat] = past[4] = score
        if outcome == BANKED and turn.would_lead:
            self.take_lead()

    def take_lead(self) -> None:
        seat = self.seat
        if self.turn.chasing:
            self.catches += 1
            self.host.tell("caught", self.leader)
        else:
            self.first_across = seat
            self.host.tell("crossed")
        self.leader = seat
        self.closing = closing_seat(self.catch_up, self.after(seat), self.first_across, seat)
        self.turn.chasing = True
        self.turn.need = self.scores[seat] + self.catch_by

    def follow_drama(self) -> None:
        if (self.first_halfway == NOBODY) & (self.scores[self.seat] >= self.halfway):
            self.first_halfway = self.seat
        ahead, best = 0, self.scores[0]
        for seat in range(1, self.players):
            score = self.scores[seat]
            ahead = seat if score > best else NOBODY if score == best else ahead
            best = max(best, score)
        self.leads += (ahead != NOBODY) & (ahead != self.last_ahead)
        self.last_ahead = self.last_ahead if ahead == NOBODY else ahead

    def place_players(self) -> None:
        self.upset = self.leader != self.first_across
        for seat in range(self.players):
            place = 2
            for rival in range(self.players):
                place += (rival != self.leader) & (self.scores[rival] > self.scores[seat])
            self.places[seat] = place
        self.places[self.leader] = 1
