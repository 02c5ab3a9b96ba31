"""The rules of every race: a turn, and the step from one turn to the next.

The scalar kernel, the narrator and the solvers all run this code. A turn's graph is in `Throws`.
"""

import math
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np

from simulator.games.board import (
    BEGIN,
    CHOOSE,
    HANDICAP,
    KEEP,
    MAX_PLAYERS,
    ON_BANK,
    ON_BUST,
    PASS_ON,
    REMEMBER,
    SETTLE,
    SHOULD_ROLL,
    THE_GAME,
    Board,
    Host,
)
from simulator.games.options import Option
from simulator.games.race_game import CatchUp
from simulator.games.race_rules import OUT_OF_REACH
from simulator.games.race_rules import RaceRules as RaceRules
from simulator.games.race_turn import OUTCOMES, log_of
from simulator.games.race_turn import RaceTurn as RaceTurn
from simulator.games.strategy import Strategy
from simulator.games.throws import BUSTS, WIPES

NONE, EQUAL_TURNS, ONE_TURN, CHASE = range(4)
BANKED, BUST, WIPED = range(len(OUTCOMES))
NOBODY = -1
# What is kept for each player between turns, beside the score.
KEPT_ROWS = 2
BUSTS_IN_A_ROW, MEMORY = range(KEPT_ROWS)
NO_POINTS = 2**30 - 1  # is added to a referee's points, since a negative answer is a failure


class RaceStrategy(Strategy):
    """Subclass this to write a bot for any race."""

    def should_roll(self, turn: RaceTurn) -> bool:
        """True to roll again, False to bank."""
        raise NotImplementedError("it has no should_roll method")

    def keep(self, turn: RaceTurn, options: Sequence[Option]) -> Option:
        """Choose the dice to set aside. Options come most points first, then fewest dice."""
        return options[0]

    def choose(self, turn: RaceTurn, choices: Sequence[Any]) -> Any:
        """Answer a question of the game's own."""
        return choices[0]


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


def handicapped(score: Any, points: Any, need: Any, lowest: Any) -> Any:
    """A handicap never takes a player across, nor takes points that it did not ask for."""
    return min(max(score + points, lowest), max(need - 1, score))


def penalized(score: Any, busts: Any, limit: int, penalty: int, lowest: int) -> tuple[Any, Any]:
    """The score and the busts in a row after one more. It serves vectors too, so it has no `if`."""
    is_last = max(busts + 2 - limit, 0)
    return max(score - is_last * penalty, lowest), (busts + 1) * (1 - is_last)


def within(throws: Any, offer: int, room: int) -> Any:
    """Under `finish: exact`, what is left of an offer for a player with so much to go."""
    while offer > WIPES and throws.richest[offer] > room:
        offer = throws.poorer[offer]
    return offer


