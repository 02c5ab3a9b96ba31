"""Find a turn's graph, by asking a game about every state and every throw that it can come to."""

import gc
import math
import numbers
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from typing import Any

from simulator.common.words import shortened
from simulator.games.board import BEGIN, PASS_ON, REMEMBER, SETTLE
from simulator.games.dice import MOST_DICE, MOST_NUMBERED, Throw
from simulator.games.die import Die, Draw, as_draw, count_throws, lowest_first, throws_of
from simulator.games.playable import BadCall, BadGame, require_playable
from simulator.games.race_game import WIPE, Keep, RaceGame
from simulator.games.rules import needs_a_die
from simulator.games.stateful_game import StatefulGame
from simulator.games.states import is_plain
from simulator.games.throws import BUSTS, WIPES, Edge, Menu, Node, Throws

MOST_THROWS = 3_000_000  # of all states together
MOST_STATES = 50_000
MOST_VALUES = 500  # of one number in a state, besides those that it starts with
LONGEST_FIELD = 100
MOST_POINTS = 10_000_000  # for one option
MOST_OPTIONS = 250  # that differ, for one throw
_MOST_KEEPS = 100_000
_ASKED_OFTEN, _ASKED_TWICE = 200, 5000  # the first so many throws of a game
_RETURNS = "Return points, `WIPE`, a `Keep`, or a list of `Keep`s"
_KEEP_LESS = "Keep less in the state; the turn's total is kept for you"
Watch = Callable[[Throw | None], None]


def tabulate(game: RaceGame, watch: Watch = lambda throw: None, twice: bool = False) -> Throws:
    """`watch` is told of each throw before the game is, and None after the last.

    With `twice`, a `score` that is left to chance is noticed.
    """
    finder = (_WithState if isinstance(game, StatefulGame) else _ByDiceLeft)(game, watch, twice)
    with _uncollected():
        watch(())
        starts, rulings = finder.explore(), finder.rulings()
        watch(None)
        throws = Throws(finder.nodes, starts, finder.faces, game.finish == "exact")
    throws.rulings = rulings
    require_playable(throws)
    return throws


