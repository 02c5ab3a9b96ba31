"""The choices that cost a bot most against best play.

A choice costs the chance that it gives away, times how often a game comes to it. The costs of all
choices add up to what the bot's win rate lacks of one half.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulator.exact import phrases
from simulator.exact.basic_dice_model import hands_for
from simulator.exact.basic_dice_odds import Decision
from simulator.exact.basic_dice_solver import BasicDiceSolution
from simulator.exact.race_model import BANK, ROLL, Start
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


def race_mistakes(
    walker: TurnWalker, best_play: BestPlay, visits: dict[Start, float], count: int
) -> list[Mistake]:
    worst: list[Mistake] = []
    for start in sorted(visits, key=lambda start: -visits[start]):
        least = worst[-1].cost if len(worst) == count else LEAST_COST
        if visits[start] <= least:
            break
        ends = walker.ends(start, UNLIKELY / visits[start])
        if visits[start] * best_play.most_lost(start, ends) <= least:
            continue
        if found := list(_mistakes_in(walker, best_play, start, visits[start], least)):
            worst = heapq.nlargest(count, worst + found, key=lambda mistake: mistake.cost)
    return worst


def _mistakes_in(
    walker: TurnWalker, best_play: BestPlay, start: Start, visits: float, least: float
) -> Iterator[Mistake]:
    model, rolls = walker.model, walker.model.rolls
    choices = walker.choices(start, least / visits)
    if not len(choices):
        return
    totals, dice, made, played = choices[:, :4].astype(int).T
    chances = best_play.chances(start, 0, totals.max())
    # Each row holds the choices that were open, the last repeated to fill it.
    kinds = np.searchsorted(rolls.options_from, played.clip(0), "right") - 1
    first = np.where(played < 0, BANK, rolls.options_from[kinds])[:, None]
    last = np.where(played < 0, ROLL, rolls.options_from[kinds + 1] - 1)[:, None]
    offered = np.minimum(first + np.arange((last - first).max() + 1), last)
    options = offered.clip(0)
    after = totals[:, None] + rolls.steps[options], rolls.dice_left[options]
    kept = np.where(rolls.must_roll[options], chances.rolled[after], chances.worth[after])
    stays = chances.banked[totals, None], chances.rolled[totals, dice, None]
    worth = np.select([offered == BANK, offered == ROLL], stays, kept)
    losses = worth.max(axis=1) - worth[range(len(worth)), played - first[:, 0]]
    costs = visits * choices[:, 4] * losses
    for n in np.flatnonzero(costs > least):
        position = phrases.race_position(model, start, int(totals[n]))
        if throw := model.example(kinds[n]) if played[n] >= 0 else ():
            position["dice"] = throw
        elif model.dice > 1:
            position["dice_left"] = int(dice[n])
        if "rolls" in walker.bot.reads:
            position["rolls"] = int(made[n])
        best = offered[n, worth[n].argmax()]
        moves = (phrases.race_move(model, choice, throw) for choice in (played[n], best))
        yield Mistake(position, next(moves), next(moves), float(losses[n]), float(costs[n]))


def basic_dice_mistakes(
    rules: BasicDiceRules,
    solution: BasicDiceSolution,
    decisions: list[Decision],
    rounds: float,
    count: int,
) -> list[Mistake]:
    """`rounds` is how often a game has a round with these decisions."""
    turns = {(decision.best, decision.rolls) for decision in decisions}
    chances = {turn: solution.choices(hands_for(rules), *turn) for turn in turns}
    found = []
    for best, rolls, hand, keep, chance in decisions:
        loss = float(chances[best, rolls][hand].max() - chances[best, rolls][hand, keep])
        if (cost := float(rounds * chance * loss)) > LEAST_COST:
            dice, better = HANDS[hand], solution.keep[best][rolls, hand]
            moves = phrases.basic_dice_move(dice, keep), phrases.basic_dice_move(dice, better)
            found.append(
                Mistake(phrases.basic_dice_position(dice, rolls, best), *moves, loss, cost)
            )
    return heapq.nlargest(count, found, key=lambda mistake: mistake.cost)
