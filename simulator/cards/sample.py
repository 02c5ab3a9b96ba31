"""Choices as they come up against best play, with what each move gives away."""

import heapq
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate, permutations
from random import Random
from typing import Any

import numpy as np

from simulator.cards.card import Card, goal_of
from simulator.cards.measures import of_the_scores, reader
from simulator.engine.heartbeat import Heartbeat
from simulator.exact.best_turn import BY_BANKING, BY_ROLLING
from simulator.exact.keys import FIRST_KEY, Start
from simulator.exact.progress import Progress
from simulator.exact.solutions import race_solution
from simulator.exact.solved_play import SolvedPlay
from simulator.exact.solving import Solving
from simulator.exact.visited import LEVELS
from simulator.games.board import CHOOSE, KEEP, SHOULD_ROLL
from simulator.games.families import FAMILIES
from simulator.games.race import BANKED, BUST, WIPED, RaceRules, within
from simulator.games.throws import WIPES

_SIZE, _PATH_SIZE = 210_000, 3  # in rows, and what a path costs beside its own
_SLIPS = 0.05  # of options, taken at random: a card comes to places that best play never sees
_PATHS_BY_STAKE, _MOST_COPIES = 60, 12
_FIRST_GAMES = 20  # which show how long a game is
_PLAY_OFF_TURNS = 400


