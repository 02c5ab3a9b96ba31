"""A bot's mistakes gathered into a few habits, in words. No mistake belongs to two of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from simulator.common.words import capital, spelled
from simulator.exact import phrases
from simulator.exact.mistakes import Mistake
from simulator.exact.race_odds import UNACCOUNTED
from simulator.games.basic_dice import BasicDiceRules
from simulator.games.basic_dice_hands import hand_of

_MOST_HABITS = 5
_SMALL = 0.02  # of all that is lost
# A habit with one more condition is preferred while it has this share of the cost. Each is tried in
# turn, until what is left over costs less than any habit.
_NARROWINGS = 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.7, 0.8, 0.9, 0.99


@dataclass(frozen=True)
class Habit:
    text: str
    cost: float  # of the win rate


class Slip(NamedTuple):
    """Mistakes that the same words describe."""

    error: str
    conditions: tuple[tuple[str, ...], ...]  # for each side of the position, the ways to say it


def habits_of(
    costs: Mapping[Slip, float], lost: float, example: Callable[[list[Slip]], str]
) -> list[Habit]:
    """The costliest first, and then whatever else it takes to make up `lost`."""
    if lost <= UNACCOUNTED:
        return []
    covered = defaultdict[tuple[str, ...], list[Slip]](list)
    for slip in costs:
        for conditions in product(*(("", *ways) for ways in slip.conditions)):
            covered[slip.error, *filter(None, conditions)].append(slip)
    sums = {words: sum(costs[slip] for slip in slips) for words, slips in covered.items()}
    for share in _NARROWINGS:
        chosen, taken, rest = list[tuple[str, ...]](), set[Slip](), lost
        most = _MOST_HABITS if share < _NARROWINGS[-1] else len(sums)
        for words in sorted(sums, key=lambda words: -sums[words] / share ** len(words)):
            is_wanted = len(chosen) < most and sums[words] > _SMALL * lost
            if is_wanted and taken.isdisjoint(covered[words]):
                chosen.append(words)
                taken.update(covered[words])
                rest -= sums[words]
        if all(rest <= sums[words] for words in chosen):
            break
    named = [(_sentence(*words) + example(covered[words]), sums[words]) for words in chosen]
    named.sort(key=lambda habit: -habit[1])
    habits = [Habit(f"{text} This costs {phrases.games_in(cost)}.", cost) for text, cost in named]
    if rest > 1e-9 * lost:
        others = "All its other mistakes" if habits else "Its mistakes are scattered, and"
        habits.append(Habit(f"{others} together cost {phrases.games_in(rest)}.", rest))
    return habits


def _sentence(error: str, *conditions: str) -> str:
    return capital(", ".join([*conditions, f"it {error}."]))


def instead(played: str, best: str) -> str:
    """Of two moves, as `phrases` puts them."""
    return f"it should {best}, not {played.removeprefix(best.split()[0] + ' ')}."


def basic_dice_habits(
    rules: BasicDiceRules, mistakes: Iterable[Mistake], lost: float
) -> list[Habit]:
    """`mistakes` come costliest first."""
    costs, worst = defaultdict[Slip, float](float), dict[Slip, Mistake]()
    for mistake in mistakes:
        position, error = mistake.position, "keeps the wrong dice"
        if "stand" in (mistake.played, mistake.best):
            error = "stands too soon" if mistake.played == "stand" else phrases.ROLLS_ON
        seat = "when it follows" if "best_count" in position else "as the lead"
        count = hand_of(position["dice"], rules.ones_wild)[0]
        hand = f"with {spelled(count)} of a kind" if count > 1 else "with no pair"
        slip = Slip(error, ((seat,), (f"after roll {position['rolls']}",), (hand,)))
        costs[slip] += mistake.cost
        worst.setdefault(slip, mistake)

    def example(slips: list[Slip]) -> str:
        one = max((worst[slip] for slip in slips), key=lambda mistake: mistake.cost)
        moves = (move.removesuffix(" and roll") for move in (one.played, one.best))
        return f" With {phrases.hand_in_words(one.position)}, {instead(*moves)}"

    return habits_of(costs, lost, example)
