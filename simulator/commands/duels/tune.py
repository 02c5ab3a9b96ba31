"""Find a bot's best parameters by racing candidates, then measure the winner on fresh dice."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from random import Random
from typing import Any

from simulator.commands.duels.arena import Arena
from simulator.commands.duels.duel import looks
from simulator.commands.duels.evidence import Evidence, WinRate
from simulator.commands.duels.space import Point, Space

MOST_LISTED = 100  # a larger space is searched
_SCATTERED, _AROUND = 48, 16  # candidates in a race
_MOST_ROUNDS = 8
_ROUGHLY = 5  # margins, for a point that is only a start
_FINAL_WIDTH = 4  # margins


@dataclass(frozen=True)
class Tuned:
    name: str
    best: dict[str, Any]
    rate: WinRate
    fresh_games: int
    tried: int
    edges: dict[str, str]  # see `Axis.edge_at`


def tune(arena: Arena, space: Space, margin: float) -> Tuned:
    races = _Races(arena, space)
    is_small = space.size <= MOST_LISTED
    best = races.run(space.points(), margin) if is_small else _climb(races, space, margin)
    bot = space.entrant(best)
    edges = {axis.name: axis.edge_at(n) for axis, n in zip(space.axes, best, strict=True)}
    return next(
        Tuned(bot.name, space.values(best), rate, games, len(races.tried), edges)
        for games, rate in looks(arena, bot)
        if rate.width <= _FINAL_WIDTH * margin
    )


class _Races:
    def __init__(self, arena: Arena, space: Space) -> None:
        self._arena, self._space = arena, space
        self.tried: set[Point] = set()

    def run(self, points: Iterable[Point], margin: float) -> Point:
        """Drop each candidate once it cannot be over `margin` better than the leader."""
        left = [(point, self._space.entrant(point)) for point in dict.fromkeys(points)]
        self.tried.update(point for point, _ in left)
        evidence = Evidence(len(left), self._arena.players)
        while len(left) > 1:
            bots = [bot for _, bot in left]
            status = f"{bots[evidence.leader].name} leads {len(bots)} candidates"
            evidence.add(self._arena.play(bots, evidence.deals_to_next_look, status))
            stays = evidence.most_above_leader() > margin
            stays[evidence.leader] = True
            evidence.keep(stays)
            left = list(compress(left, stays))
        return left[0][0]


def _climb(races: _Races, space: Space, margin: float) -> Point:
    """From the best of a scatter, move along each axis in turn, then along all at once."""
    random = Random(0)  # only the dice vary with the seed
    best = races.run([space.anywhere(random) for _ in range(_SCATTERED)], _ROUGHLY * margin)
    for _ in range(_MOST_ROUNDS):
        start = best
        for axis in range(len(space.axes)):
            best = races.run([best, *space.along(best, axis)], margin)
        if len(space.axes) > 1:  # a ridge may run across the axes
            best = races.run([best, *(space.around(best, random) for _ in range(_AROUND))], margin)
        if races.run([start, best], margin) == start:
            break
    return best