class Sample:
    """A *path* is one turn. It rolls on until it busts, so it serves a card that banks anywhere."""

    def __init__(
        self, rules: RaceRules, tried: Sequence[Card], heartbeat: Heartbeat, progress: Progress
    ) -> None:
        """Cards that were `tried` take the place of one player, in a share of the games each."""
        self._solution, solving = race_solution(rules, heartbeat), Solving(rules, heartbeat)
        self.model, self._best, self._steps = solving.model, solving.best, solving.steps.in_python()
        self._play, rounds = SolvedPlay(self.model, self._solution), rules._race.rounds or 0
        self._keys = self._steps.keys(LEVELS, rounds and 2 * rounds + _PLAY_OFF_TURNS)
        self._table, self._offers = lru_cache(8)(self._work_out), cache(self._list_offers)
        self._draw, self._progress, self._paths, self.games = Random(0), progress, 0, 0
        goal, measures = goal_of(rules), list(of_the_scores(rules))
        codes = [goal.to_go, goal.chasing or "0", goal.answerable or "1"]
        codes += [measure.code for measure in measures]
        self._read, self._turns = reader(f"[{', '.join(codes)}]"), list[Any]()
        # Where it may bank: path, turn, node, total, the gain by rolling, and if it would be over.
        self.stops: list[tuple[int, int, int, int, float, bool]] = []
        # Where it has a choice: a number for that, turn, total, option, and the loss by taking it.
        self.options: list[tuple[int, int, int, int, float]] = []
        bots = [*map(_bot_of, tried)]
        seatings = [seats for bot in bots for seats in permutations([bot, None])] or [(None, None)]
        for seats in seatings:
            self._play_games(_FIRST_GAMES, seats)
        games = max(round(_FIRST_GAMES / self._done) - _FIRST_GAMES, 1)
        for seats in seatings:
            self._play_games(games, seats)
        by_turn = np.array(self._turns, np.int32).T
        copies, self.to_go, self.is_chasing, self.is_answerable, *columns = by_turn
        self.weights = 1 / (copies * 2 * self.games)  # of each path, in one player's game
        self.columns = dict(zip(measures, columns, strict=True))

    @property
    def _done(self) -> float:
        return (_PATH_SIZE * self._paths + len(self.stops) + len(self.options)) / _SIZE

    def _play_games(self, games: int, seats: Sequence[Any]) -> None:
        """Those with the lowest scores move first, so that many share a turn's table."""
        steps, keys, self.games = self._steps, self._keys, self.games + games
        waiting, queue = Counter({steps.opening: games}), [(0, steps.opening)]
        while queue:
            steps.open(start := heapq.heappop(queue)[1])
            chance, cut_off, copies = self._table(self._play.place_at(start))
            self._turns.append([copies, *self._read(steps.turn)])
            paths, node = range(copies * waiting.pop(start)), steps.turn._node
            ends = [self._follow(chance, cut_off, node, seats[start.seat]) for _ in paths]
            for end, count in Counter(ends[::copies]).items():
                if (key := steps.after(keys, *end, False)) >= FIRST_KEY:
                    after = Start(*map(int, keys.start(key)))
                    if after not in waiting:
                        heapq.heappush(queue, (after.turns or after.score + after.rival, after))
                    waiting[after] += count
            self._progress(min(self._done, 1))

    def _work_out(self, place: int) -> tuple[Any, int, int]:
        """A turn's chances, its cut-off, and its paths in each game: more if more is at stake."""
        links, chances = self._solution.links, self._solution.chances
        chance, node = self._best.table(links, chances, [place]).item, links.node[place]
        stake = chance(0, node, BY_ROLLING) - chances[links.leads_to(place, BUST, 0, node)]
        copies = min(max(round(_PATHS_BY_STAKE * stake), 1), _MOST_COPIES)
        return chance, int(links.rows[place]), copies

    def _list_offers(self, node: int) -> tuple[list[float], list[Any]]:
        """The bounds of a wipe and of each offer among the chances, and those offers."""
        throws, kinds = self.model.throws, self.model.throws.kinds(node)
        columns = self.model.gains, throws.node, throws.must_roll
        offers = [
            {option: [column.item(option) for column in columns] for option in options}
            for _, options in kinds
        ]
        return [*accumulate([throws.fails[node, WIPES], *(kind[0] for kind in kinds)])], offers

    def _follow(self, chance: Any, cut_off: int, node: int, bot: Any) -> tuple[int, int, int]:
        """One path. Returns the outcome, total and node with which its player would end it."""
        turn, self._paths = len(self._turns) - 1, self._paths + 1
        points, total, end = 0, 0, None
        while True:
            bounds, offers = self._offers(node)
            kind = bisect(bounds, self._draw.random()) - 1
            if not 0 <= kind < len(offers):
                return end or (WIPED if kind < 0 else BUST, total, node)
            worths = {n: chance(points + gain, *stop) for n, (gain, *stop) in offers[kind].items()}
            best = max(worths, key=worths.__getitem__)
            if worths[best] < 0:  # it would pass an exact target
                return end or (BUST, total, node)
            if len(worths) > 1 and not end:
                pick, legal = len(self.options), [n for n in worths if worths[n] >= 0]
                self.options += [(pick, turn, total, n, worths[best] - worths[n]) for n in legal]
                if bot:
                    best = self._taken_by(bot, node, total, max(worths))
                elif self._draw.random() < _SLIPS:
                    best = self._draw.choice(legal)
            gain, node, must_roll = offers[kind][best]
            total = self.model.total_of(points := points + gain, node)
            banked, is_end = chance(points, node, BY_BANKING), self.model.throws.is_end[node]
            may_bank = banked >= 0 and not must_roll
            if may_bank and not is_end:
                rolled = chance(points, node, BY_ROLLING) if points < cut_off else 0
                edge = rolled - banked
                self.stops.append((self._paths, turn, node, total, edge, bool(end)))
                if not end and not (self._ask(bot, SHOULD_ROLL, node, total) if bot else edge > 0):
                    end = BANKED, total, node
            if is_end or points >= cut_off:
                return end or (BANKED if may_bank else BUST, total, node)

    def _taken_by(self, bot: Any, node: int, total: int, last: int) -> int:
        """Of the offer that ends with this option. An exact target may rule out its first ones."""
        throws, turn = self.model.throws, self._steps.turn
        offer = int(throws.offer_of(last))
        if self.model.is_exact:
            offer = within(throws, offer, turn.need - turn.score - total)
        turn._offer, count = offer, len(throws.options(offer))
        if count == 1:
            return last
        first, question = last + 1 - count, CHOOSE if throws.question[node] else KEEP
        return first + self._ask(bot, question, node, total)

    def _ask(self, bot: Any, question: int, node: int, total: int) -> int:
        self._steps.board.come_to(node, total, False)
        return FAMILIES["race"].questions[question].ask(bot, self._steps.turn)


def _bot_of(card: Card) -> Any:
    names: dict[str, Any] = {}
    exec(card.bot("Tried"), names)
    return names["Tried"]()
