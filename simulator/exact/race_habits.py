"""A bot's habits in a race. To judge every turn would take minutes, so a sample stands for all."""

from collections import Counter, defaultdict
from functools import cache
from typing import Any

import numpy as np

from simulator.common.words import spelled
from simulator.exact import phrases
from simulator.exact.habits import Habit, Slip, habits_of, instead
from simulator.exact.keys import CHASING, PLAY_OFF
from simulator.exact.mistakes import Turns
from simulator.exact.race_model import BANK, ROLL, RaceModel
from simulator.exact.race_odds import UNACCOUNTED
from simulator.exact.solving import CUT_OFF_ERROR
from simulator.games.states import as_text
from simulator.games.throws import Throws

WEIGHED_TURNS, JUDGED_TURNS = 4000, 400
_MANY_OPTIONS = 20_000  # with which a turn is slow to judge
_AGREEMENT = 0.02  # between what a sample loses and what the bot is known to
_STAGES = (
    ("early in the game", "before the last third of the game"),
    ("in the middle of the game", "before the last third of the game"),
    ("late in the game",),
    ("when it must catch up or lose",),
    ("in a play-off",),
    ("when a bank would put it in front at the finish",),
)
_CHASING, _PLAY_OFF, _ACROSS = range(3, len(_STAGES))
_STANDINGS = (
    ("when behind", "unless it is ahead"),
    ("with the scores close", "unless it is ahead", "unless it is behind"),
    ("when ahead", "unless it is behind"),
)
_BEHIND, _CLOSE, _AHEAD = range(len(_STANDINGS))


def race_habits(turns: Turns, lost: float) -> tuple[list[Habit], bool]:
    """Also whether any turn was left out."""
    if lost <= UNACCOUNTED:
        return [], False
    model = turns.walker.steps.model
    stages, standings = _situations(model, turns.starts)
    order = np.lexsort([*turns.starts.T[1:3], standings, stages])
    size, loss_of = WEIGHED_TURNS, cache(lambda n: max(turns.most_lost(n) - CUT_OFF_ERROR, 0))
    while True:  # the root gives rare turns their say
        weighed, times = _sample(order, np.sqrt(turns.visits[order]), size)
        losses = np.array([loss_of(number) for number in weighed.tolist()])
        costs = times * turns.visits[weighed] * losses
        if abs(costs.sum() - lost) <= _AGREEMENT * lost + UNACCOUNTED or size >= len(order):
            break
        size *= 4
    is_large = len(model.gains) > _MANY_OPTIONS
    size = JUDGED_TURNS // 2 if is_large else JUDGED_TURNS
    judged, shares = _sample(np.arange(len(weighed)), costs, size)
    found = Counter[tuple[int, ...]]()
    for row, cost in zip(judged, shares * costs[judged], strict=True):
        start = turns.open(number := weighed[row])
        choices = turns.judged(start, turns.walker.choices(losses[row] * 1e-5))
        is_wrong = choices.loss > 0
        points, node, _, played, kind, best, loss, chance = (c[is_wrong] for c in choices)
        total = np.where(played < 0, points * model.step + model.throws.payout[node], 0)
        is_across = (played < 0) & (start.score + total >= turns.walker.steps.turn.need)
        stage = np.where(is_across, _ACROSS, stages[number])
        keys = np.column_stack([stage, node, kind, played, best, total]).tolist()
        for key, part in zip(keys, (cost * loss * chance / (loss @ chance)).tolist(), strict=True):
            found[standings[number], *key] += part
    is_sampled = len(weighed) < len(order) or bool((shares > 1).any())
    return _named(model.throws, found, lost), is_sampled