class Race(Board):
    turn: RaceTurn

    def __init__(
        self, rules: RaceRules, players: int, max_turns: int, turn: Any, host: Host
    ) -> None:
        super().__init__(rules, players, max_turns, turn, host)
        race, self.throws, self.log = rules._race, rules._throws, log_of(turn)
        self.starts = np.array(rules._starts(players), np.int64)
        self.finish_line, self.is_exact = rules.finish_line, rules.finish == "exact"
        self.entry, self.least_bank = rules.entry, rules.least_bank
        self.catch_by = int(rules.catch == "beat")
        self.catch_up = get_args(CatchUp).index(rules.catch_up)
        self.bust_limit, self.bust_penalty = race.bust_limit, race.bust_penalty
        self.lowest_score, self.last_round = race.lowest_score, race.rounds or 0
        # A bool is compiled in, so a rule that is off costs nothing.
        self.counts_busts, self.has_rounds = bool(race.bust_limit), bool(race.rounds)
        self.plays_off, self.has_rulings = rules._plays_off, bool(self.throws.rulings)
        self.kept = np.zeros((KEPT_ROWS, MAX_PLAYERS), np.int64)
        # How many values each row of `kept` can take, and `table`. The solvers go by these.
        starts, rulings = len(self.throws.starts), self.throws.rulings
        self.kept_sizes = np.array([race.bust_limit or 1, starts if REMEMBER in rulings else 1])
        self.table_size = starts if PASS_ON in rulings else 1
        self.keeps_more = bool(self.kept_sizes.max() > 1)
        self.own_turns, self.before = np.zeros((2, MAX_PLAYERS), np.int64)
        self.table = self.contenders = 0  # the latter has a bit for each seat in a play-off
        self.leader = self.first_across = self.closing = NOBODY
        self.halfway, highest = math.ceil(rules.finish_line / 2), int(self.starts.argmax())
        is_halfway = self.starts[highest] >= self.halfway and not self.has_rounds
        self.starts_halfway = highest if is_halfway else NOBODY
        self.first_halfway = self.last_ahead = NOBODY
        self.leads = 0

    def play(self) -> bool:
        self.clear()
        return self.play_from(0)

    def play_from(self, seat: int) -> bool:
        while seat != NOBODY:
            if self.turns == self.max_turns:
                return False
            self.open_turn(seat)
            self.host.tell("turn", self.turns, seat)
            outcome = self.play_turn()
            self.count_turn(outcome)
            self.settle(outcome)
            self.log[self.turns - 1, 4] = self.scores[seat]
            self.follow_drama()
            seat = self.next_seat()
        self.place_players()
        return True

    def clear(self) -> None:
        for seat in range(self.players):
            self.scores[seat] = self.starts[seat]
            self.own_turns[seat] = 0
            for row in range(KEPT_ROWS):
                self.kept[row, seat] = 0
        self.turns = self.extra_turns = self.catches = self.upset = 0
        self.table = self.contenders = 0
        self.leader = self.first_across = self.closing = NOBODY
        self.first_halfway, self.last_ahead, self.leads = self.starts_halfway, NOBODY, 0

    # The start of a turn.

    def open_turn(self, seat: int) -> None:
        turn, throws = self.turn, self.throws
        self.own_turns[seat] = number = self.own_turns[seat] + 1
        self.begin_turn(seat, number)
        turn.players, turn.seat, turn.turn_number = self.players, seat + 1, number
        turn.busts, turn._memory = self.kept[BUSTS_IN_A_ROW, seat], self.kept[MEMORY, seat]
        turn._table, turn._play_off = self.table, self.contenders != 0
        turn._throw, turn._turns, turn._outcome, turn._landed = 0, self.turns - 1, 0, 0
        self.show_scores()
        self.come_to(throws.start, 0, False)
        if self.has_rulings and self.host.has_ruling(THE_GAME, BEGIN):
            self.come_to(throws.starts[self.host.ask_referee(THE_GAME, BEGIN)], 0, False)

    def show_scores(self) -> None:
        turn, rival, best, most = self.turn, self.seat, NOBODY, -OUT_OF_REACH
        for place in range(self.players - 1):
            rival = self.after(rival)
            turn._rivals[place] = score = self.scores[rival]
            if score > most:
                best, most = rival, score
        turn.score, turn.best_rival = self.scores[self.seat], most
        turn._kept, turn._rival_kept = self.all_kept(self.seat), self.all_kept(best)
        turn.need, turn.chasing = self.need(), self.leader != NOBODY
        if not self.has_line():
            is_last = self.is_last_turn()
            turn.need = self.best_contender(self.seat) + 1 if is_last else OUT_OF_REACH
            turn.chasing = is_last and turn.score < turn.need

    def all_kept(self, seat: int) -> Any:
        number = 0
        if self.keeps_more:
            for row in range(KEPT_ROWS):
                number = number * self.kept_sizes[row] + self.kept[row, seat]
        return number

    def need(self) -> Any:
        if self.leader == NOBODY:
            return self.finish_line
        return self.scores[self.leader] + self.catch_by

    def has_line(self) -> bool:
        return not (self.has_rounds or (self.plays_off and self.contenders != 0))

    def is_last_turn(self) -> bool:
        """Of a play-off, or of the last round."""
        if self.contenders:
            return self.contenders >> self.seat == 1
        return self.turns == self.last_round * self.players

    # A turn.

    def play_turn(self) -> int:
        """Follow the graph until the turn ends. Returns its outcome."""
        turn, throws, least = self.turn, self.throws, self.least()
        while True:
            offer = self.next_offer()
            if offer <= WIPES:
                self.host.tell("bust")
                return BUST if offer == BUSTS else WIPED
            choice = self.choose(offer)
            option = throws.first_option[offer] + choice
            node, total = throws.node[option], turn.total + int(throws.points[option])
            self.come_to(node, total, throws.hot_dice[option])
            self.host.tell("took", offer, choice)
            if throws.is_end[node]:
                is_lost = throws.must_roll[option] or total < least
                self.host.tell("ended", is_lost)
                return BUST if is_lost else BANKED
            if throws.must_roll[option]:
                self.host.tell("forced", offer)
            elif total < least:
                self.host.tell("too_little", least)
            elif not self.ask(SHOULD_ROLL):
                return BANKED

    def least(self) -> int:
        """The least total that may be banked."""
        return max(self.least_bank, 0 if self.turn.score > 0 else self.entry)

    def next_offer(self) -> Any:
        turn, throws, node = self.turn, self.throws, self.turn._node
        if throws.has_questions and throws.question[node]:
            offer = throws.question[node]
        else:
            roll = throws.dice.starts[node] + self.roll(node)
            offer = throws.offers[roll]
            if offer > WIPES:
                turn._throw = throws.thrown[roll]
        if self.is_exact:
            return within(throws, offer, turn.need - turn.score - turn.total)
        return offer

    def choose(self, offer: int) -> int:
        is_question = self.throws.has_questions and self.throws.question[self.turn._node]
        question = CHOOSE if is_question else KEEP
        if offer >= self.throws.choices or not self.host.has_opinion(self.seat, question):
            return 0
        self.turn.hot_dice, self.turn._offer = False, offer
        choice = self.ask(question)
        if is_question:
            self.answered += 1
        return choice

    def come_to(self, node: int, total: int, hot_dice: Any) -> None:
        turn = self.turn
        turn._node, turn.dice_left, turn.hot_dice = node, self.throws.dice_left[node], hot_dice
        turn.total, turn.would_lead = total, turn.score + total >= turn.need

    def count_turn(self, outcome: int) -> None:
        turn, past = self.turn, self.log[self.turns - 1]
        past[0], past[1], past[2], past[3] = self.seat, turn.rolls, outcome, turn.total
        self.host.count_turn(self.seat, outcome, turn.rolls)
        self.extra_turns += self.first_across != NOBODY
        if outcome == BANKED:
            self.host.count_bank(self.seat, turn.score, turn.best_rival, turn.total)
        elif outcome == BUST and turn.dice_left > 0:
            turn.rolls -= 1  # referees see the position before the throw that busts

    # The step between turns.

    def settle(self, outcome: int) -> None:
        """Change the scores, and all else that lasts."""
        self.scores[self.seat] = self.landing(outcome)
        if self.counts_busts:
            self.count_busts(outcome)
        has_led = (outcome == BANKED) & self.turn.would_lead
        if self.has_rulings and self.ask_the_game(outcome):
            self.find_leader(has_led)
        elif has_led and self.has_line():
            self.take_lead(self.seat)

    def landing(self, outcome: int) -> Any:
        turn, host = self.turn, self.host
        if outcome == WIPED:
            host.tell("wiped")
            return min(turn.score, 0)
        is_bank = outcome == BANKED
        score, question = (turn.score + turn.total, ON_BANK) if is_bank else (turn.score, ON_BUST)
        if host.has_ruling(HANDICAP, question) and not (is_bank and turn.would_lead):
            points = host.ask_referee(HANDICAP, question) - NO_POINTS
            score = handicapped(turn.score, points, turn.need, self.lowest_score)
        host.tell("landed", score, outcome)
        return score

    def count_busts(self, outcome: int) -> None:
        seat, busts, score = self.seat, self.kept[BUSTS_IN_A_ROW], self.scores[self.seat]
        if outcome == BANKED:
            busts[seat] = 0
        elif outcome == BUST:
            self.scores[seat], busts[seat] = penalized(
                score, busts[seat], self.bust_limit, self.bust_penalty, self.lowest_score
            )
            self.host.tell("busts", busts[seat], self.scores[seat] - score)

    def ask_the_game(self, outcome: int) -> bool:
        """Returns whether it has changed a score."""
        turn, host, seat = self.turn, self.host, self.seat
        turn._outcome, turn._landed = outcome + 1, self.scores[seat]
        if host.has_ruling(THE_GAME, REMEMBER):
            self.kept[MEMORY, seat] = host.ask_referee(THE_GAME, REMEMBER)
        if host.has_ruling(THE_GAME, PASS_ON):
            self.table = host.ask_referee(THE_GAME, PASS_ON)
        has_changed = host.has_ruling(THE_GAME, SETTLE) and self.ask_for_scores()
        if seat == self.leader:  # made so on another's turn; this one may have cost them
            self.before[seat], has_changed = turn.score, True
        return has_changed

    def ask_for_scores(self) -> bool:
        """The game settles one at a time. Returns whether any has changed."""
        seat, has_changed = self.seat, False
        for place in range(self.players):
            self.turn._offer, self.before[seat] = place, self.scores[seat]
            score = self.host.ask_referee(THE_GAME, SETTLE) - NO_POINTS
            self.scores[seat] = max(score, self.lowest_score)
            if self.scores[seat] != self.before[seat]:
                self.host.tell("settled", seat)
                has_changed = True
            seat = self.after(seat)
        return has_changed

    def find_leader(self, has_led: bool) -> None:
        """After the game has changed scores. Of equal ones, the first from this seat leads."""
        if not self.has_line():
            return
        if self.leader != NOBODY and self.scores[self.leader] < self.before[self.leader]:
            self.leader = self.first_across = self.closing = NOBODY  # the race is open again
        seat, best = self.seat, NOBODY
        for _ in range(self.players):
            has_risen = self.scores[seat] > self.before[seat] or (has_led and seat == self.seat)
            may_lead = seat != self.leader and (has_risen or self.leader == NOBODY)
            if may_lead and (best == NOBODY or self.scores[seat] > self.scores[best]):
                best = seat
            seat = self.after(seat)
        if best != NOBODY and self.scores[best] >= self.need():
            self.take_lead(best)

    def take_lead(self, seat: int) -> None:
        if self.leader != NOBODY:
            self.catches += 1
            self.host.tell("caught", self.leader, seat)
        else:
            self.first_across = seat
            self.host.tell("crossed", seat)
        self.leader = seat
        self.closing = closing_seat(self.catch_up, self.after(self.seat), self.first_across, seat)

    def next_seat(self) -> int:
        """`NOBODY` once the game is over, and `leader` has won."""
        seat = self.after(self.seat)
        if not self.has_line():
            return self.play_off() if self.is_last_turn() else self.contender_from(seat)
        if seat != self.closing:
            return seat
        return self.play_off() if self.plays_off else NOBODY

    def play_off(self) -> int:
        """Returns its first seat, or `NOBODY` if one player has the best score alone."""
        best, tied, count = self.best_contender(NOBODY), 0, 0
        for seat in range(self.players):
            if self.contends(seat) and self.scores[seat] == best:
                tied |= 1 << seat
                count += 1
                self.leader = seat
        if count == 1:
            return NOBODY
        self.contenders = tied
        self.host.tell("play_off", tied)
        return self.contender_from(0)

    def contends(self, seat: int) -> Any:
        return self.contenders == 0 or self.contenders >> seat & 1

    def contender_from(self, seat: int) -> int:
        while not self.contends(seat):
            seat += 1
        return seat

    def best_contender(self, besides: int) -> Any:
        best = self.lowest_score
        for seat in range(self.players):
            if seat != besides and self.contends(seat):
                best = max(best, self.scores[seat])
        return best

    # What is counted of a game.

    def follow_drama(self) -> None:
        ahead, best = 0, self.scores[0]
        for seat in range(1, self.players):
            score = self.scores[seat]
            if score == best:
                ahead = NOBODY
            if score > best:
                ahead = seat
            best = max(best, score)
        self.leads += (ahead != NOBODY) & (ahead != self.last_ahead)
        self.last_ahead = self.last_ahead if ahead == NOBODY else ahead
        if self.has_rounds:  # whoever is ahead alone once half of them are played
            is_halfway = self.turns >= (self.last_round + 1) // 2 * self.players
        else:
            is_halfway = best >= self.halfway
        if (self.first_halfway == NOBODY) & is_halfway:
            is_own = not self.has_rounds and self.scores[self.seat] >= self.halfway
            self.first_halfway = self.seat if is_own else ahead

    def place_players(self) -> None:
        self.upset = (self.leader != self.first_across) & (self.first_across != NOBODY)
        for seat in range(self.players):
            place = 2
            for rival in range(self.players):
                place += (rival != self.leader) & (self.scores[rival] > self.scores[seat])
            self.places[seat] = place
        self.places[self.leader] = 1
