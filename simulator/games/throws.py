"""A turn as a graph. The kernels, the narrator and the solvers follow its edges, and know no game.

A *node* is a state of the turn: a hand to throw, a question to answer, or an end. Each throw makes
an *offer*, and each of its *options* leads to a node. A game with no state of its own has a node
for each number of dice.
"""

import hashlib
import math
import pickle
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.games.dice import Roller, Throw
from simulator.games.die import Draw, lowest_first, throws_of
from simulator.games.options import Option, option
from simulator.games.states import as_text, record_class

BUSTS, WIPES = range(2)  # the first two offers, which have no options
_FEW_NODES = 200


class Edge(NamedTuple):
    points: int  # by which the total changes
    node: int
    hot_dice: bool = False
    must_roll: bool = False  # so it may not bank. At an end, that is a bust
    choice: Any = None  # the answer that it stands for, in a question


Menu = tuple[Edge, ...] | int  # what a throw offers, best first; or else `BUSTS` or `WIPES`


@dataclass
class Node:
    state: Any
    hand: Draw
    payout: int = 0
    is_question: bool = False
    ways: dict[Menu, int] = field(default_factory=dict)  # in the order of the throws
    menus: list[int] = field(default_factory=list)  # by throw: its place in `ways`
    taken: list[tuple[Throw, ...]] = field(default_factory=list)  # by throw, then by option

    @property
    def is_end(self) -> bool:
        return not (self.hand.size or self.is_question)


