"""A view of the position that notes which of its fields a bot reads."""

import inspect
import sys
import traceback
from collections.abc import Callable
from typing import Any, NoReturn

from simulator.bots.faults import Place, innermost, place_of
from simulator.bots.muting import is_printing
from simulator.bots.players.player import family_for
from simulator.bots.players.watched_state import watched_state
from simulator.bots.purity.reach import Impurity
from simulator.bots.purity.suspects import Cause
from simulator.games.options import Option
from simulator.games.race_turn import RaceTurn
from simulator.games.strategy import Strategy
from simulator.games.turn import Turn, blank, words_of

STATE_SHIFT = 64  # among the bits for what is read, where those for the state's fields begin


class Spy:
    """`turn` is the view. `refuse` is called if the bot reads what lanes do not keep."""

    def __init__(
        self, bot: Strategy, rules: Any, position: Turn, refuse: Callable[[Impurity], NoReturn]
    ) -> None:
        self._bot, self._position, self._refuse = bot, position, refuse
        self.seen = 0  # a bit for the first word of each field that has been read
        self.places: dict[str, Place] = {}  # where each field is first read
        family = family_for(bot)
        view = family.turn

        def set_attribute(turn: Any, name: str, value: Any) -> None:
            if name != "_draws":
                setattr(blank(view), name, value)  # for its refusal
            setattr(position, name, value)

        def shown(turn: Any) -> str:
            return "turn" if is_printing(sys._getframe(1)) else view.__repr__(turn)

        members: dict[str, Any] = {
            name: member
            for cls in reversed(view.__mro__)
            for name, member in vars(cls).items()
            if inspect.isfunction(member) or isinstance(member, property)
        }
        members |= {name: self._field(name, span) for name, span in words_of(view).items()}
        members |= {"__class__": view, "__slots__": (), "__hash__": None, "rules": rules}
        members |= {"__init__": object.__init__, "__setattr__": set_attribute, "__repr__": shown}
        if issubclass(view, RaceTurn):
            members |= self._race_members(rules._throws)
            members["history"] = self._unkept("history")
            if family.is_referee:
                members["throw"] = self._unkept("throw")
        self.turn = type(view.__name__, (), members)()

    def _field(self, name: str, span: range) -> property:
        """Once its place has been noted, it gives way to a faster one."""
        words = memoryview(self._position).cast("B").cast("q")
        index, bit = span[0], 1 << span[0]

        def number(_: Any) -> int:
            self.seen |= bit
            return words[index]

        def switch(_: Any) -> bool:
            self.seen |= bit
            return words[index] != 0

        def several(_: Any) -> list[int]:
            self.seen |= bit
            return words[index : span.stop].tolist()

        def first_read(turn: Any) -> Any:
            self.places.setdefault(name, self._place_in_bot())
            read = {int: number, bool: switch}.get(type(getattr(self._position, name)), several)
            setattr(type(turn), name, property(read))
            return read(turn)

        return property(first_read)

    def _race_members(self, throws: Any) -> dict[str, Any]:
        """Options that ask for the throw only when their `dice` are read, and the state."""
        node_word = words_of(RaceTurn)["_node"][0]

        def dice(option: Option) -> Any:
            return next(one for one in RaceTurn._options(self.turn) if one == option).dice

        def read_state(field: int | None) -> Any:
            if "_node" not in self.places:
                self.places["_node"] = self._place_in_bot()
            self.seen |= 1 << (node_word if field is None else STATE_SHIFT + field)
            return throws.states[self._position._node]

        asks_throw = property(dice)
        return {
            "_options": lambda turn: throws.options(turn._offer, asks_throw),
            "state": watched_state(throws.states[throws.start], read_state),
        }

    def _unkept(self, name: str) -> property:
        what = f"reads `turn.{name}`"
        return property(lambda _: self._refuse(Impurity(what, self._place_in_bot(), Cause.UNKEPT)))

    def _place_in_bot(self) -> Place:
        stack = [(frame.filename, frame.lineno or 1) for frame in traceback.extract_stack()]
        return innermost(stack, place_of(type(self._bot), "should_roll"))
