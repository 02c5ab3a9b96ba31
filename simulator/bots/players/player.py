"""A bot in a seat: C functions that answer the rules' questions."""

import copy
import ctypes
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.bots.faults import Fault, fault_from, place_of
from simulator.bots.players.warnings import BotWarnings
from simulator.bots.purity.reset import Resetter
from simulator.games.board import CHOOSE, QUESTIONS
from simulator.games.families import Family, family_of
from simulator.games.race_turn import RaceTurn, log_of
from simulator.games.strategy import Strategy
from simulator.games.turn import Turn

# One more call is made of a player, after the game's own questions.
NEW_GAME, CALLS = QUESTIONS, QUESTIONS + 1
FAILED = -1  # as an answer, like any negative number
COMPILED, REMEMBERED, PYTHON = WAYS = "compiled", "remembered", "python"  # fastest first
# A callback reads the position that it was bound to, so it does not pay to convert arguments.
Callback = ctypes.CFUNCTYPE(ctypes.c_int64)


@dataclass(frozen=True)
class PlayMode:
    """How a bot plays. Each reason starts with its file and line, and ends with a cure."""

    way: str = COMPILED
    why_not_compiled: str = ""
    why_slow: str = ""
    warnings: str = ""  # one to a line

    @property
    def how_slowly(self) -> str:
        return "runs as Python" if self.way == PYTHON else "runs partly as Python"

    @property
    def slowness(self) -> tuple[int, bool]:
        return WAYS.index(self.way), bool(self.why_slow)

    def merged(self, other: "PlayMode") -> "PlayMode":
        """The slower of the two, with the warnings of both."""
        lines = {*self.warnings.splitlines(), *other.warnings.splitlines()}
        slower = max(self, other, key=lambda mode: mode.slowness)
        return replace(slower, warnings="\n".join(sorted(lines)))


def family_for(bot: Strategy) -> Family:
    family = family_of(type(bot))
    assert family
    return family


def address_of(callback: Any) -> int:
    return ctypes.cast(callback, ctypes.c_void_p).value or 0


class Player:
    """`calls[question]` is a function, or 0, and the state that goes with it.

    It is called as `function(state, position)`, and returns the answer or `FAILED`.
    """

    way: str
    answer: Mapping[int, Callable[[], int]]  # by question, of a player in Python
    # Of a player that changes its state: how each game starts it. Games may then interleave.
    first_state: NDArray[np.int64] | None = None

    def __init__(self) -> None:
        self.calls = np.zeros((CALLS, 2), np.int64)
        self.reads: list[set[str]] = [set() for _ in range(QUESTIONS)]  # the fields read so far


class PythonPlayer(Player):
    """Asks the bot at every decision, with a copy of `position`."""

    way = PYTHON

    def __init__(
        self, bot: Strategy, rules: Any, position: Turn, trusting: bool = True, warns: bool = True
    ) -> None:
        super().__init__()
        family = family_for(bot)
        self.fresh = Resetter(bot, trusting)
        self.error: BaseException | None = None
        self._failed_in = ""
        self._ask_again: Callable[[], object] = lambda: None
        self.listener: Callable[[int, int], None] | None = None  # of each question and answer
        members = {"rules": copy.deepcopy(rules)}
        if isinstance(position, RaceTurn):
            members["_log"] = log_of(position)
        view: Any = type(family.turn.__name__, (family.turn,), members)
        self.answer = {
            number: self._guarded(number, one.ask, one.method, view.from_buffer_copy, position)
            for number, one in family.questions_for(type(bot), rules).items()
        } | {NEW_GAME: self._guarded(NEW_GAME, self._new_game, "prepare", lambda p: p, position)}
        self._callbacks = {number: Callback(answer) for number, answer in self.answer.items()}
        for number, callback in self._callbacks.items():
            self.calls[number, 0] = address_of(callback)
        methods = [
            one.method for n, one in enumerate(family.questions) if n != CHOOSE or n in self.answer
        ]
        self.warnings = BotWarnings(bot, methods) if warns else None

    def fault(self) -> Fault:
        assert self.error is not None
        place = place_of(type(self.fresh.bot), self._failed_in)
        return fault_from(self.error, "error", place, self._ask_again)

    def leaked(self, drew: tuple[bool, bool]) -> bool:
        """After some games: see `Resetter.leaked`. Forgets the last error."""
        error, self.error = self.error, None
        return self.fresh.leaked(drew, error)

    def _new_game(self, _: Strategy, position: Turn) -> int:
        self.fresh.new_game(position._luck_low, position._luck_high)
        return 0

    def _guarded(
        self, number: int, ask: Callable[[Any, Any], int], method: str, view_of: Any, position: Turn
    ) -> Callable[[], int]:
        fresh = self.fresh

        def answer() -> int:
            try:
                given = ask(fresh.bot, view_of(position))
            except BaseException as error:  # nothing can be raised through machine code
                self.error, self._failed_in = error, method
                self._ask_again = partial(ask, fresh.bot, view_of(position))
                return FAILED
            if self.listener:
                self.listener(number, given)
            return given

        return answer
