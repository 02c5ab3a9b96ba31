"""Dice as values: a die with weighted faces, some dice, a blind draw, and what they can show."""

import math
import numbers
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import combinations_with_replacement, product
from typing import Any, NamedTuple

from simulator.common.words import shortened

Face = Any  # a whole number or a name
_LARGEST_KEPT = 5_000  # throws of one hand


def lowest_first(face: Face) -> tuple[bool, Face]:
    """Numbers come before names."""
    return isinstance(face, str), face


class Die:
    """Its faces are whole numbers or names. Give a list of them, or a dict of their weights."""

    name: str
    weights: tuple[tuple[Face, int], ...]

    def __new__(cls, faces: Iterable[Face] | Mapping[Face, float], name: str = "") -> "Die":
        return _die(_whole_weights(Counter(faces)), str(name))

    def __reduce__(self) -> tuple[Any, ...]:
        return _die, (self.weights, self.name)

    def __mul__(self, count: int) -> "Dice":
        return Dice([self]) * count

    __rmul__ = __mul__

    def __add__(self, other: Any) -> Any:
        return Dice([self]) + other

    def __repr__(self) -> str:
        return self.name


@cache
def _die(weights: tuple[tuple[Face, int], ...], name: str) -> Die:
    """Equal dice are one object, so that they are quick to compare."""
    die = object.__new__(Die)
    die.weights, die.name = weights, name or f"d{len(weights)}"
    return die if name else _die(weights, die.name)


def _whole_weights(faces: Mapping[Face, Any]) -> tuple[tuple[Face, int], ...]:
    shares: dict[Face, int | Fraction] = {}
    for face, weight in faces.items():
        if not isinstance(face, numbers.Integral | str):
            raise ValueError(f"a face must be a whole number or a name, but one is {face!r}")
        if not isinstance(weight, numbers.Real) or not 0 <= float(weight) < math.inf:
            raise ValueError(f"the weight of {face!r} must be 0 or more, but is {weight!r}")
        if weight:
            shares[face if isinstance(face, str) else int(face)] = _as_written(weight)
    if not shares:
        raise ValueError("a die needs a face")
    scale = math.lcm(*(share.denominator for share in shares.values()))
    return tuple((face, int(shares[face] * scale)) for face in sorted(shares, key=lowest_first))


def _as_written(weight: Any) -> int | Fraction:
    """So that 0.1 is a tenth, which the float is not."""
    return weight if type(weight) is int else Fraction(str(weight))


@cache
def _order(die: Die) -> tuple[str, str]:
    return die.name, repr(die.weights)


class Dice(tuple[Die, ...]):
    """Some dice, in no order: a hand or a cup. They add and subtract, as in `2 * GREEN + RED`."""

    __slots__ = ()

    def __new__(cls, dice: Iterable[Die] = ()) -> "Dice":
        return super().__new__(cls, sorted(dice, key=_order))

    def __add__(self, other: Any) -> Any:
        if isinstance(other, Draw):
            return other + self
        return _plus(self, Dice([other]) if isinstance(other, Die) else other)

    def __sub__(self, other: "Dice | Die") -> "Dice":
        return _less(self, Dice([other]) if isinstance(other, Die) else other)

    def __mul__(self, count: Any) -> "Dice":
        if not 0 <= count <= 1000:
            raise ValueError(f"there can be 0 to 1,000 dice of a kind, not {count}")
        return Dice(list(self) * count)

    __rmul__ = __mul__

    def count(self, kind: Die | str) -> int:
        """How many are of this kind, or have this name."""
        return sum(kind in (die, die.name) for die in self)

    def draw(self, count: int) -> "Draw":
        """So many of them, drawn blind."""
        if not 0 <= count <= len(self):
            raise ValueError(f"{count} cannot be drawn from {len(self)} dice")
        return Draw(((self, count),))

    def __repr__(self) -> str:
        return "+".join(f"{count}{die}" for die, count in Counter(self).items()) or "none"


@lru_cache(1 << 16)
def _plus(dice: Dice, more: Dice) -> Dice:
    return Dice([*dice, *more])


@lru_cache(1 << 16)
def _less(dice: Dice, taken: Dice) -> Dice:
    if not Counter(taken) <= Counter(dice):
        raise ValueError(f"{taken} cannot be taken from {dice}")
    return Dice((Counter(dice) - Counter(taken)).elements())


