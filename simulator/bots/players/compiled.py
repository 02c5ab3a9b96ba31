"""A prepared bot as machine code."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.bots.faults import place_of
from simulator.bots.ownership import is_hosts, is_users
from simulator.bots.players.player import COMPILED, NEW_GAME, Player, family_for
from simulator.bots.purity.reset import Resetter
from simulator.compiler.arrays import Records
from simulator.compiler.block import Block
from simulator.compiler.checked import Context
from simulator.compiler.ir import POINTER, Word
from simulator.compiler.program import CompiledMethod, Entry, loaded, settled
from simulator.compiler.user_code import UserCode
from simulator.compiler.values import Bound, Struct, Uncompilable
from simulator.games.board import CHOOSE, KEEP
from simulator.games.families import HANDICAPS, STATEFUL_GAMES
from simulator.games.options import Option
from simulator.games.race import NO_POINTS, RaceRules
from simulator.games.strategy import Strategy
from simulator.games.throws import Throws

_POSITION = Word(POINTER, "%position")


class CompiledBot:
    """Raises `Uncompilable`. `on_compile` is called if the code is not in the cache."""

    _translator = UserCode

    def __init__(
        self, bot: Strategy, rules: Any, players: int, on_compile: Callable[[], None]
    ) -> None:
        self._family, self._on_compile = family_for(bot), on_compile
        self._questions = self._family.questions_for(type(bot), rules)
        self._bot, self._owned = Resetter(bot, trusting=False).own_copy()
        if self._family is STATEFUL_GAMES:
            place = place_of(type(bot), next(iter(self._questions.values())).method)
            raise Uncompilable("a game's own methods do not compile", *place)
        self._fixed: dict[str, Any] = {"rules": rules}
        self._offered: dict[int, Any] = {}  # by question
        if isinstance(rules, RaceRules):
            throws, states = rules._throws, _states_of(rules._throws)
            self._fixed |= {"players": players, "_state": Bound(_one_state, states)}
            self._fixed["_is_compiled"] = True
            if KEEP in self._questions:
                self._offered[KEEP] = _options_of(throws, states)
            if len(choices := set(throws.answers.values())) == 1:
                self._offered[CHOOSE] = choices.pop()
        try:
            entries = settled(self._write)
            self.addresses = dict(zip(self._questions, loaded(entries, on_compile), strict=True))
        except (Uncompilable, OSError):
            raise
        except RecursionError:
            raise Uncompilable("it nests too deeply; write a loop", *self._home) from None
        except Exception as error:  # slower play is better than none
            reason = f"the compiler fails on it ({type(error).__name__}); please report this"
            raise Uncompilable(reason, *self._home) from error
        self.keeps_state = bool(self._context.block.written)

    def _write(self, block: Block) -> list[Entry[UserCode]]:
        self._context = Context(block, self._owned, is_users, is_hosts)
        self.reads: dict[int, dict[str, tuple[str, int]]] = {}  # each field, and where
        turn = Struct(_POSITION, self._family.turn, self._fixed)
        entries: list[Entry[UserCode]] = []
        for number, question in self._questions.items():
            self._home = place_of(type(self._bot), question.method)
            self._context.reads = self.reads[number] = {}
            translator = self._translator(self._context, self._home)
            ask: Any = question.for_compiler or question.ask
            if number == CHOOSE and number not in self._offered:
                raise Uncompilable("the game's questions differ in their choices", *self._home)
            args = [self._bot, turn, self._offered.get(number)][: ask.__code__.co_argcount]
            if self._family is HANDICAPS:
                ask, args = _points_of, [translator.attribute(self._bot, question.method), turn]
            answer = translator.inline(ask, args, {})
            translator.code.end(f"ret {translator.number(answer).bits}")
            entries.append((translator, [_POSITION]))
        return entries

    def why_failed(self, answer: int) -> Uncompilable:
        """From the negative number that the code returned."""
        return Uncompilable(*self._context.limits[-2 - answer])

    def player(self) -> "CompiledPlayer":
        """A player with a state of its own."""
        return CompiledPlayer(self, self._context.block.words(), self._on_compile)


def _states_of(throws: Throws) -> Records:
    """Of their fields, those that always hold a whole number, a bool, or some items."""
    by_node = zip(*filter(None, throws.states), strict=True)
    by_field = list(zip(throws.state_fields, by_node, strict=True))
    columns = {name: values for name, values in by_field if {*map(type, values)} in ({int}, {bool})}
    arrays = {name: np.array(values) for name, values in columns.items()}
    arrays = {name: a for name, a in arrays.items() if np.abs(a + 0).max() < NO_POINTS}
    states = Records("the state", throws.state_fields, arrays, [0, len(throws.states)])
    for name, values in by_field:
        if all(isinstance(value, tuple | frozenset) for value in values):
            states.collections[name] = values
    return states


def _one_state(states: Any, node: int) -> Any:
    return states[0][node]


def _options_of(throws: Throws, states: Records) -> Records:
    columns = {"points": throws.points, "dice_left": throws.dice_left[throws.node]}
    columns |= {"hot_dice": throws.hot_dice != 0, "must_roll": throws.must_roll != 0}
    options = Records("an option", Option._fields, columns, throws.first_option)
    if throws.has_state:
        options.kinds["_node"], options.columns["_node"] = int, throws.node.astype(np.int64)
        options.link("state", throws.node, states)
    return options


def _points_of(method: Any, turn: Any) -> Any:
    points = method(turn)
    if isinstance(points, (bool, np.bool_)) or int(points) != points:
        raise ValueError
    return NO_POINTS + max(-NO_POINTS, min(int(points), NO_POINTS))


class CompiledPlayer(Player):
    way = COMPILED

    def __init__(
        self, bot: CompiledBot, state: NDArray[Any], on_compile: Callable[[], None]
    ) -> None:
        super().__init__()
        self.bot, self._state = bot, state
        for number, address in bot.addresses.items():
            self.calls[number] = address, state.ctypes.data
            self.reads[number] = set(bot.reads[number])
        if bot.keeps_state:
            self.first_state = state.copy()
            self._restore = CompiledMethod(self._start_over, on_compile)
            self.calls[NEW_GAME] = self._restore.address, self._restore.state

    def _start_over(self) -> int:
        for index in range(len(self._state)):
            self._state[index] = self.first_state[index]  # type: ignore[index]
        return 0