@contextmanager
def _uncollected() -> Iterator[None]:
    """Looking for garbage among millions of tuples would take as long as making them."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def is_whole(value: Any) -> bool:
    if type(value) is int:
        return True
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    return is_number and abs(value) < math.inf and value == int(value)


class _Wrong(Exception):
    """An answer that the rules do not take."""


@contextmanager
def _calling(method: str, state: Any = None) -> Iterator[None]:
    try:
        yield
    except _Wrong as wrong:
        raise BadCall(method, None, state, str(wrong)) from None
    except (BadCall, BadGame):
        raise
    except (Exception, SystemExit) as error:
        raise BadCall(method, None, state) from error


class _Finder:
    faces: Throw = ()  # if it throws a few numbered dice

    def __init__(self, game: Any, watch: Watch, twice: bool) -> None:
        self.game, self.watch, self.twice = game, watch, twice
        self.nodes: list[Node] = []
        self._asked = 0

    def explore(self) -> list[int]:
        """Returns the nodes in which a turn can begin."""
        raise NotImplementedError

    def rulings(self) -> list[int]:
        return []

    def answer(self, node: Node, throw: Throw) -> Any:
        raise NotImplementedError

    def edge(self, node: Node, keep: Keep, takes_all: bool) -> Edge:
        raise NotImplementedError

    def score_throws(self, node: Node) -> None:
        places: dict[Menu, int] = {}
        for throw, ways in throws_of(node.hand):
            self.watch(throw)
            menu, taken = found = self._scored(node, throw)
            self._asked += 1
            if self.twice and self._asked < _ASKED_TWICE:
                repeats = range(8 if self._asked < _ASKED_OFTEN else 1)
                if any(self._scored(node, throw) != found for _ in repeats):
                    cure = "It must depend on the throw and the rules alone"
                    problem = f"`score` gives two different answers. {cure}"
                    raise BadCall("score", throw, node.state, problem)
            node.menus.append(places.setdefault(menu, len(places)))
            node.ways[menu] = node.ways.get(menu, 0) + ways
            node.taken.append(taken)

    def _scored(self, node: Node, throw: Throw) -> tuple[Menu, tuple[Throw, ...]]:
        """With the faces that each option sets aside."""
        try:
            answer = self.answer(node, throw)
            if type(answer) not in (int, Keep) and _is_many(answer):
                answer = list(islice(answer, _MOST_KEEPS + 1))
        except (Exception, SystemExit) as error:
            raise BadCall("score", throw, node.state) from error
        if answer is WIPE:
            return WIPES, ()
        if type(answer) not in (Keep, list) and is_whole(answer):
            answer = [Keep(answer)] if answer else []
        try:
            return self._menu(node, throw, answer)
        except _Wrong as wrong:
            raise BadCall("score", throw, node.state, str(wrong)) from None

    def _menu(self, node: Node, throw: Throw, answer: Any) -> tuple[Menu, tuple[Throw, ...]]:
        keeps, options = answer if type(answer) is list else [answer], []
        for keep in keeps:
            if not isinstance(keep, Keep):
                shown = shortened(repr(answer))
                cure = "" if node.state is None else ". A state goes in `Keep(points, then=state)`"
                raise _Wrong(f"`score` returns {shown}. {_RETURNS}, all in whole numbers{cure}")
            dice = _checked(keep, throw)
            options.append((self.edge(node, keep, len(dice) == len(throw)), dice))
        if not options:
            return BUSTS, ()
        if len(options) == 1:
            edge, dice = options[0]
            return (edge,), (dice,)
        # Of two options that differ only in forcing a roll, the free one is kept.
        options.sort(key=lambda option: (-option[0].points, len(option[1]), option[0].must_roll))
        best: dict[Any, tuple[Edge, Throw]] = {}
        for edge, dice in options:
            best.setdefault(edge[:3], (edge, dice))
        if len(keeps) > _MOST_KEEPS or len(best) > MOST_OPTIONS:
            raise _Wrong(f"`score` offers over {MOST_OPTIONS} options. Offer fewer")
        menu, taken = zip(*best.values(), strict=True)
        return menu, taken


def _is_many(answer: Any) -> bool:
    is_one = isinstance(answer, str | bytes | dict)
    is_state = hasattr(answer, "_fields") and not any(isinstance(one, Keep) for one in answer)
    return isinstance(answer, Iterable) and not (is_one or is_state)


def _checked(keep: Keep, throw: Throw) -> Throw:
    """Returns the faces that it sets aside."""
    if not is_whole(keep.points) or not 0 <= keep.points <= MOST_POINTS:
        wanted = f"a whole number from 0 to {MOST_POINTS:,}; for a bust, return 0 or no `Keep`"
        raise _Wrong(f"`score` offers {shortened(repr(keep.points))} points. Give {wanted}")
    for name, value in ("must_roll", keep.must_roll), ("must_bank", keep.must_bank):
        if type(value) is not bool and value not in (0, 1):
            raise _Wrong(f"`{name}` is {shortened(repr(value))}. Give True or False")
    if keep.must_roll and keep.must_bank:
        raise _Wrong("a `Keep` has both `must_roll` and `must_bank`. Drop one")
    if type(keep.dice) is tuple and not keep.dice:
        return ()
    with suppress(TypeError):
        if (dice := _among(throw, *keep.dice)) is not None:
            return dice
    problem = f"a `Keep` sets aside {shortened(repr(keep.dice))}, which is not among the dice"
    raise _Wrong(f"{problem}. List faces of the throw, as in `dice={throw[:1]}`")


@lru_cache(1 << 16, typed=True)
def _among(throw: Throw, *faces: Any) -> Throw | None:
    is_thrown = all(faces.count(face) <= throw.count(face) for face in faces)
    if not is_thrown or not all(isinstance(face, str) or is_whole(face) for face in faces):
        return None
    return tuple(sorted((f if isinstance(f, str) else int(f) for f in faces), key=lowest_first))


class _ByDiceLeft(_Finder):
    """Of a game with no state of its own. A node's number is how many dice it has."""

    def explore(self) -> list[int]:
        faces, most = self.game.faces, self.game.dice
        if not is_whole(most) or not 1 <= most <= MOST_DICE:
            raise BadGame(f"`dice` must be a whole number from 1 to {MOST_DICE}, but is {most!r}")
        is_numbered = not needs_a_die(faces)
        faces = tuple(faces) if is_numbered else faces
        try:
            die = faces if isinstance(faces, Die) else Die(faces)
        except ValueError as error:
            raise BadGame(f"`faces` is {shortened(repr(faces))}, but {error}") from None
        self.faces = faces if is_numbered and most <= MOST_NUMBERED else ()
        self.nodes = [Node(None, as_draw(count * die)) for count in range(most + 1)]
        size = sum(count_throws(node.hand) for node in self.nodes[1:])
        if size > MOST_THROWS:
            raise BadGame(
                f"up to {most} dice of {len(die.weights):,} faces make {size:,} different throws, "
                f"and the limit is {MOST_THROWS:,}. Use fewer"
            )
        wanted = {most}
        for count in range(most, 0, -1):
            node = self.nodes[count]
            if count in wanted:
                self.score_throws(node)
                wanted |= {e.node for menu in node.ways if isinstance(menu, tuple) for e in menu}
            elif any(map(any, self.nodes[most].taken)):
                try:  # no turn comes to these, but `rules.options` may be asked
                    self.score_throws(node)
                except BadCall:
                    size = count_throws(node.hand)
                    node.ways, node.menus, node.taken = {BUSTS: 1}, [0] * size, [()] * size
        return [most]

    def answer(self, node: Node, throw: Throw) -> Any:
        return self.game.score(throw)

    def edge(self, node: Node, keep: Keep, takes_all: bool) -> Edge:
        if keep.then is not None:
            raise _Wrong("a `Keep` has a `then`, but the game no state. Subclass `StatefulGame`")
        is_hot = bool(takes_all and self.game.hot_dice and not keep.must_bank)
        left = self.game.dice if is_hot else node.hand.size - len(keep.dice)
        left = 0 if keep.must_bank else int(left)
        return Edge(int(keep.points), left, is_hot, bool(keep.must_roll and left))


