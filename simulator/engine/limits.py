"""What is known of bots that only roll or bank, and go by nothing but the total and two scores.

At given scores such a bot rolls on below one total, and is known to bank from there to below
another. Those are its *limits*. With them, a whole turn needs only one look-up. Each is a byte,
so that the limits of a league's bots fit the processor's cache.
"""

from typing import Any

import numpy as np

from simulator.bots.players.player import Player
from simulator.bots.players.remembered import mask_of
from simulator.engine.asking import Asker
from simulator.engine.grids import OF_BUSTS, deepest_debt, has_nodes, score_unit
from simulator.games.board import SHOULD_ROLL
from simulator.games.race import RaceRules, RaceTurn
from simulator.games.throws import WIPES, Throws

_MOST = 255  # as a total
_MOST_CELLS = 32_000_000
_WIDEST = 600  # scores
# A bot gives way to a grid once it has been asked in vain so often, and once for so many games.
_PATIENCE, _GAMES_TO_AN_ASK = 2_000, 8
# What follows from the total and the scores, or never changes in such a game.
_SEEN = {"total", "score", "best_rival", "need", "chasing", "would_lead", "players"}
_SEEN |= {"_node", "dice_left", "hot_dice", "_memory", "_table", "_play_off"}


def banks_from(limits: Any) -> Any:
    return limits & _MOST


def known_to(limits: Any) -> Any:
    return limits >> 8


def _limits_of(banks_from: int, known_to: int) -> int:
    return banks_from | known_to << 8


def has_limits(rules: RaceRules, players: int, entrants: int) -> bool:
    """Whether every roll is of the same dice, and the totals and scores are few."""
    throws, side = rules._throws, _side(rules, players)
    if has_nodes(throws) or throws.choices > WIPES + 1 or throws.dice.is_by_throw:
        return False
    totals = max(throws.points.max(), 4 * throws.usual_run[0]) / throws.step
    return bool(totals < _MOST and side <= _WIDEST and entrants * side**2 <= _MOST_CELLS)


def _side(rules: RaceRules, players: int) -> int:
    scores = rules.finish_line + 3 * rules._throws.usual_run[0]
    return int(scores / score_unit(rules, players)) + deepest_debt(rules, players) + 2


def _totals_asked_about(throws: Throws) -> Any:
    steps, can_come = throws.points // throws.step, np.arange(_MOST) == 0
    is_asked = np.zeros(_MOST, np.uint8)
    for total in range(_MOST):
        if can_come[total]:
            fits = total + steps < _MOST
            can_come[total + steps[fits]] = True
            is_asked[total + steps[fits & (throws.must_roll == 0)]] = True
    return is_asked


class Limits:
    """Each bot has a *room*, with a cell for each score and best rival's score."""

    def __init__(self, asker: Asker, rules: RaceRules, entrants: int) -> None:
        self.asker, self.batch, players = asker, asker.batch, asker.batch.players
        self.side, self._rooms = _side(rules, players), dict[Player, int]()
        self.size = self.side**2
        self.cells = np.zeros(entrants * self.size, np.uint16)
        self.patience = np.full(entrants, _PATIENCE, np.int64)  # by room
        self._seen = _SEEN if rules._race.bust_limit else _SEEN | OF_BUSTS
        if players == 2:
            self._seen = self._seen | {"_rivals"}
        self.unseen = ~mask_of(RaceTurn, self._seen)
        self.is_asked = _totals_asked_about(rules._throws)

    def suit(self, player: Player) -> bool:
        if player in self._rooms and self.patience[self._rooms[player]] < 0:
            return False
        return player.first_state is None and player.reads[SHOULD_ROLL] <= self._seen

    def rooms_of(self, players: list[Player], games: int) -> dict[Player, int]:
        """Where each one's cells begin. It is to play so many games, each time it is listed."""
        if len(self._rooms.keys() | players) > len(self.patience):
            self._rooms, self.cells[:], self.patience[:] = {}, 0, _PATIENCE
        rooms = [self._rooms.setdefault(player, len(self._rooms)) for player in players]
        np.add.at(self.patience, rooms, games // _GAMES_TO_AN_ASK)
        return {player: room * self.size for player, room in zip(players, rooms, strict=True)}

    # The rest is compiled. Scores beyond the edges count as the edges, where nothing is known.

    def cell_of(self, room: Any, score: Any, rival: Any) -> Any:
        if self.batch.has_debts:
            score, rival = max(score + self.batch.debt, 0), max(rival + self.batch.debt, 0)
        return room + min(score, self.side - 1) * self.side + min(rival, self.side - 1)

    def ask(self, room: int, game: int, total: int) -> Any:
        """Find whether the turn goes on, at a total that the limits leave open."""
        is_too_little = total < self.batch.least_for(self.batch.score(game))
        rolls_on = is_too_little or self.asker.ask(game, total)
        if not self.learn(room, game, total):
            self.patience[room // self.size] -= 1
        return rolls_on

    def learn(self, room: int, game: int, reached: int) -> Any:
        """Follow the answers up to a total that the bot has just been asked about.

        Returns whether limits can hold them, if only once more is known.
        """
        batch, turn = self.batch, self.batch.host.turn
        score, rival = batch.score(game), batch.rival(game)
        is_low = batch.has_debts and min(score, rival) + batch.debt <= 0
        if is_low or max(score, rival) + batch.debt >= self.side - 1:
            return False
        cell = self.cell_of(room, score, rival)
        start = banks_from(self.cells[cell])
        for total in range(known_to(self.cells[cell]), min(reached + 1, _MOST)):
            rolls_on = total == start
            if self.is_asked[total] and total >= batch.least_for(score):
                rolls_on = self.asker.peek(game, total)
                if rolls_on < 0:
                    return True
                if turn._reads & self.unseen or (rolls_on and total > start):
                    return False
            start += rolls_on
            self.cells[cell] = _limits_of(start, total + 1)
        return reached < _MOST
