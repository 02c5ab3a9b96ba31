"""A race as the manual tells it, written apart from the simulator. Only the dice are shared."""

from collections import Counter
from contextlib import suppress
from functools import cache
from types import SimpleNamespace

import polars as pl

from simulator import WIPE, Keep
from simulator.engine.deals import Deals
from simulator.games.dice import Roller, turn_address
from simulator.games.die import as_draw

OUT_OF_REACH = 2**31 - 1


def options_of(game, throw):
    answer = game.score(throw)
    if answer is WIPE:
        return WIPE
    keeps = [Keep(answer)] * (answer > 0) if isinstance(answer, int) else answer
    keeps = [keeps] if isinstance(keeps, Keep) else keeps
    options = {}
    for keep in sorted(keeps, key=lambda keep: (-keep.points, len(keep.dice), keep.must_roll)):
        is_hot = game.hot_dice and len(keep.dice) == len(throw)
        left = game.dice if is_hot else len(throw) - len(keep.dice)
        facts = {"points": keep.points, "dice_left": left, "hot_dice": is_hot}
        option = SimpleNamespace(**facts, must_roll=keep.must_roll)
        options.setdefault(tuple(facts.values()), option)
    return list(options.values())


def by_the_rules(game, bot):
    """A player is a function of `turn` and `throw`. It changes `turn`, and returns the outcome."""

    def player(turn, throw):
        while True:
            options = options_of(game, throw(turn.dice_left))
            if options is WIPE:
                return "wiped"
            if game.finish == "exact":
                options = [o for o in options if turn.score + turn.total + o.points <= game.target]
            if not options:
                return "bust"
            turn.rolls += 1
            turn.hot_dice = False
            option = bot.keep(turn, options) if len(options) > 1 else options[0]
            turn.total += option.points
            turn.dice_left, turn.hot_dice = option.dice_left, option.hot_dice
            turn.would_lead = turn.score + turn.total >= turn.need
            may_bank = turn.total >= max(game.least_bank, game.entry * (turn.score <= 0))
            if not turn.dice_left:
                return "banked" if may_bank else "bust"
            if may_bank and not option.must_roll and not bot.should_roll(turn):
                return "banked"

    return player


def new_score(turn, outcome, handicap, lowest):
    if outcome == "wiped":
        return min(turn.score, 0)
    if outcome == "banked" and (turn.score + turn.total >= turn.need or not handicap):
        return turn.score + turn.total
    if not handicap:
        return turn.score
    points = handicap.on_bank(turn) if outcome == "banked" else handicap.on_bust(turn)
    return max(lowest, min(turn.score + points, max(turn.need - 1, turn.score)))


@cache
def roller(faces, most, hand):
    """With the hand's number. A hand is dice, or else how many of the game's own."""
    if type(hand) is int:
        return Roller.numbered(faces, most), hand
    return Roller([as_draw(hand)]), 0


class TooLong(Exception):
    pass


