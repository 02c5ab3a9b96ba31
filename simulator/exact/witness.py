"""A bot under questioning, which is refused once an answer depends on more than the position."""

import copy
import ctypes
from typing import Any, NoReturn

import numpy as np

from simulator.bots.compiled import CompiledBot
from simulator.bots.faults import Fault, fault_from, place_of
from simulator.bots.fresh import random_states
from simulator.errors import InputError, RunError
from simulator.exact.memory import Memory
from simulator.games.game import Game
from simulator.games.greedy import GREEDY
from simulator.games.strategy import Strategy
from simulator.games.turn import new_position, public_fields
from simulator.native.reach import Uncompilable

UNTRACKED = {
    "random": "draws random numbers, from `turn.random()`",
    **{
        name: f"reads `turn.{name}`, which the calculation does not track"
        for name in ("turn_number", "_address", "_luck_low", "_luck_high", "_draws")
    },
}
_MACHINE_CODE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p)


class Miscompiled(Exception):
    """The machine code parted from Python, and is now dropped. Start the calculation again."""


class Witness:
    """Write a position into `position`, then ask for the `answer`, or call the `code`."""

    def __init__(self, game: Game, name: str, bot: Strategy, rules: Any) -> None:
        self.name, self.questions = name, game.questions_for(type(bot))
        position: Any = new_position(GREEDY.turn if game.has_catch_up else game.turn, rules)
        self.position, self.words = position, np.frombuffer(position, np.int64)
        self.code, self.state = np.zeros(len(GREEDY.questions), np.int64), 0
        self.reads_rolls, self.why_slow = False, ""
        # For the watchdog. Whoever asks adds a beat for each question.
        self.is_deciding, self.beats = False, np.zeros(1, np.int64)
        self.place = place_of(type(bot), "should_roll")
        self._bot, self._objection, self._asked, self._next_audit = bot, "", 0, 0
        if game.has_catch_up:
            try:
                self._use(CompiledBot(game, bot, rules, lambda: None))
            except Uncompilable as refusal:
                self.why_slow = refusal.reason
        self._view = self._spying_view(game, rules)
        self._memory = Memory(bot, (question.method for question in self.questions.values()))
        self._random_states = random_states()

    def _use(self, compiled: CompiledBot) -> None:
        """Machine code cannot be watched, so it serves only where there is nothing to see."""
        if not compiled.keeps_state and compiled.reach.attributes.isdisjoint(UNTRACKED):
            self._player = compiled.player()
            self.code[:], self.state = self._player.calls[:2, 0], int(self._player.calls[0, 1])
            self.reads_rolls = "rolls" in compiled.reach.attributes

    def _spying_view(self, game: Game, rules: Any) -> Any:
        def untracked(name: str) -> property:
            def read(_: Any) -> NoReturn:
                self._objection = UNTRACKED[name]  # noted, in case the bot catches the refusal
                self._refuse()

            return property(read)

        def rolls(_: Any) -> int:
            self.reads_rolls = True
            return int(self.position.rolls)

        members = {name: untracked(name) for name in UNTRACKED if hasattr(game.turn, name)}
        others = {"rolls": property(rolls), "rules": copy.deepcopy(rules), "__repr__": _shown}
        return type(game.turn.__name__, (game.turn,), members | others)

    def answer(self, question: int) -> int:
        """The bot's answer in Python."""
        answer = self._ask(question)
        self._asked += 1
        if self._asked % 16 == 0 and self._ask(question) != answer:
            self.audit()
            self._objection = "gives different answers in one position"
        if self._objection or self._memory.looks_changed() or self._asked >= self._next_audit:
            self.audit()
        if address := int(self.code[question]):
            compiled = _MACHINE_CODE(address)(self.state, self.words.ctypes.data)
            if compiled >= 0 and compiled != answer:
                self.code[:] = 0
                raise Miscompiled
        return answer

    def end_turn(self) -> None:
        """The bots share the global generators, so a draw must be caught before the rival plays."""
        if not self.code.any() and random_states() != self._random_states:
            self._objection = "draws random numbers"
            self._refuse()

    def audit(self) -> None:
        """The checks that are too slow for every answer. A calculation must end with them."""
        self._next_audit = self._asked * 3 // 2 + 1
        self.end_turn()
        if changed := self._memory.changed():
            self._objection = f"keeps state, in `{changed}`"
        if self._objection or self._memory.objection:
            self._refuse()

    def _ask(self, question: int) -> int:
        method, ask, _ = self.questions[question]
        was_deciding, self.is_deciding = self.is_deciding, True
        try:
            return ask(self._bot, self._view.from_buffer_copy(self.position))
        except (Exception, SystemExit) as error:
            self.audit()
            raise self.failure(
                fault_from(error, "error", place_of(type(self._bot), method))
            ) from error
        finally:
            self.is_deciding = was_deciding

    def failure(self, fault: Fault) -> RunError:
        seen = _shown(self._view.from_buffer_copy(self.position))
        return RunError(f"`{self.name}` failed: {fault}\nThe position: {seen}")

    def _refuse(self) -> NoReturn:
        raise InputError(
            f"`{self.name}` {self._objection or self._memory.objection}. An exact chance needs "
            "choices that depend only on the position; `simulate duel` compares any two bots."
        )


def _shown(turn: Any) -> str:
    hidden = (*UNTRACKED, "rolls" if hasattr(turn, "total") else "")
    names = (name for name in public_fields(turn) if name not in hidden)
    return " ".join(f"{name}={getattr(turn, name)}" for name in names)