class _WithState(_Finder):
    def __init__(self, game: Any, watch: Watch, twice: bool) -> None:
        super().__init__(game, watch, twice)
        self._numbers: dict[tuple[Any, bool], int] = {}  # by state, and whether the turn ends
        self._unexplored: list[tuple[Node, Any]] = []  # with its choices
        self._values = defaultdict[str, set[float]](set)  # by field
        self._throws = 0

    def explore(self) -> list[int]:
        with _calling("starts"):
            states = self.game.starts()
            if hasattr(states, "_fields") or not isinstance(states, Iterable):
                raise _Wrong(f"`starts` returns {shortened(repr(states))}. Return a list of states")
            starts = []
            for state in islice(states, MOST_STATES + 1):
                starts.append(self._number(state, ends=False))
                self._values.clear()
                node = self.nodes[starts[-1]]
                if node.payout or node.is_end:
                    raise _Wrong(f"{state} has no dice, or a payout. A turn cannot begin so")
            if not starts:
                raise _Wrong("`starts` is empty. Give it the state in which a turn begins")
        while self._unexplored:  # depth first, so that a state that grows is soon found out
            node, choices = self._unexplored.pop()
            if choices:
                with _calling("choices", node.state):
                    node.ways = {tuple(self._chosen(node, *pair) for pair in choices.items()): 1}
            else:
                self.score_throws(node)
        return list(dict.fromkeys(starts))

    def rulings(self) -> list[int]:
        """Less those that change nothing, whatever the position, as when a house rule is off."""
        methods = {BEGIN: "begin", SETTLE: "settle", REMEMBER: "remember", PASS_ON: "pass_on"}
        return [question for question, name in methods.items() if not self._is_idle(name)]

    def _is_idle(self, method: str) -> bool:
        if getattr(type(self.game), method) is getattr(StatefulGame, method):
            return True
        with suppress(Exception, _Read):
            if method == "settle":
                return self.game.settle(_Unread(), _Unread()) is None
            return bool(getattr(self.game, method)(_Unread()) == self.nodes[0].state)
        return False

    def answer(self, node: Node, throw: Throw) -> Any:
        return self.game.score(throw, node.state)

    def edge(self, node: Node, keep: Keep, takes_all: bool) -> Edge:
        number = self._number(node.state if keep.then is None else keep.then, bool(keep.must_bank))
        after = self.nodes[number]
        points = int(keep.points) + after.payout - node.payout
        return Edge(points, number, takes_all and after.hand.size > 0, bool(keep.must_roll))

    def _chosen(self, node: Node, choice: Any, result: Any) -> Edge:
        if type(choice) not in (int, bool, str):
            raise _Wrong(f"an answer is {shortened(repr(choice))}. Use whole numbers or words")
        if is_whole(result) and not result:
            return Edge(0, self._number(node.state, ends=True), must_roll=True, choice=choice)
        keep = result if isinstance(result, Keep) else Keep(0, must_roll=True, then=result)
        _checked(keep, ())
        edge = self.edge(node, keep, False)._replace(choice=choice)
        has_ended = keep is not result and self.nodes[edge.node].is_end
        return edge._replace(must_roll=False) if has_ended else edge

    def _number(self, state: Any, ends: bool) -> int:
        try:
            return self._numbers[state, ends]
        except KeyError:
            self._require_small(state)
        except TypeError as error:
            cure = "Use tuples in place of lists, and frozensets in place of sets"
            raise _Wrong(f"{shortened(repr(state))} cannot be hashed ({error}). {cure}") from None
        node, choices = Node(state, Draw()), None
        with _calling("payout", state):
            node.payout = self.game.payout(state)
            if not is_whole(node.payout) or not 0 <= node.payout <= MOST_POINTS:
                wanted = f"a whole number from 0 to {MOST_POINTS:,}"
                raise _Wrong(f"`payout` returns {shortened(repr(node.payout))}. Give {wanted}")
        with _calling("choices", state):
            choices = None if ends else self.game.choices(state)
            if choices and (not isinstance(choices, Mapping) or len(choices) > MOST_OPTIONS):
                wanted = f"a dict of up to {MOST_OPTIONS} answers, each with its state"
                raise _Wrong(f"`choices` returns {shortened(repr(choices))}. Return {wanted}")
        with _calling("hand", state):
            if not (ends or choices):
                node.hand = as_draw(self.game.hand(state))
            if node.hand.size > MOST_DICE:
                raise _Wrong(f"`hand` has {node.hand.size} dice, and the limit is {MOST_DICE}")
        node.payout, node.is_question = int(node.payout), bool(choices)
        self._throws += count_throws(node.hand)
        if self._throws > MOST_THROWS:
            problem = f"the states have over {MOST_THROWS:,} throws in all, which is the limit"
            raise _Wrong(f"{problem}. Throw fewer dice, or keep less in the state")
        self._numbers[state, ends] = len(self.nodes)
        self.nodes.append(node)
        if not node.is_end:
            self._unexplored.append((node, choices))
        return len(self.nodes) - 1

    def _require_small(self, state: Any) -> None:
        first = self.nodes[0].state if self.nodes else state
        if not isinstance(state, tuple) or not hasattr(state, "_fields"):
            raise _Wrong(f"the state {shortened(repr(state))} must be a `NamedTuple`")
        if state._fields != first._fields:
            raise _Wrong(f"{state} is no `{type(first).__name__}`. Use one class for all states")
        if len(self.nodes) >= MOST_STATES:
            raise _Wrong(
                f"a turn has over {MOST_STATES:,} states, which is the limit. {_KEEP_LESS}"
            )
        for name, value in zip(state._fields, state, strict=True):
            if not is_plain(value):
                kinds = "numbers, words, dice, tuples and frozensets"
                raise _Wrong(f"`{name}` is {shortened(repr(value))}. A state holds only {kinds}")
            if isinstance(value, int | float):
                self._values[name].add(value)
            if len(self._values[name]) > MOST_VALUES:
                limit = f"{MOST_VALUES} different values"
            elif isinstance(value, tuple | frozenset | str) and len(value) > LONGEST_FIELD:
                limit = f"a length of {LONGEST_FIELD}"
            else:
                continue
            raise _Wrong(f"`{name}` keeps growing, and the limit is {limit}. {_KEEP_LESS}")


class _Read(BaseException):
    pass


class _Unread:
    """An argument that shows whether it is looked at."""

    def __getattribute__(self, name: Any, *_: Any) -> Any:
        raise _Read

    __getitem__ = __eq__ = __getattribute__

    def __bool__(self) -> bool:
        raise _Read