class Played:
    """Game `number` of a table with rotating seats. `game` is read for its house rules."""

    def __init__(self, game, players, seed, number, max_turns=2000, handicap=None):
        self.game, self.players, self.max_turns, self.handicap = game, players, max_turns, handicap
        self.deals, self.seats = Deals(seed, len(players), True), range(len(players))
        self.deals.open(number)
        self.slots = [self.deals.slot(seat) for seat in self.seats]
        starts = game.head_start
        self.scores = [starts[s] if isinstance(starts, tuple) else starts * s for s in self.seats]
        self.busts, self.own_turns = Counter(), Counter()
        self.turn_ends = Counter()  # by slot, rolls and outcome
        self.leader = self.first_across = self.closing = None
        self.extra_turns = self.catches = 0
        self.is_over = False
        with suppress(TooLong):
            self.play()
            self.is_over = True

    def play(self):
        game, tied = self.game, self.seats
        if game.rounds:
            for seat in [*self.seats] * (game.rounds - 1):
                self.take_turn(seat, OUT_OF_REACH, False)
            tied = self.last_round(tied)
        else:
            self.race()
            tied = [s for s in tied if self.scores[s] == self.scores[self.leader]]
            tied = tied if game.ties == "play_off" else [self.leader]
        while len(tied) > 1:
            tied = self.last_round(tied)
        (self.leader,) = tied

    def last_round(self, seats):
        """Returns those with the best score."""
        *others, last = seats
        for seat in others:
            self.take_turn(seat, OUT_OF_REACH, False)
        need = max(self.scores[seat] for seat in others) + 1
        self.take_turn(last, need, self.scores[last] < need)
        return [s for s in seats if self.scores[s] == max(self.scores[seat] for seat in seats)]

    def race(self):
        game, seat = self.game, 0
        while seat != self.closing:
            chasing, need = self.leader is not None, game.target + (game.finish == "over")
            if chasing:
                need = self.scores[self.leader] + (game.catch == "beat")
            leader, seat = self.take_turn(seat, need, chasing), (seat + 1) % len(self.seats)
            if leader is not None:
                self.catches += self.leader is not None
                self.first_across = leader if self.leader is None else self.first_across
                self.leader = leader
                closings = {"none": seat, "equal_turns": 0, "one_turn": self.first_across}
                self.closing = closings.get(game.catch_up, leader)

    def take_turn(self, seat, need, chasing):
        """Returns the seat that takes the lead, if any does."""
        if self.own_turns.total() == self.max_turns:
            raise TooLong
        game, scores, deals, slot, rolls = self.game, self.scores, self.deals, self.slots[seat], []
        self.own_turns[seat] += 1
        self.extra_turns += self.first_across is not None
        rivals = (*scores[seat + 1 :], *scores[:seat])
        turn = SimpleNamespace(
            **{"score": scores[seat], "rivals": rivals, "best_rival": max(rivals), "need": need},
            **{"chasing": chasing, "would_lead": scores[seat] >= need, "total": 0, "rolls": 0},
            **{"seat": seat + 1, "players": len(scores), "turn_number": self.own_turns[seat]},
            **{"dice_left": game.dice, "hot_dice": False, "busts": self.busts[seat]},
            # So `optimal` works out what to keep, and does not look up its stored decision.
            **{"_offer": 0, "_is_compiled": False},
        )

        def throw(hand):
            dice, number = roller(game.faces, game.dice, hand)
            key, address = (deals.key_low, deals.key_high), turn_address(seat, turn.turn_number)
            rolls.append(dice.shown(dice.roll(*key, address, len(rolls) + 1, number), number))
            return tuple(sorted(rolls[-1])) if type(hand) is int else rolls[-1]

        outcome = self.players[slot](turn, throw)
        self.turn_ends[slot, len(rolls), outcome] += 1
        return self.settle(seat, turn, outcome)

    def settle(self, seat, turn, outcome):
        game, scores = self.game, self.scores
        scores[seat] = new_score(turn, outcome, self.handicap, game.lowest_score)
        if game.bust_limit and outcome != "wiped":
            self.busts[seat] = self.busts[seat] + 1 if outcome == "bust" else 0
            if self.busts[seat] == game.bust_limit:
                self.busts[seat] = 0
                scores[seat] = max(scores[seat] - game.bust_penalty, game.lowest_score)
        return seat if outcome == "banked" and turn.score + turn.total >= turn.need else None

    def places(self):
        others = [score for seat, score in enumerate(self.scores) if seat != self.leader]
        place = [2 + sum(other > score for other in others) for score in self.scores]
        place[self.leader] = 1
        return place


def same_games(results, out, play_plainly):
    """Require that a recorded run has the games that `play_plainly(number)` gives; return those."""
    rows = pl.read_parquet(out / "games.parquet").to_dicts()
    games = [play_plainly(number) for number in range(len(rows))]
    for row, played in zip(rows, games, strict=True):
        names, scores, places = (
            [row[f"{fact}_{seat + 1}"] for seat in played.seats]
            for fact in ("strategy", "score", "place")
        )
        assert names == [f"slot {slot}" for slot in played.slots]
        assert scores == played.scores
        assert (row["turns"], row["finished"]) == (played.own_turns.total(), played.is_over)
        if played.is_over:
            assert places == played.places()
            assert bool(row["upset"]) == (played.first_across not in (None, played.leader))
    lengths = results.turn_lengths.select("strategy", "rolls", "outcome", "turns").rows()
    found = {(int(name[5:]), rolls, outcome): turns for name, rolls, outcome, turns in lengths}
    assert found == sum((played.turn_ends for played in games), Counter())
    return games


def in_slots(bots):
    return [{"use": bot, "name": f"slot {slot}"} for slot, bot in enumerate(bots)]
