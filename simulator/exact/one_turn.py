"""One turn of one bot in a race: what it adds to the score, and what one more roll is worth."""

import math
from collections import defaultdict
from collections.abc import Mapping
from random import Random
from typing import Any, NamedTuple

import numpy as np

from simulator.bots.loading.recipe import Recipe
from simulator.compiler.intrinsics import array_at
from simulator.compiler.program import CompiledMethod
from simulator.engine.heartbeat import Heartbeat
from simulator.errors import InputError
from simulator.exact import phrases
from simulator.exact.guard import require_equal
from simulator.exact.player import ExactPlayer
from simulator.exact.positions import number
from simulator.exact.race_model import BANK, RaceModel
from simulator.exact.race_odds import UNACCOUNTED
from simulator.exact.race_positions import RacePosition, race_position
from simulator.exact.steps import Steps
from simulator.exact.turn_walk import DROPPED, TRACKED, Midway, TurnWalker, end_of
from simulator.games.board import KEEP
from simulator.games.dice import MAX_TURNS
from simulator.games.race import RaceRules

_MOST_TOTALS = 30
_RARE_TOTAL, _RARE_CHOICE = 0.01, 1e-9
_CHECKED_ENDS = 24


class NextRoll(NamedTuple):
    total: int
    trait: Any
    gain: float  # in points on average, by one more roll and a bank, over a bank now
    banks: float  # the share of these positions in which the bot does


class TurnResults(NamedTuple):
    chances: dict[int, float]  # by the change in the score, from the lowest
    next_rolls: list[NextRoll]
    trait: str  # what tells apart the positions of one total, if anything

    @property
    def mean(self) -> float:
        return _mean(self.chances)


def turn_results(
    rules: RaceRules, name: str, recipe: Recipe, fields: Mapping[str, str], heartbeat: Heartbeat
) -> TurnResults:
    model, tracked = RaceModel(rules), TRACKED | {"turn_number"}
    position = race_position(model, fields)
    steps = Steps(model, heartbeat, scores=True)
    bot = ExactPlayer(0, name, recipe, rules, heartbeat)
    steps.seat(tracked)
    bot.seat(steps.turn, tracked)
    results = _Turn(steps, bot, position).results()
    steps.audit()
    bot.audit()
    has_begun = position.total or position.node not in model.throws.starts
    if has_begun and "rolls" in (bot.reads | steps.heed().fields) - {*position.counts}:
        raise InputError("the rest of this turn depends on the rolls so far. Add `rolls=2`, say.")
    return results


def _mean(chances: Mapping[int, float]) -> float:
    return sum(points * chance for points, chance in chances.items())


