"""Choices as they come up between two best players, with what each move gives away."""

import heapq
from bisect import bisect
from collections import Counter
from functools import cache, lru_cache
from itertools import accumulate
from random import Random
from typing import Any

import numpy as np

from simulator.cards.card import goal_of
from simulator.cards.measures import of_the_scores, reader
from simulator.engine.heartbeat import Heartbeat
from simulator.exact.best_turn import BY_BANKING, BY_ROLLING
from simulator.exact.keys import FIRST_KEY, Start
from simulator.exact.progress import Progress
from simulator.exact.solutions import race_solution
from simulator.exact.solved_play import SolvedPlay
from simulator.exact.solving import Solving
from simulator.exact.visited import LEVELS
from simulator.games.race import BANKED, BUST, WIPED, RaceRules
from simulator.games.throws import WIPES

PATHS = 40_000
_PATHS_BY_STAKE, _MOST_COPIES = 60, 12
_FIRST_GAMES = 20  # which show how long a game is
_PLAY_OFF_TURNS = 400


class Sample:
    """A *path* is one turn. It rolls on until it busts, so it serves a card that banks anywhere."""

    def __init__(self, rules: RaceRules, heartbeat: Heartbeat, progress: Progress) -> None:
        self._solution, solving = race_solution(rules, heartbeat), Solving(rules, heartbeat)
        self.model, self._best, self._steps = solving.model, solving.best, solving.steps.in_python()
        self._play, rounds = SolvedPlay(self.model, self._solution), rules._race.rounds or 0
        self._keys = self._steps.keys(LEVELS, rounds and 2 * rounds + _PLAY_OFF_TURNS)
        self._table, self._offers = lru_cache(8)(self._work_out), cache(self._list_offers)
        self._draw, self._progress, self._paths, self.games = Random(0), progress, 0, 0
        goal, measures = goal_of(rules), list(of_the_scores(rules))
        codes = [f"{goal.code} - turn.score", goal.chase_code or "0", *(m.code for m in measures)]
        self._read, self._turns = reader(f"[{', '.join(codes)}]"), list[Any]()
        # Where it may bank: path, turn, node, total, the gain by rolling, and if best play is done.
        self.stops: list[tuple[int, int, int, int, float, bool]] = []
        # Where it has a choice: a number for that, turn, total, option, and the loss by taking it.
        self.options: list[tuple[int, int, int, int, float]] = []
        self._play_games(_FIRST_GAMES)
        self._play_games(max(_FIRST_GAMES * PATHS // self._paths - _FIRST_GAMES, 1))
        copies, self.to_go, self.is_chasing, *columns = np.array(self._turns, np.int32).T  # by turn
        self.weights = 1 / (copies * 2 * self.games)  # of each path, in one player's game
        self.columns = dict(zip(measures, columns, strict=True))

    def _play_games(self, games: int) -> None:
        """Those with the lowest scores move first, so that many share a turn's table."""
        steps, keys, self.games = self._steps, self._keys, self.games + games
        waiting, queue = Counter({steps.opening: games}), [(0, steps.opening)]
        while queue:
            steps.open(start := heapq.heappop(queue)[1])
            *table, copies = self._table(self._play.place_of(self._play.keys.key(start)))
            self._turns.append([copies, *self._read(steps.turn)])
            paths = range(copies * waiting.pop(start))
            ends = [self._follow(*table, node=steps.turn._node) for _ in paths]
            for end, count in Counter(ends[::copies]).items():
                if (key := steps.after(keys, *end, False)) >= FIRST_KEY:
                    after = Start(*map(int, keys.start(key)))
                    if after not in waiting:
                        heapq.heappush(queue, (after.turns or after.score + after.rival, after))
                    waiting[after] += count
            self._progress(min(self._paths / PATHS, 1))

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

    def _follow(self, chance: Any, cut_off: int, node: int) -> tuple[int, int, int]:
        """One path. Returns the outcome, total and node with which best play would end it."""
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
                pick, legal = len(self.options), (n for n in worths if worths[n] >= 0)
                self.options += [(pick, turn, total, n, worths[best] - worths[n]) for n in legal]
            gain, node, must_roll = offers[kind][best]
            total = self.model.total_of(points := points + gain, node)
            banked, is_end = chance(points, node, BY_BANKING), self.model.throws.is_end[node]
            may_bank = banked >= 0 and not must_roll
            if may_bank and not is_end:
                edge = chance(points, node, BY_ROLLING) * (points < cut_off) - banked
                self.stops.append((self._paths, turn, node, total, edge, bool(end)))
                end = end or ((BANKED, total, node) if edge <= 0 else None)
            if is_end or points >= cut_off:
                return end or (BANKED if may_bank else BUST, total, node)
