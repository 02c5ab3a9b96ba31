"""What a user subclasses to write a game that keeps a state, and which names are a game's own."""

import inspect
from collections import ChainMap
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from simulator.common.bytecode import nested_code
from simulator.games.race_game import LATER_RULES, RaceGame, Score
from simulator.games.rules import annotated_by_user, users_classes


class StatefulGame(RaceGame):
    """Subclass this for a race whose turn has a state, which is a small `NamedTuple`."""

    # `hand` says what is thrown, so these are no house rules here.
    dice: ClassVar[int]  # type: ignore[misc]
    faces: ClassVar[tuple[int, ...]]  # type: ignore[misc]
    hot_dice: ClassVar[bool]  # type: ignore[misc]

    def objection(self) -> str | None:
        """Why it cannot be played under its present house rules, if that is so."""
        return None

    # Within a turn. These are called before play, for every state that a turn can come to.

    def starts(self) -> Sequence[Any]:
        """The states in which a turn can begin. Unless `begin` picks another, it is the first."""
        raise NotImplementedError("it has no starts method")

    def choices(self, state: Any) -> Mapping[Any, Any] | None:
        """A question for the bot in place of a throw: each answer, and the state that it brings."""
        return None

    def hand(self, state: Any) -> Any:
        """The dice to throw. With none, the turn ends."""
        raise NotImplementedError("it has no hand method")

    def score(self, throw: Any, state: Any) -> Score:
        """What these faces are worth: points, `WIPE`, or one or more `Keep`s."""
        raise NotImplementedError("it has no score method")

    def payout(self, state: Any) -> int:
        """What a bank in this state brings, beyond the points so far."""
        return 0

    # Between turns. These are called in play.

    def begin(self, turn: Any) -> Any:
        """Which of `starts` this turn begins in."""

    def settle(self, turn: Any, scores: tuple[int, ...]) -> Sequence[int] | None:
        """Other scores after this turn: the player's, then the rivals'. None changes nothing."""
        return None

    def remember(self, turn: Any) -> Any:
        """Which of `starts` is this player's `turn.memory` from now on."""

    def pass_on(self, turn: Any) -> Any:
        """Which of `starts` is everyone's `turn.table` from now on."""


def own_names(game: RaceGame, read: Collection[str] | None = None) -> frozenset[str]:
    """The later rules of every race whose names this game uses for something of its own.

    `read` are the names that its code reads. One that it only sets is a default for the race.
    """
    if isinstance(game, StatefulGame):
        return frozenset()
    members = ChainMap(vars(game), *(dict(vars(cls)) for cls in users_classes(game)))
    if read is None:
        read = {name for part in members.maps for name in _names_in(*part.values())}
    own = annotated_by_user(game) | inspect.signature(type(game).__init__).parameters.keys()
    own |= {name for name in members if name in read or not _suits(name, members[name])}
    return frozenset(own.intersection(LATER_RULES))


def _names_in(*members: Any) -> Iterator[str]:
    """Those that methods and properties mention, for a game that no loader has looked into."""
    for member in members:
        code = getattr(getattr(member, "fget", member), "__code__", member)
        if inspect.iscode(code):
            yield from (name for part in nested_code(code) for name in part.co_names)


def _suits(name: str, value: Any) -> bool:
    return value in ("leader", "play_off") if name == "ties" else isinstance(value, int | None)
