"""A Python bot's answers, taken down as it gives them, so that it need not be asked twice.

Asked again, a bot that keeps state between games or looks at a clock would answer otherwise, and
its later games would change.
"""

from collections import deque
from collections.abc import Callable
from functools import partial
from operator import itemgetter

from simulator.bots.players.player import FAILED, NEW_GAME, PYTHON, Player, PythonPlayer
from simulator.games.turn import Turn, words_of

_LEFT_OVER = "_offer", "_draws", "_reads"  # these may still be those of an earlier question


class Tape(Player):
    """Gives those answers again, but only to the same questions in the same positions."""

    way = PYTHON

    def __init__(self, player: PythonPlayer, position: Turn, is_on: Callable[[], bool]) -> None:
        super().__init__()
        self.calls, self._is_on = player.calls, is_on
        self.answer = {question: partial(self._repeat, question) for question in player.answer}
        self.unheard: deque[tuple[object, int]] = deque()
        fields = words_of(type(position))
        shown = (word for name in fields if name not in _LEFT_OVER for word in fields[name])
        self._shown = partial(itemgetter(*shown), memoryview(position).cast("B").cast("q"))

    def take_down(self, question: int, answer: int) -> None:
        if self._is_on():
            self.unheard.append((self._asked(question), answer))

    def _repeat(self, question: int) -> int:
        asked, answer = self.unheard.popleft() if self.unheard else (None, FAILED)
        return answer if asked == self._asked(question) else FAILED

    def _asked(self, question: int) -> object:
        return question if question == NEW_GAME else (question, self._shown())