class Throws:
    """The offers with a choice come first, and end at `choices`."""

    def __init__(self, nodes: list[Node], starts: list[int], faces: Throw, is_exact: bool) -> None:
        """`faces` are as for `Roller`. `is_exact`: the target must be hit."""
        self.dice = Roller([node.hand for node in nodes], faces)
        self.rulings: list[int] = []  # the questions that the game is asked between turns
        self.starts, self.start = np.array(starts, np.int32), starts[0]
        self.dice_left = np.array([node.hand.size for node in nodes], np.int32)  # all by node
        self.payout = np.array([node.payout for node in nodes], np.int32)
        self.is_end = np.array([node.is_end for node in nodes], np.int32)
        kind = nodes[self.start].state
        self.has_state = isinstance(kind, tuple)
        record = record_class(type(kind).__name__, kind._fields) if self.has_state else None
        self.states = [record and record(*node.state) for node in nodes]
        numbers = self._list_offers(nodes, is_exact)
        self._list_chances(nodes, numbers)
        self._list_throws(nodes, numbers)
        self.step = math.gcd(*self.points.tolist(), *self.payout.tolist())
        # It throws a few numbered dice, which change only by being set aside, and totals rise.
        self.is_classic = bool(faces and self.points.all())
        self.is_classic &= self.sets_aside or bool((self.node == self.start).all())
        self.digest = self._digest(nodes)

    def _list_offers(self, nodes: Sequence[Node], is_exact: bool) -> list[list[int]]:
        """Returns the offer of each node's menus."""
        found: list[Any] = [(n, menu) for n, node in enumerate(nodes) for menu in node.ways]
        found = [(n, menu) for n, menu in found if isinstance(menu, tuple)]
        poorer = {}
        if is_exact:  # what is left of an offer is an offer too, which this loop comes to in turn
            for n, menu in found:
                rest = tuple(edge for edge in menu if edge.points < _richest(menu))
                poorer[n, menu] = n, rest
                if rest:
                    found.append((n, rest))
        ordered = sorted(dict.fromkeys(found), key=lambda key: len(key[1]) == 1)
        offer_of = {key: offer for offer, key in enumerate(ordered, WIPES + 1)}
        lengths = [0, 0, *(len(menu) for _, menu in ordered)]
        self.choices = 2 + sum(length > 1 for length in lengths)
        self.first_option = np.cumsum([0, *lengths], dtype=np.int32)
        # Only under `finish: exact`, by offer: its most points, and the offer without those.
        self.richest = np.array([0, 0, *(_richest(key[1]) for key in ordered if poorer)], np.int32)
        rests = (offer_of.get(poorer[key], BUSTS) for key in ordered if poorer)
        self.poorer = np.array([BUSTS, BUSTS, *rests], np.int32)
        edges = [edge for _, menu in ordered for edge in menu]
        rows = np.array([edge[:4] for edge in edges], np.int32).reshape(-1, 4)
        self.points, self.node, self.hot_dice, self.must_roll = rows.T.copy()  # all by option
        self.source = np.repeat([n for n, _ in ordered], lengths[2:]).astype(np.int32)
        self.answers: dict[int, tuple[Any, ...]] = {  # by the offer of a question
            offer_of[n, menu]: tuple(edge.choice for edge in menu)
            for n, menu in ordered
            if nodes[n].is_question
        }
        numbers = [[offer_of.get((n, m), m) for m in node.ways] for n, node in enumerate(nodes)]
        asked = [numbers[n][0] if node.is_question else 0 for n, node in enumerate(nodes)]
        self.question = np.array(asked, np.int32)  # by node: its offer, or 0
        self.has_questions = bool(self.answers)
        return numbers  # type: ignore[return-value]

    def _list_chances(self, nodes: Sequence[Node], numbers: list[list[int]]) -> None:
        """A *kind* is an offer with its chance. A node's kinds begin at its `first_kind`."""
        self.fails = np.zeros((len(nodes), 2))  # the chances of `BUSTS` and `WIPES`
        kinds, first_kind = list[tuple[int, float]](), [0]
        for n, node in enumerate(nodes):
            falls = sum(node.ways.values())
            for offer, ways in zip(numbers[n], node.ways.values(), strict=True):
                if offer > WIPES:
                    kinds.append((offer, ways / falls))
                else:
                    self.fails[n, offer] = ways / falls
            first_kind.append(len(kinds))
        self.first_kind = np.array(first_kind, np.int32)
        self.kind_offer = np.array([offer for offer, _ in kinds], np.int32)
        self.kind_chance = np.array([chance for _, chance in kinds])

    def _list_throws(self, nodes: Sequence[Node], numbers: list[list[int]]) -> None:
        """Throws are numbered from 1, a node's from its `first_throw`."""
        self.first_throw = np.cumsum([1, *(len(node.menus) for node in nodes)], dtype=np.int32)
        by_node = (np.array(numbers[n], np.int32)[node.menus] for n, node in enumerate(nodes))
        self.throw_offer = np.concatenate([np.zeros(1, np.int32), *by_node])
        known: dict[Any, Any] = {}
        self._taken = [(), *(known.setdefault(t, t) for node in nodes for t in node.taken)]
        self.sets_aside = any(map(any, known))
        self.thrown = np.zeros(self.dice.outcomes.sum() + 1, np.int32)  # by `starts[node] + roll`
        for n, node in enumerate(nodes):
            if node.menus:
                rolls = slice(self.dice.starts[n], self.dice.starts[n + 1])
                self.thrown[rolls] = self.first_throw[n] + np.array(self.dice.throw_numbers(n))
        self.offers = self.throw_offer[self.thrown]  # likewise

    def _digest(self, nodes: Sequence[Node]) -> str:
        """Stored runs depend on it."""
        columns = self.points, self.node, self.hot_dice, self.must_roll
        taken = {n: node.taken for n, node in enumerate(nodes) if node.taken and self.sets_aside}
        facts: list[Any] = [self.dice.faces, self.start, np.column_stack(columns).tobytes()]
        facts += self.first_option.tobytes(), taken
        arrays = [self.offers[:-1]]
        if self.dice.is_fine:
            dice = {die: die.weights for n in nodes for cup, _ in n.hand.cups for die in cup}
            states = [as_text(state and tuple(state)) for state in self.states]
            facts += dice, self.dice.hands, self.answers, states, self.state_fields
            arrays += self.starts, self.payout, self.dice.thresholds, self.dice.aliases
        content = repr(tuple(facts)).encode() + b"".join(array.tobytes() for array in arrays)
        return hashlib.blake2b(content).hexdigest()[:32]

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (self._packed,)

    @cached_property
    def _packed(self) -> bytes:
        """It goes with every job, so it is packed once, and a worker unpacks it once."""
        own = {name: value for name, value in vars(self).items() if not hasattr(Throws, name)}
        return zlib.compress(pickle.dumps(own), 1)

    @property
    def state_fields(self) -> tuple[str, ...]:
        return getattr(self.states[self.start], "_fields", ())

    @cached_property
    def start_places(self) -> dict[Any, int]:
        """By state."""
        return {self.states[node]: place for place, node in enumerate(self.starts)}

    def option_numbers(self, offer: int) -> range:
        return range(self.first_option[offer], self.first_option[offer + 1])

    def offer_of(self, option: Any) -> Any:
        """It serves an array of options too."""
        return np.searchsorted(self.first_option, option, "right") - 1

    def options(self, offer: int, dice: Any = None) -> tuple[Option, ...]:
        """`dice` is what each sets aside, or a property that finds that."""
        return _options(self, offer, dice)

    def throw(self, number: int) -> Throw:
        if not number:
            return ()
        node = int(np.searchsorted(self.first_throw, number, "right")) - 1
        faces: Throw = throws_of(self.dice.hands[node])[number - self.first_throw[node]][0]
        return faces

    def number_of(self, node: int, faces: Sequence[Any]) -> int:
        """Of the first throw with these faces, in any order. Raises `KeyError` if there is none."""
        if not 0 <= node < len(self.states) or self.first_throw[node] == self.first_throw[node + 1]:
            raise KeyError(node)
        ordered = tuple(sorted(faces, key=lowest_first))
        return int(self.first_throw[node]) + _places(self.dice.hands[node])[ordered]

    def offered(self, number: int, offer: int | None = None) -> tuple[Option, ...]:
        """The options of a throw with their `dice`, or only those that are left in an offer."""
        every = self.options(int(self.throw_offer[number]), self._taken[number])
        if offer is None or offer == self.throw_offer[number]:
            return every
        return every[len(every) - len(self.options(offer)) :]

    def kinds(self, node: int) -> list[tuple[float, range]]:
        """For plain Python: the chance of each, and its options."""
        kinds = slice(self.first_kind[node], self.first_kind[node + 1])
        options = map(self.option_numbers, self.kind_offer[kinds])
        return list(zip(self.kind_chance[kinds].tolist(), options, strict=True))

    @cached_property
    def kind_node(self) -> NDArray[Any]:
        return np.repeat(np.arange(len(self.states)), np.diff(self.first_kind))

    def by_kind(self, best: np.ufunc, by_option: NDArray[Any]) -> NDArray[Any]:
        """The best of each kind's options."""
        by_offer = best.reduceat(by_option, self.first_option[2:-1])
        return np.asarray(by_offer[self.kind_offer - 2])

    @cached_property
    def in_play(self) -> list[int]:
        """The nodes that a turn can come to, ends aside."""
        reached = np.isin(np.arange(len(self.states)), self.starts)
        while True:
            following = self.node[reached[self.source]]
            if reached[following].all():
                return np.flatnonzero(reached & (self.is_end == 0)).tolist()
            reached[following] = True

    @cached_property
    def usual_run(self) -> tuple[float, float]:
        """The mean points and rolls of a turn that always takes the first option and rolls on."""
        size, firsts = len(self.states), self.first_option[self.kind_offer]
        points = np.bincount(self.kind_node, self.kind_chance * self.points[firsts], size)
        gains = np.column_stack([points, self.dice_left > 0])
        if size <= _FEW_NODES:
            moves = np.zeros((size, size))
            np.add.at(moves, (self.kind_node, self.node[firsts]), self.kind_chance)
            means = np.linalg.lstsq(np.eye(size) - moves, gains)[0][self.start]
        else:  # its first hundred throws will do
            here, means = np.eye(1, size, self.start)[0], np.zeros(2)
            for _ in range(100):
                means += here @ gains
                here = np.bincount(self.node[firsts], here[self.kind_node] * self.kind_chance, size)
        return max(float(means[0]), self.step / 100), float(means[1])


@lru_cache(128)
def _unpacked(packed: bytes) -> Throws:
    throws = Throws.__new__(Throws)
    vars(throws).update(pickle.loads(zlib.decompress(packed)), _packed=packed)
    return throws


@lru_cache(1 << 16)
def _options(throws: Throws, offer: int, dice: Any) -> tuple[Option, ...]:
    numbers = throws.option_numbers(offer)
    taken = dice if isinstance(dice, tuple) else [dice] * len(numbers)
    return tuple(
        option(
            (int(throws.points[n]), int(throws.dice_left[node]), bool(throws.hot_dice[n])),
            bool(throws.must_roll[n]),
            faces,
            throws.states[node],
            int(node) if throws.has_state else 0,
        )
        for n, node, faces in zip(numbers, throws.node[numbers], taken, strict=True)
    )


@lru_cache(1 << 8)
def _places(hand: Draw) -> dict[Throw, int]:
    return {throw: place for place, (throw, _) in reversed(list(enumerate(throws_of(hand))))}


def _richest(menu: tuple[Edge, ...]) -> int:
    return max(edge.points for edge in menu)