class _Turn:
    def __init__(self, steps: Steps, bot: ExactPlayer, position: RacePosition) -> None:
        self._steps, self._bot, self._position = steps, bot, position
        start, turns = position.start, number(position.counts, "turn_number", 1, MAX_TURNS, 1) - 1
        self._start = start._replace(turns=start.turns or 2 * turns + start.seat)
        self._where = phrases.race_position(start, position.total)
        self._walker = TurnWalker(steps, bot)
        self._compiled = CompiledMethod(self._land)

    def results(self) -> TurnResults:
        chances = self._chances(self._midway())
        self._open()
        self._walker.check(self._where)
        self._open()
        trait, values = next(iter(phrases.traits(self._steps.model.throws).items()), ("", None))
        return TurnResults(chances, self._next_rolls(values), trait)

    def _open(self) -> None:
        self._steps.in_python().open(self._start)

    def _midway(self) -> Midway:
        """After the bot has taken its option of the throw, if one is given."""
        steps, model, throws = self._steps, self._steps.model, self._steps.model.throws
        _, total, node, offer, throw, hot_dice, counts = self._position
        points = model.points_of(total, node)
        rolls = number(counts, "rolls", 0, 1000, 1 if throw else 0)
        if not throw:
            must_roll = bool(offer) or (not total and node in throws.starts)
            return Midway(points, node, hot_dice and throws.hot_dice.any(), must_roll, 1, rolls)
        option = throws.first_option[offer]
        if offer < throws.choices and self._bot.has_opinion(KEEP):
            self._open()
            steps.board.come_to(node, total, False)
            steps.turn._offer, steps.turn.rolls = offer, rolls
            option += steps.settled(CompiledMethod(self._keep), self._bot)
        taken = throws.node[option], throws.hot_dice[option], throws.must_roll[option]
        return Midway(points + model.gains[option], *taken, 1, rolls)

    def _chances(self, midway: Midway) -> dict[int, float]:
        steps = self._steps
        while True:
            self._open()
            self._walker.begin_at(midway)
            ends = self._walker.ends()
            is_followed = end_of(ends.codes)[0] != DROPPED  # type: ignore[arg-type]
            codes, chances = ends.codes[is_followed], ends.chances[is_followed]
            gains = np.zeros_like(codes)
            arrays = codes.ctypes.data, gains.ctypes.data, len(codes)
            steps.settled(lambda: self._compiled(*arrays))  # noqa: B023
            if steps.heed() == self._walker.heed:
                break
            self._walker = TurnWalker(steps, self._bot)  # a referee tells more ends apart
        require_equal("the sum of all chances", self._where, chances.sum(), 1, UNACCOUNTED)
        steps.audit()
        plain = steps.in_python()
        plain.open(self._start)
        for row in Random(0).sample(range(len(codes)), min(len(codes), _CHECKED_ENDS)):
            require_equal("a turn's points", self._where, gains[row], _gain(plain, int(codes[row])))
        points, places = np.unique(gains, return_inverse=True)
        shares = np.bincount(places, chances)
        return dict(zip(points.tolist(), (shares / shares.sum()).tolist(), strict=True))

    def _next_rolls(self, trait: list[Any] | None) -> list[NextRoll]:
        """At some of the totals at which the bot is asked whether to bank."""
        model, rows = self._steps.model, self._walker.choices(_RARE_CHOICE)
        rows = rows[rows[:, 3] < 0]
        (points, nodes, rolls, played), chance = rows[:, :4].astype(int).T, rows[:, 5]
        totals = points * model.step + model.throws.payout[nodes]
        every, places = np.unique(totals, return_inverse=True)
        usual = every[np.bincount(places, chance) >= _RARE_TOTAL]
        shown = usual[:: max(math.ceil(len(usual) / _MOST_TOTALS), 1)]
        groups, found = defaultdict[Any, list[Any]](list), []
        for row in np.flatnonzero(np.isin(totals, shown)):
            groups[int(totals[row]), trait and trait[nodes[row]]].append(row)
        for (total, value), group in groups.items():
            gain, weight = 0.0, chance[group].sum()
            for made in np.unique(rolls[group]):
                some = np.compress(rolls[group] == made, group)
                shares = chance[some] / chance[some].sum()
                banking = Midway(points[some], nodes[some], 0, False, shares, made, banks=True)
                banked = _mean(self._chances(banking))
                rolled = _mean(self._chances(banking._replace(must_roll=True)))
                gain += (rolled - banked) * chance[some].sum() / weight
            banks = chance[group] @ (played[group] == BANK) / weight
            found.append(NextRoll(total, value, float(gain), float(banks)))
        return [] if "hot_dice" in self._walker.heed.fields else found  # no choice records that

    # The rest is compiled.

    def _keep(self) -> int:
        return self._bot.ask(KEEP)

    def _land(self, codes: int, gains: int, count: int) -> int:
        for row in range(count):
            array_at(gains, "int64")[row] = _gain(self._steps, array_at(codes, "int64")[row])
        return 0


def _gain(steps: Steps, code: int) -> Any:
    outcome, total, node, hot_dice, steps.turn.rolls = end_of(code)
    steps.land(outcome, total, node, hot_dice)
    return steps.board.scores[steps.board.seat] - steps.turn.score
