"""Grow a card a line at a time, always by the line that wins back most."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import product
from operator import itemgetter
from typing import Any

import numpy as np

from simulator.cards.card import ANSWER, BONUS, Card, goal_of
from simulator.cards.losses import Choices
from simulator.cards.measures import MOST_VALUES, TOTAL, Measure
from simulator.cards.rules import NEVER, Change, Condition, Lines, Start
from simulator.exact.progress import Progress
from simulator.exact.race_model import RaceModel

MOST_LINES, MOST_NUMBERS = 10, 20
# What a line and a number must win back to be worth learning.
_LINE_PRICE, _NUMBER_PRICES = 5e-5, (9e-5, 2e-4, 4e-4)
_FINALISTS = 3
_REACHED = 0.997  # no number is higher than this share of the moves
_TENS = [10**power for power in range(8)]
EASY = sorted({*range(1, 11), *(n * ten for n in (10, 15, 20, 25, 30, 40, 50) for ten in _TENS)})
ROUND = sorted({*range(31), *(n * ten for n in (12, *range(10, 100, 5)) for ten in _TENS)})


def best_card(model: RaceModel, kinds: dict[str, Choices], progress: Progress) -> Card:
    """If one runs out of room, its first lines were too wordy. The next is thriftier."""
    cards: list[Card] = []
    for done, price in enumerate(_NUMBER_PRICES):
        searches = {n: _Search(kinds[n], model.step, BONUS not in kinds, price) for n in kinds}
        card = Card(goal_of(model.rules), {name: one.opening() for name, one in searches.items()})
        while True:
            progress(1 - (1 - len(card.sentences()) / MOST_LINES / 2) / 2**done)
            better = sorted(
                _gains(card, searches, is_thrifty=done > 0), key=itemgetter(1), reverse=True
            )
            if not (short := [grown for grown, _ in better if _is_short(grown)]):
                break
            card = short[0]
        cards.append(card)
        if not better:
            break
    return min(cards, key=lambda card: sum(_cost(kinds[n], card.dials[n]) for n in kinds))


def _gains(card: Card, searches: dict[str, "_Search"], is_thrifty: bool) -> Iterator[Any]:
    """Each card that says more and is worth it, with its gain: if thrifty, for each new number."""
    for name, search in searches.items():
        for lines in search.grown(before := card.dials[name]):
            if (gain := search.cost(before) - search.cost(lines)) > 0:
                grown = card._replace(dials=card.dials | {name: lines})
                yield grown, gain / max(lines.numbers - before.numbers, 1) if is_thrifty else gain


def _cost(choices: Choices, lines: Lines, price: float = _NUMBER_PRICES[0]) -> float:
    return choices.loss_of(lines) + _LINE_PRICE * len(lines.changes) + price * lines.numbers


def _is_short(card: Card) -> bool:
    numbers = 1 + sum(lines.numbers for lines in card.dials.values())  # the goal is one
    return len(card.sentences()) <= MOST_LINES and numbers <= MOST_NUMBERS


class _Search:
    """For the lines of one dial."""

    def __init__(self, choices: Choices, step: int, may_be_endless: bool, price: float) -> None:
        """Where dice are kept, an endless turn would take `exact` many times as long."""
        self._choices, name = choices, choices.dial.name
        self.cost, self.grown = partial(_cost, choices, price=price), cache(self._grown)
        grain = 1 if name == ANSWER else math.gcd(step, _TENS[-1])
        highest = np.quantile([*np.abs(choices.amounts).tolist(), step], _REACHED)
        highest = max(highest, 2 * step)
        sizes = [n for n in ROUND if n % grain == 0 and n <= highest]
        answers = np.unique(choices.amounts).tolist() or [0]
        limits = [*sizes, NEVER] if may_be_endless else sizes
        self._amounts = {ANSWER: answers, BONUS: sizes}.get(name, limits)
        sizes = [n for n in EASY if n <= highest and 2 * n % grain == 0]
        self._raises = [] if choices.dial.answers else sorted([*sizes, *(-n for n in sizes)])
        self._conditions: dict[Any, list[Condition]] = {}  # by measure and direction
        self._steps: dict[Measure, list[int]] = {}
        for measure, column in choices.columns.items():
            if measure in choices.unsaid:
                continue
            low, high = column.min(initial=NEVER), column.max(initial=-NEVER)
            marks = [n for n in sorted({*ROUND, *(-n for n in ROUND)}) if low <= n <= high]
            marks = sorted({*marks} & {*column.tolist()}) if measure in choices.keys else marks
            for is_least in (True, False) if measure.has_most else (True,):
                bounds = marks[1:] if is_least else marks[:-1]
                self._conditions[measure, is_least] = [
                    Condition(measure, is_least, n) for n in bounds
                ]
            if not measure.opposite:
                counts_each = measure.is_signed or measure.noun != "points"
                self._steps[measure] = [1] if counts_each else [n for n in EASY if n <= high]

    def opening(self) -> Lines:
        plain = (Lines(self._choices.dial, Start((n,))) for n in sorted(self._amounts, key=abs))
        return min(plain, key=self.cost)

    def _grown(self, lines: Lines) -> list[Lines]:
        """A few that say more."""
        return [*self._with_tables(lines), *self._with_lines(lines)] if self._choices.size else []

    def _with_tables(self, lines: Lines) -> Iterator[Lines]:
        for measure, keys in self._choices.keys.items():
            if len(keys) <= MOST_VALUES and not (measure.opposite or lines.start.measure):
                table = Start(lines.start.amounts * len(keys), measure, tuple(keys))
                yield self._polished(lines._replace(start=table))

    def _with_lines(self, lines: Lines) -> list[Lines]:
        finalists: dict[Any, Change] = {}
        for change in sorted(self._drafts(lines), key=lambda one: self.cost(_with(lines, one))):
            finalists.setdefault((change.measure, *(one[:2] for one in change.when)), change)
        found = []
        for change in list(finalists.values())[:_FINALISTS]:
            for _ in range(2):
                while (better := self._best_of(lines, self._nearby(change))) != change:
                    change = better
                change = self._best_of(lines, [change, *self._narrowed(change)])
            found.append(_with(lines, change))
        found.sort(key=self.cost)
        return [*map(self._polished, found[:1]), *found]

    def _best_of(self, lines: Lines, changes: Iterable[Change]) -> Change:
        return min(changes, key=lambda change: self.cost(_with(lines, change)))

    def _drafts(self, lines: Lines) -> Iterator[Change]:
        """A coarse grid of all that a line can be."""
        usual = max(np.median(np.abs(self._choices.amounts)), 1)
        sizes = [sign * usual * share for sign in (1, -1) for share in (0.15, 0.6)]
        raises = {nearest(self._raises, size) for size in sizes if self._raises}
        amounts = _spread(self._amounts, 8) if lines.dial.name == ANSWER else [0, self._amounts[-1]]
        for condition in self._coarse_conditions():
            if condition.measure == lines.start.measure:  # the table can say that
                continue
            yield from (Change(amount, (condition,)) for amount in sorted(raises))
            yield from (Change(amount, (condition,), adds=False) for amount in amounts)
        if lines.dial.name == BONUS:  # a late preference, of which neither half may gain alone
            own = [one for one in self._coarse_conditions() if "option" in one.measure.code]
            late = [one for one in self._coarse_conditions() if one[:2] == (TOTAL, True)]
            yield from (Change(amounts[-1], both, adds=False) for both in product(own, late))
        for (measure, steps), size in product(self._steps.items(), sizes if raises else ()):
            spread = 2 * self._choices.columns[measure].std()
            for step in {nearest(steps, spread / 4), nearest(steps, spread)} if spread else ():
                yield Change(nearest(self._raises, size * step / spread), (), True, measure, step)

    def _coarse_conditions(self) -> Iterator[Condition]:
        for conditions in filter(None, self._conditions.values()):
            numbers = [condition.number for condition in conditions]
            marks = np.linspace(numbers[0], numbers[-1], 11)[[1, 3, 5, 7, 9]]
            for number in sorted({nearest(numbers, mark) for mark in marks}):
                yield conditions[numbers.index(number)]

    def _narrowed(self, change: Change) -> Iterator[Change]:
        if change.clauses < 2:
            taken = {change.measure, *(condition.measure for condition in change.when)}
            others = (one for one in self._coarse_conditions() if one.measure not in taken)
            yield from (change._replace(when=(*change.when, one)) for one in others)

    def _nearby(self, change: Change) -> Iterator[Change]:
        """Itself first, and then each that differs in one number or lacks a condition."""
        for amount in _around(self._raises if change.adds else self._amounts, change.amount):
            yield change._replace(amount=amount)
        for step in _around(self._steps[change.measure], change.step) if change.measure else ():
            yield change._replace(step=step)
        for place, condition in enumerate(change.when):
            for other in _around(self._conditions[condition[:2]], condition):
                yield change._replace(when=_put(change.when, place, other))
            if change.clauses > 1:
                yield change._replace(when=change.when[:place] + change.when[place + 1 :])

    def _polished(self, lines: Lines) -> Lines:
        """Each part in turn is put at its best, until none moves."""
        before = None
        while lines != before:
            before = lines
            for place in range(len(lines.start.amounts)):
                old = lines.start.amounts
                near = [*_around(self._amounts, old[place]), *old, 0, self._amounts[-1]]
                tables = (_put(old, place, n) for n in near if n in self._amounts)
                starts = [lines.start._replace(amounts=table) for table in tables]
                lines = min([lines._replace(start=start) for start in starts], key=self.cost)
            for place, change in enumerate(lines.changes):
                others = [_put(lines.changes, place, one) for one in self._nearby(change)]
                lines = min([lines._replace(changes=changes) for changes in others], key=self.cost)
        return lines


def _with(lines: Lines, change: Change) -> Lines:
    """Exceptions come last, so that nothing is added to them."""
    return lines._replace(changes=(*sorted([*lines.changes, change], key=lambda c: not c.adds),))


def _put(items: tuple[Any, ...], place: int, item: Any) -> tuple[Any, ...]:
    return *items[:place], item, *items[place + 1 :]


def _around(ladder: Sequence[Any], rung: Any) -> list[Any]:
    places = (ladder.index(rung) + offset for offset in (0, -1, 1, -2, 2, -5, 5))
    return [ladder[place] for place in places if 0 <= place < len(ladder)]


def nearest(ladder: Sequence[int], value: Any) -> int:
    return min(ladder, key=lambda rung: abs(rung - value))


def _spread(ladder: Sequence[int], count: int) -> Sequence[int]:
    return ladder[:: -(-len(ladder) // count)]
