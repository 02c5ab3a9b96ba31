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
from simulator.compiler.values import Struct, Uncompilable
from simulator.games.families import HANDICAPS, NO_POINTS
from simulator.games.race import RaceRules
from simulator.games.strategy import Strategy

_POSITION = Word(POINTER, "%position")


class CompiledBot:
    """Raises `Uncompilable`. `on_compile` is called if the code is not in the cache."""

    def __init__(
        self, bot: Strategy, rules: Any, players: int, on_compile: Callable[[], None]
    ) -> None:
        self._family, self._on_compile = family_for(bot), on_compile
        self._questions = self._family.questions_for(type(bot))
        self._bot, self._owned = Resetter(bot, trusting=False).own_copy()
        self._fixed, self._offers = {"rules": rules}, None
        if isinstance(rules, RaceRules):
            self._fixed["players"] = players
            if len(self._questions) > 1:
                self._offers = Records(rules._throws.options, ["must_roll"])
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
            translator = UserCode(self._context, self._home)
            ask: Any = question.for_compiler or question.ask
            args = [self._bot, turn, self._offers][: ask.__code__.co_argcount]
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
