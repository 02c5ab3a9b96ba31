"""What a bot may do, but seldom means to: each warning has its file, its line and a cure."""

import ast
import linecache
import os
import random
from collections.abc import Iterator
from functools import cache
from typing import Any

from simulator.bots.faults import BotFailed, Fault, Place, place_of, said_at
from simulator.bots.loading.sources import parsed
from simulator.bots.ownership import is_users
from simulator.bots.purity.memos import filling_lines
from simulator.bots.purity.reach import Held, Reach
from simulator.bots.purity.reset import Resetter
from simulator.bots.purity.snapshots import Snapshot, Watched
from simulator.bots.purity.suspects import GENERATORS
from simulator.bots.purity.writes import LOCAL, last_name
from simulator.compiler.syntax import syntax_of
from simulator.games.strategy import Strategy

_SAME_DRAWS = (
    "`{}` starts every game as `prepare` left it, so every game gets the same draws. "
    "Draw from `turn.random()` instead."
)
_OUTLIVES = (
    "`{}` keeps its changes from one game to the next, so the results depend on how games are "
    "shared out, and a seed may not give them again. {}."
)
_ON_SELF = "To start it afresh in each game, set it on `self`, in a bot class's `prepare`"
_GENERATOR = (
    "`{}` is a generator, which cannot be put back to its start, so it would run on from game to "
    "game. Keep a list on `self`, and a number for the place in it"
)
_HASH_ORDER = (
    "hash order is not pinned in this process, so if the order of a set of text decides anything, "
    "a seed may not give the same results again. Use `sorted`, or set PYTHONHASHSEED=0 as the "
    "usual workers do."
)
_IGNORE_ORDER = ("sorted", "len", "sum", "any", "all")


class BotWarnings:
    """For a bot that plays as Python: no other can do these things. Raises `BotFailed`."""

    def __init__(self, prepared: Strategy, methods: list[str]) -> None:
        # This copy never plays, so whatever changes around it is shared by all games.
        bot, own = Resetter(prepared, trusting=False).own_copy()
        place = place_of(type(bot), methods[0])
        self._reach = reach = Reach(bot, methods, place)
        self._snapshot = Snapshot(reach, place, ignored=own)
        self._same_draws = self._outlives = ""
        for held in reach.opaque:
            where = self._snapshot.place_of(held.label)
            if id(held.value) in own:
                if _draws(held.value) and not self._is_seeded_in_play(held):
                    self._same_draws = said_at(where, _SAME_DRAWS.format(held.label))
            elif isinstance(held.value, Iterator) and held.label.startswith("self."):
                raise BotFailed(Fault("prepare", _GENERATOR.format(held.label), *where))
            elif isinstance(held.value, Iterator):
                self._outlives = said_at(where, _OUTLIVES.format(held.label, _ON_SELF))

    def so_far(self) -> list[str]:
        """After some games."""
        self._outlives = self._outlives or next(self._lasting_changes(), "")
        return [warning for warning in (self._same_draws, self._outlives) if warning]

    def _is_seeded_in_play(self, held: Held) -> bool:
        return "seed" in self._reach.names or bool(self._snapshot.writes_to(held.label))

    def _lasting_changes(self) -> Iterator[str]:
        for one in self._snapshot.watched.copy():
            labels = one.changes()
            for label in labels:
                if place := self._where_it_is_state(one, label):
                    cure = "Draw from `turn.random()` instead" if _draws(one.value) else _ON_SELF
                    yield said_at(place, _OUTLIVES.format(label, cure))
            if labels and not one.label.endswith("."):  # a cache, which need not be seen again
                self._snapshot.watched.remove(one)

    def _where_it_is_state(self, changed: Watched, label: str) -> Place | None:
        """None for a cache, the bot's own or one within a library's object."""
        snapshot = self._snapshot
        fills = {
            (code.co_filename, line)
            for code in self._reach.codes.values()
            if (tree := syntax_of(code))
            for line in filling_lines(tree)
        }
        places = snapshot.writes_to(label)
        if _draws(changed.value):
            return None if "seed" in self._reach.names else snapshot.place_of(label)
        if not places and not any(held.value is changed.value for held in self._reach.opaque):
            # It was changed under another name, or by a library's function.
            aliased = [
                p for p, all in snapshot.writes.items() if any(w.owner == LOCAL for w in all)
            ]
            places = aliased or [snapshot.place_of(label)]
        return next((place for place in places if place not in fills), None)


def _draws(value: Any) -> bool:
    return isinstance(value, GENERATORS) and not isinstance(value, random.SystemRandom)


def hash_order(bot: Strategy) -> list[str]:
    """A warning if the bot's file has sets and text, in a process that shuffles such sets."""
    file = place_of(type(bot), "should_roll")[0]
    if os.environ.get("PYTHONHASHSEED") == "0" or not is_users(file):
        return []
    line = _first_set("".join(linecache.getlines(file)))
    return [said_at((file, line), _HASH_ORDER)] if line else []


@cache
def _first_set(code: str) -> int:
    nodes = list(ast.walk(parsed(code)))
    idle: set[ast.AST] = set()  # docstrings, and sets whose order cannot show
    for node in nodes:
        match node:
            case ast.Expr(value=part) | ast.Compare(comparators=[part]):
                idle.add(part)
            case ast.Call(func, [part, *_], []) if last_name(func) in _IGNORE_ORDER:
                idle.add(part)
    used = [node for node in nodes if isinstance(node, ast.expr) and node not in idle]
    has_text = any(isinstance(getattr(node, "value", None), str) for node in used)
    lines = (
        node.lineno
        for node in used
        if isinstance(node, ast.Set | ast.SetComp)
        or (isinstance(node, ast.Call) and last_name(node.func) in ("set", "frozenset", "hash"))
    )
    return min(lines, default=0) if has_text else 0
