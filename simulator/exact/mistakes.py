"""The choices that cost a bot most against best play.

A choice costs the chance that it gives away, times how often a game comes to it. The costs of all
choices add up to what the bot's win rate lacks of one half.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from simulator.exact import phrases
from simulator.exact.basic_dice_model import hands_for
from simulator.exact.basic_dice_odds import Decision
from simulator.exact.keys import Start
from simulator.exact.race_model import BANK
from simulator.exact.race_odds import RaceOdds
from simulator.exact.solutions import basic_dice_solution
from simulator.exact.turn_chances import BestPlay
from simulator.exact.turn_walk import UNLIKELY, TurnWalker
from simulator.games.basic_dice import BasicDiceRules
from simulator.games.basic_dice_hands import HANDS

LEAST_COST = 1e-8
LISTED_MISTAKES = 10


@dataclass(frozen=True)
class Mistake:
    position: dict[str, Any]  # as `advise` takes it
    played: str
    best: str
    loss: float  # of the chance of winning, each time
    cost: float  # of the win rate


class Judged(NamedTuple):
    """A turn's choices, as arrays."""

    points: Any
    node: Any
    rolls: Any
    played: Any  # `BANK`, `ROLL` or an option
    kind: Any
    best: Any
    loss: Any
    chance: Any  # that the turn comes to it


class Turns:
    """All of a bot's turns in a race against best play. `seatings` have it in each seat."""

    def __init__(self, walker: TurnWalker, seatings: list[RaceOdds]) -> None:
        self.walker, steps = walker, walker.steps
        self._best_play = BestPlay(steps.model.rules, steps.heartbeat)
        self._plain = steps.in_python()
        own = [(one, one.starts[:, 0] == seat) for seat, one in enumerate(seatings)]
        self.starts = np.concatenate([one.starts[rows] for one, rows in own])
        self.visits = np.concatenate([one.visits[rows] for one, rows in own]) / 2

    def open(self, number: int) -> Start:
        self._plain.open(start := Start(*self.starts[number].tolist()))
        return start

    def most_lost(self, number: int) -> float:
        start = self.open(number)
        return self._best_play.most_lost(start, self.walker.ends(UNLIKELY / self.visits[number]))

    def judged(self, start: Start, choices: Any) -> Judged:
        """Of the open turn."""
        throws = self.walker.steps.model.throws
        points, nodes, rolls, played, kinds = choices[:, :5].astype(int).T
        chances = self._best_play.chances(start, 0, int(points.max(initial=0)))
        firsts, offers = throws.first_option, throws.offer_of(played.clip(0))
        first = np.where(played < 0, BANK, firsts[offers])
        counts = np.where(played < 0, 2, firsts[offers + 1] - first)
        # All that was open at each choice, one choice after another.
        rows, begins = np.repeat(np.arange(len(played)), counts), counts.cumsum() - counts
        offered = np.arange(len(rows)) + (first - begins)[rows]
        worth = chances.of(points[rows], nodes[rows], offered)
        most = np.maximum.reduceat(worth, begins)
        best = np.minimum.reduceat(np.where(worth == most[rows], offered, firsts[-1]), begins)
        losses = most - worth[begins + played - first]
        return Judged(points, nodes, rolls, played, kinds, best, losses, choices[:, 5])


def race_mistakes(turns: Turns, count: int) -> list[Mistake]:
    worst = list[Mistake]()
    for number in np.argsort(-turns.visits, kind="stable"):
        least, often = worst[-1].cost if len(worst) == count else LEAST_COST, turns.visits[number]
        if often <= least:
            break
        if often * turns.most_lost(number) > least:
            found = _mistakes_in(turns, turns.open(number), often, least)
            worst = heapq.nlargest(count, [*worst, *found], key=lambda mistake: mistake.cost)
    return worst


def _mistakes_in(turns: Turns, start: Start, visits: float, least: float) -> Iterator[Mistake]:
    steps, throws = turns.walker.steps, turns.walker.steps.model.throws
    if not len(rows := turns.walker.choices(least / visits)):
        return
    places, merged = np.unique(rows[:, :5], return_inverse=True, axis=0)
    judged = turns.judged(start, np.column_stack([places, np.bincount(merged.ravel(), rows[:, 5])]))
    costs = visits * judged.chance * judged.loss
    for n in np.flatnonzero(costs > least):
        points, node, rolls, played, kind, best, loss, _ = (column[n] for column in judged)
        dice, *moves = phrases.race_choice(throws, kind, played, best)
        steps.board.come_to(node, steps.model.total_of(points, node), False)
        position = phrases.position_of(steps.turn, start, dice)
        if "rolls" in turns.walker.bot.reads:
            position["rolls"] = int(rolls)
        yield Mistake(position, moves[0], moves[1], float(loss), float(costs[n]))


def basic_dice_mistakes(
    rules: BasicDiceRules, decisions: list[Decision], rounds: float
) -> list[Mistake]:
    """All, the costliest first. `rounds` is how often a game has a round with these decisions."""
    solution = basic_dice_solution(rules)
    turns = {(decision.best, decision.rolls) for decision in decisions}
    chances = {turn: solution.choices(hands_for(rules), *turn) for turn in turns}
    found = []
    for best, rolls, hand, keep, chance in decisions:
        loss = float(chances[best, rolls][hand].max() - chances[best, rolls][hand, keep])
        if (cost := float(rounds * chance * loss)) > LEAST_COST:
            dice, better = HANDS[hand], solution.keep[best][rolls, hand]
            moves = phrases.basic_dice_move(dice, keep), phrases.basic_dice_move(dice, better)
            position = phrases.basic_dice_position(dice, rolls, best)
            found.append(Mistake(position, *moves, loss, cost))
    return sorted(found, key=lambda mistake: -mistake.cost)