def _sample(numbers: Any, weights: Any, size: int) -> tuple[Any, Any]:
    """Evenly along them, each as likely as its weight, and how many each stands for."""
    chances = (weights > 0).astype(float)
    if chances.sum() > size:
        # The heaviest are sure to be taken, as far as the first light one.
        rests = np.sort(weights).cumsum()[::-1]  # the weight of each and all lighter ones
        spacings = rests[:size] / np.arange(size, 0, -1)
        chances = np.minimum(weights / spacings.min(), 1)
    is_taken = np.diff(np.floor(chances.cumsum() + 0.5), prepend=0) > 0
    return numbers[is_taken], 1 / chances[is_taken]


def _situations(model: RaceModel, starts: Any) -> tuple[Any, Any]:
    """By start: its place in `_STAGES`, and in `_STANDINGS`."""
    _, score, rival, phase, turns = starts.T[:5]
    rules, rounds = model.rules, model.rules._race.rounds
    done = turns / (2 * rounds) if rounds else np.maximum(score, rival) / rules.finish_line
    stages = np.select(
        [phase == CHASING, phase >= PLAY_OFF], [_CHASING, _PLAY_OFF], (3 * done).clip(0, 2)
    )
    close = model.throws.usual_run[0] / 2 if rounds else rules.finish_line / 10
    standings = np.select([rival - score > close, score - rival > close], [_BEHIND, _AHEAD], _CLOSE)
    return stages.astype(int), standings


def _named(throws: Throws, found: Counter[tuple[int, ...]], lost: float) -> list[Habit]:
    traits, scale = phrases.traits(throws), lost / (found.total() or 1)
    costs, cases = defaultdict[Slip, float](float), defaultdict[Slip, Counter[Any]](Counter)

    @cache
    def described(node: int, played: int, best: int) -> tuple[str, tuple[str, ...]]:
        verb = "left" if played < 0 else "thrown"
        ways = (
            f"with {spelled(values[node])} {'die' if values[node] == 1 else 'dice'} {verb}"
            if name == "dice_left"
            else f"with {name.removeprefix('state.')} at {as_text(values[node])}"
            for name, values in traits.items()
            if name != "dice_left" or values[node]
        )
        return _error(throws, node, played, best), tuple(ways)

    for (standing, stage, node, kind, played, best, total), cost in found.items():
        error, ways = described(node, played, best)
        standings = () if stage == _CHASING else _STANDINGS[standing]
        slip = Slip(error, (_STAGES[stage], standings, ways))
        costs[slip] += scale * cost
        cases[slip][(total,) if played < 0 else (kind, played, best)] += cost

    def example(slips: list[Slip]) -> str:
        pooled = sum((cases[slip] for slip in slips), Counter[Any]())
        if len(worst := pooled.most_common(1)[0][0]) > 1:
            dice, played, best = phrases.race_choice(throws, *worst)
            where = f"From {phrases.dashed(phrases.typed_dice(dice))}, say," if dice else "Often"
            return f" {where} {instead(played, best)}"
        totals = sorted(pooled)
        shares = np.cumsum([pooled[total] for total in totals]) / pooled.total()
        (low,), (high,) = (totals[n] for n in np.searchsorted(shares, [0.15, 0.85]))
        span = f"a total of {low:,}" if low == high else f"totals from {low:,} to {high:,}"
        return f" That is mostly at {span}."

    return habits_of(costs, lost, example)


def _error(throws: Throws, node: int, played: int, best: int) -> str:
    if played in (BANK, ROLL):
        return "banks too soon" if played == BANK else phrases.ROLLS_ON
    if offer := throws.question[node]:
        own, other = (throws.answers[offer][n - throws.first_option[offer]] for n in (played, best))
        if type(own) is type(other) is int:
            return f"chooses too {'high' if own > other else 'low'} a number"
        return "gives the wrong answer to `choose`"
    own, other = (
        0 if throws.hot_dice[n] else throws.dice_left[throws.node[n]] for n in (played, best)
    )
    if own == other or not throws.sets_aside:
        return "takes the wrong option of a throw"
    return f"keeps too {'many' if own < other else 'few'} dice"