class Throw(tuple[Face, ...]):
    """The faces that came up, lowest first."""

    _kinds: tuple[Die, ...]  # the die that shows each

    @cached_property
    def dice(self) -> Dice:
        """All that were thrown, in no order."""
        return Dice(self._kinds)

    @property
    def pairs(self) -> tuple[tuple[Face, Die], ...]:
        """Each face with the die that shows it."""
        return tuple(zip(self, self._kinds, strict=True))

    def showing(self, *faces: Face) -> Dice:
        """The dice that show any of these faces."""
        return _showing(self, self._kinds, faces)

    def __reduce__(self) -> tuple[Any, ...]:
        return _throw, (tuple(self), self._kinds)


@lru_cache(1 << 14)
def _showing(shown: Throw, kinds: tuple[Die, ...], faces: tuple[Face, ...]) -> Dice:
    return Dice(die for face, die in zip(shown, kinds, strict=True) if face in faces)


def _throw(faces: Iterable[Face], kinds: tuple[Die, ...]) -> Throw:
    throw = Throw(faces)
    throw._kinds = kinds
    return throw


class Draw(NamedTuple):
    """What is thrown: so many dice from each cup. Dice in the hand are a cup that is emptied."""

    cups: tuple[tuple[Dice, int], ...] = ()

    def __add__(self, other: Any) -> "Draw":
        return Draw(self.cups + as_draw(other).cups)

    @property
    def size(self) -> int:
        return sum(count for _, count in self.cups)


def as_draw(hand: Any) -> Draw:
    if isinstance(hand, Draw):
        return hand
    if not isinstance(hand, Die | Dice):
        raise TypeError(f"{shortened(repr(hand))} is not dice, such as `3 * Die(range(1, 7))`")
    dice = Dice() + hand
    return Draw(((dice, len(dice)),))


@lru_cache(1 << 14)
def _hands(draw: Draw) -> Counter[Dice]:
    """The dice that it can bring, each with its ways."""
    hands = Counter({Dice(): 1})
    for cup, count in draw.cups:
        kinds, before, hands = Counter(cup), hands, Counter()
        for picks in _splits(count, tuple(kinds.values())):
            drawn = Dice(Counter(dict(zip(kinds, picks, strict=True))).elements())
            for held, ways in before.items():
                hands[held + drawn] += ways * math.prod(map(math.comb, kinds.values(), picks))
    return hands


def _splits(count: int, limits: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    if not limits:
        yield ()
        return
    for first in range(min(count, limits[0]), max(count - sum(limits[1:]), 0) - 1, -1):
        yield from ((first, *rest) for rest in _splits(count - first, limits[1:]))


@lru_cache(1 << 14)
def count_throws(draw: Draw) -> int:
    return sum(
        math.prod(math.comb(len(die.weights) + n - 1, n) for die, n in Counter(dice).items())
        for dice in _hands(draw)
    )


def throws_of(draw: Draw) -> list[tuple[Throw, int]]:
    """Every different throw, with its weight. Stored runs depend on their order."""
    return (_kept_throws if count_throws(draw) <= _LARGEST_KEPT else _last_throws)(draw)


def _throws(draw: Draw) -> list[tuple[Throw, int]]:
    sides = {die: sum(w for _, w in die.weights) for cup, _ in draw.cups for die in cup}
    common, found = math.lcm(*sides.values()), list[tuple[Throw, int]]()
    for dice, ways in _hands(draw).items():
        ways *= math.prod(common // sides[die] for die in dice)
        falls = [_falls(die, count) for die, count in Counter(dice).items()]
        if len(falls) == 1:
            found += ((_throw(faces, dice), ways * weight) for faces, weight in falls[0])
            continue
        for parts in product(*falls):
            shown = zip((face for faces, _ in parts for face in faces), dice, strict=True)
            faces, kinds = zip(*sorted(shown, key=lambda pair: lowest_first(pair[0])), strict=True)
            found.append((_throw(faces, kinds), ways * math.prod(weight for _, weight in parts)))
    return found


_kept_throws, _last_throws = lru_cache(1 << 12)(_throws), lru_cache(2)(_throws)


def _falls(die: Die, count: int) -> Iterator[tuple[tuple[Face, ...], int]]:
    """Of so many dice of one kind, in the order of a dictionary, each with its ways."""
    weights, orders = dict(die.weights), math.factorial(count)
    for faces in combinations_with_replacement(weights, count):
        ways = orders
        for face in set(faces):
            times = faces.count(face)
            ways = ways // math.factorial(times) * weights[face] ** times
        yield faces, ways
