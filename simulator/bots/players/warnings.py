"""What a bot may do, but seldom means to: each warning has its file, its line and a cure."""

import random
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from simulator.bots.faults import BotFailed, Fault, Place, place_of, said_at
from simulator.bots.purity.reach import Held, Part, Reach
from simulator.bots.purity.reset import Resetter
from simulator.bots.purity.snapshots import Snapshot, last_part
from simulator.bots.purity.suspects import GENERATORS
from simulator.bots.purity.writes import LOCAL, SELF
from simulator.games.strategy import Strategy

_SAME_DRAWS = (
    "`{}` starts every game as `prepare` left it, so every game gets the same draws. "
    "Draw from `turn.random()` instead."
)
_OUTLIVES = (
    "`{}` keeps its changes from one game to the next. If they affect an answer, the results "
    "depend on how games are shared out, and a seed may not give them again. {}."
)
IF_A_CACHE = (
    "If it is only a cache, fill it in `prepare`, "
    "or replace it with `@functools.cache` on a function that takes numbers"
)
_ON_SELF = "To start it afresh in each game, set it on `self`, in a bot class's `prepare`"
_OWN_STREAM = "Draw from `turn.random()` instead"
_UNCACHE = "It is a cache of what follows from {}, so take the cache off"
_GENERATOR = (
    "`{}` is a generator, which cannot be put back to its start, so it would run on from game to "
    "game. Keep a list on `self`, and a number for the place in it"
)


class BotWarnings:
    """For a bot that plays as Python: no other can do these things. Raises `BotFailed`."""

    def __init__(self, prepared: Strategy, methods: list[str]) -> None:
        # This copy never plays, so whatever changes around it is shared by all games.
        bot, own = Resetter(prepared, trusting=False).own_copy()
        place = place_of(type(bot), methods[0])
        self._reach = reach = Reach(bot, methods, place)
        self._snapshot = Snapshot(reach, place, lambda held: id(held.value) in own)
        self._same_draws = self._outlives = ""
        for held in (held for held in reach.held if held.part is Part.WHOLE):
            where = self._snapshot.place_of(held.label)
            if id(held.value) in own:
                if _draws(held.value) and not self._is_seeded_in_play(held):
                    self._same_draws = said_at(where, _SAME_DRAWS.format(held.label))
            elif isinstance(held.value, Iterator) and held.label.startswith("self."):
                raise BotFailed(Fault("prepare", _GENERATOR.format(held.label), *where))
            elif isinstance(held.value, Iterator):
                self._outlives = said_at(where, _OUTLIVES.format(held.label, _ON_SELF))
        self._outlives = self._outlives or next(self._stale_caches(bot, place), "")

    def so_far(self) -> list[str]:
        """After some games."""
        self._outlives = self._outlives or next(self._lasting_changes(), "")
        return [warning for warning in (self._same_draws, self._outlives) if warning]

    def changed(self) -> set[int]:
        """The ids of what has changed around it, of all that outlives a game."""
        return {id(one.value) for one in self._snapshot.watched if one.has_changed()}

    def reaches(self, ids: set[int]) -> bool:
        return any(id(one.value) in ids for one in self._snapshot.watched)

    def _is_seeded_in_play(self, held: Held) -> bool:
        return "seed" in self._reach.names or bool(self._snapshot.writes_to(held.label))

    def _stale_caches(self, bot: Strategy, place: Place) -> Iterator[str]:
        """`functools.cache` outlives a game, though what it was worked out from does not."""
        writes = (write for writes in self._snapshot.writes.values() for write in writes)
        state = {last_part(write.target): write.target for write in writes if write.owner == SELF}
        for label, cached, _ in self._reach.caches.values():
            if isinstance(cached, cached_property):
                continue
            used = Reach((cached, bot), [], place)
            if used.first_draw and "seed" not in used.names:
                yield said_at(used.first_draw, _OUTLIVES.format(label, _UNCACHE.format("chance")))
            for name in (name for name in state if name in used.names):
                cure = _UNCACHE.format(f"`{state[name]}`")
                yield said_at(used.names[name], _OUTLIVES.format(label, cure))

    def _lasting_changes(self) -> Iterator[str]:
        """But not to a generator that the bot seeds, nor a library's object to itself."""
        snapshot = self._snapshot
        aliased = [p for p, its in snapshot.writes.items() if any(w.owner == LOCAL for w in its)]
        for one in snapshot.watched.copy():
            for label in one.changes():
                places = snapshot.writes_to(label)
                if _draws(one.value) and "seed" not in self._reach.names:
                    yield said_at(snapshot.place_of(label), _OUTLIVES.format(label, _OWN_STREAM))
                elif not _draws(one.value) and (places or one.part is not Part.WHOLE):
                    place = [*places, *aliased, snapshot.place_of(label)][0]
                    yield said_at(place, _OUTLIVES.format(label, f"{_ON_SELF}. {IF_A_CACHE}"))
                else:
                    snapshot.watched.remove(one)  # it need not be seen again


def _draws(value: Any) -> bool:
    return isinstance(value, GENERATORS) and not isinstance(value, random.SystemRandom)
