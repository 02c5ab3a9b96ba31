"""A race as one table: for each number of dice and each throw, its options.

The kernels, the narrator and the solvers all work from this, and know no game.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.games.dice import Dice, Throw, throws_of

BUSTS, WIPES = range(2)  # the first two offers, which have no options


class _Option(NamedTuple):
    points: int
    dice_left: int  # how many the next roll would throw
    hot_dice: bool


class Option(_Option):
    """One way to take a throw. Those of an offer have no `dice`, since many throws share it."""

    __slots__ = ()
    must_roll = False
    dice: Throw  # the faces that it sets aside

    def __reduce__(self) -> tuple[Any, ...]:
        return _option, (tuple(self), self.must_roll, getattr(self, "dice", None))


class ForcedOption(Option):
    __slots__ = ()
    must_roll = True


def _option(fields: tuple[Any, ...], must_roll: bool, dice: Any) -> Option:
    return option_class(must_roll, dice)(*fields)


@lru_cache(1 << 14)
def option_class(must_roll: bool, dice: Throw | property | None) -> type[Option]:
    """The dice go on the class, so that an option stays three values that cannot be changed."""
    base = ForcedOption if must_roll else Option
    return base if dice is None else type(base.__name__, (base,), {"__slots__": (), "dice": dice})


class Scored(NamedTuple):
    """What one throw offers, best first, with the faces that each option sets aside."""

    options: tuple[Option, ...] = ()
    taken: tuple[Throw, ...] = ()
    wipes: bool = False


class Throws:
    """Throws of as many dice that have the same options are one *offer*.

    The offers with a choice come first, and end at `choices`.
    """

    def __init__(self, dice: Dice, scored: Mapping[int, Sequence[Scored]]) -> None:
        """`scored` is by the number of dice, then by throw."""
        self.dice = dice
        keys = {n: [_key(n, throw) for throw in throws] for n, throws in scored.items()}
        found = {
            key: throw.options
            for n in scored
            for key, throw in zip(keys[n], scored[n], strict=True)
            if throw.options
        }
        ordered = sorted(found, key=lambda key: len(found[key]) == 1)
        numbers = {key: offer for offer, key in enumerate([False, True, *ordered])}
        self.options: list[tuple[Option, ...]] = [(), (), *map(found.__getitem__, ordered)]
        self.choices = 2 + sum(len(options) > 1 for options in self.options)
        self.offer_of = {n: np.array([numbers[key] for key in keys[n]], np.int32) for n in keys}
        self.sets_aside = any(any(t.taken) for throws in scored.values() for t in throws)
        self._taken = {n: [t.taken for t in scored[n]] for n in scored if self.sets_aside}

        every = [option for options in self.options for option in options]
        self.first_option = np.cumsum([0, *map(len, self.options)], dtype=np.int32)
        rows = np.array([(*option, option.must_roll) for option in every], np.int32).reshape(-1, 4)
        self.points, self.dice_left, self.hot_dice, self.must_roll = rows.T.copy()
        self.step = math.gcd(*self.points.tolist())
        self.offers = np.zeros(dice.outcomes.sum(), np.int32)  # by `dice.starts[count] + roll`
        self.thrown = np.zeros_like(self.offers)  # likewise: the throw's place in `faces`
        before = 1
        for n, offers in self.offer_of.items():
            rolls, throws = dice.starts[n] + np.arange(dice.outcomes[n]), dice.throw_numbers(n)
            self.offers[rolls], self.thrown[rolls] = offers[throws], np.add(throws, before)
            before += len(offers)
        facts = dice.faces, dice.most, rows.tobytes(), self.first_option.tobytes(), self._taken
        self.digest = hashlib.blake2b(repr(facts).encode() + self.offers.tobytes()).hexdigest()[:32]

    @cached_property
    def faces(self) -> list[Throw]:
        """Every throw, after one of no dice."""
        return [(), *(throw for n in self.offer_of for throw in throws_of(self.dice.faces, n))]

    def offered(self, faces: Sequence[int]) -> int:
        """The offer of these faces, in any order. Raises `KeyError` if they cannot be thrown."""
        return int(self.offer_of[len(faces)][self._number(faces)])

    def taken(self, faces: Sequence[int]) -> tuple[Throw, ...]:
        """The faces that each of their options sets aside."""
        if self.sets_aside:
            return self._taken[len(faces)][self._number(faces)]
        return ((),) * len(self.options[self.offered(faces)])

    def _number(self, faces: Sequence[int]) -> int:
        count = len(self.offer_of[len(faces)]) and len(faces)
        return throws_of(self.dice.faces, count)[tuple(sorted(faces))]

    def ways(self, count: int) -> Counter[int]:
        """By offer, in the order of the throws: how many falls of so many dice make it."""
        ways = Counter[int]()
        for offer, way in zip(self.offer_of[count].tolist(), self.dice.ways(count), strict=True):
            ways[offer] += way
        return ways

    @cached_property
    def in_play(self) -> list[int]:
        """The numbers of dice that a turn can come to throw, fewest first."""
        counts = [self.dice.most]
        for count in counts:
            options = (
                o for offer in set(self.offer_of[count].tolist()) for o in self.options[offer]
            )
            counts += {option.dice_left for option in options} - {0, *counts}
        return sorted(counts)

    @cached_property
    def usual_run(self) -> tuple[float, float]:
        """The mean points and rolls of a turn that always takes the first option and rolls on."""
        size = self.dice.most + 1
        moves: NDArray[Any] = np.zeros((size, size))
        gains = np.zeros((size, 2))
        for count in self.in_play:
            ways = self.ways(count)
            gains[count, 1], falls = 1, ways.total()
            for offer, way in ways.items():
                for option in self.options[offer][:1]:
                    moves[count, option.dice_left] += way / falls
                    gains[count, 0] += way / falls * option.points
        points, rolls = np.linalg.lstsq(np.eye(size) - moves, gains)[0][-1]
        return float(points), float(rolls)


@lru_cache(1 << 16)
def options_with_dice(throws: Throws, faces: Throw) -> tuple[Option, ...]:
    pairs = zip(throws.options[throws.offered(faces)], throws.taken(faces), strict=True)
    return tuple(_option(option, option.must_roll, dice) for option, dice in pairs)


def _key(count: int, throw: Scored) -> Any:
    return (count, *((o, o.must_roll) for o in throw.options)) if throw.options else throw.wipes
