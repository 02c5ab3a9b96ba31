"""A bot in a seat: C functions that answer the rules' questions, compiled or calling Python."""

import copy
import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from simulator.bots.faults import Fault, fault_from, place_of
from simulator.bots.fresh import FreshBot
from simulator.games import Game
from simulator.games.strategy import Strategy
from simulator.games.turn import Turn
from simulator.native.entry import FAILED

# Calls that are made of a player besides the game's own questions, which come first.
NEW_GAME, ACROSS_LANES = 2, 3
CALLS = 4
# A callback reads the position that it was bound to, so it does not pay to convert arguments.
_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int64)


class Player:
    """`calls[question]` is a function, or 0, and the state that goes with it.

    It is called as `function(state, position)`, and returns the answer or `FAILED`.
    """

    def __init__(self) -> None:
        self.calls = np.zeros((CALLS, 2), np.int64)


class PythonPlayer(Player):
    """Answers from `position`, of which the bot gets a copy each time."""

    def __init__(
        self, game: Game, bot: Strategy, rules: Any, position: Turn, trusting: bool = True
    ) -> None:
        super().__init__()
        self.fresh = FreshBot(bot, trusting)
        self.error: BaseException | None = None
        self._failed_in = ""
        view: Any = type(game.turn.__name__, (game.turn,), {"rules": copy.deepcopy(rules)})
        self.answer = {
            number: self._guarded(question.ask, question.method, view.from_buffer_copy, position)
            for number, question in game.questions_for(type(bot)).items()
        }
        self.answer[NEW_GAME] = self._guarded(self._new_game, "prepare", lambda p: p, position)
        self._callbacks = {number: _CALLBACK(answer) for number, answer in self.answer.items()}
        for number, callback in self._callbacks.items():
            self.calls[number, 0] = ctypes.cast(callback, ctypes.c_void_p).value or 0

    def fault(self) -> Fault:
        assert self.error is not None
        return fault_from(self.error, "error", place_of(type(self.fresh.bot), self._failed_in))

    def leaked(self, drew: tuple[bool, bool]) -> bool:
        """After some games: see `FreshBot.leaked`. Forgets the last error."""
        error, self.error = self.error, None
        return self.fresh.leaked(drew, error)

    def _new_game(self, _: Strategy, position: Turn) -> int:
        self.fresh.new_game(position._luck_low, position._luck_high)
        return 0

    def _guarded(
        self, ask: Callable[[Any, Any], int], method: str, view_of: Any, position: Turn
    ) -> Callable[[], int]:
        fresh = self.fresh

        def answer() -> int:
            try:
                return ask(fresh.bot, view_of(position))
            except BaseException as error:  # nothing can be raised through machine code
                self.error, self._failed_in = error, method
                return FAILED

        return answer
