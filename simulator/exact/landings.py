"""The score on which a turn ends after a bank or a bust, as best play needs to know it."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.compiler.intrinsics import array_at
from simulator.compiler.program import CompiledMethod
from simulator.engine.heartbeat import Heartbeat
from simulator.exact.player import ExactPlayer, handicap_of, settled
from simulator.exact.race_model import RaceModel, Start
from simulator.games.board import ON_BANK, ON_BUST
from simulator.games.families import NO_POINTS
from simulator.games.race import RaceTurn, handicapped
from simulator.games.turn import new_position

OF_THE_SCORES = {
    *("players", "seat", "score", "best_rival", "_rivals"),
    *("need", "chasing", "total", "would_lead"),
}
OF_THE_DICE = {"dice_left", "hot_dice"}


class Landings:
    def __init__(self, model: RaceModel, heartbeat: Heartbeat) -> None:
        self._model, self._heartbeat = model, heartbeat
        self._turn, self._gain = new_position(RaceTurn, model.rules), model.throws.step
        self._turn.dice_left = model.throws.dice.most
        if handicap := handicap_of(model.rules, heartbeat):
            handicap.seat(
                self._turn, OF_THE_SCORES | (set() if model.throws.sets_aside else OF_THE_DICE)
            )
            self._handicap: ExactPlayer = handicap
            self._compiled = CompiledMethod(self._ask_about)

    def of(self, start: Start, totals: NDArray[Any]) -> NDArray[Any]:
        """By `ON_BANK` or `ON_BUST`, then by each of a run of totals."""
        landed = self._unaudited(start, totals)
        if self._model.rules._handicap:
            self._handicap.audit()
        return landed

    def table(self, totals: int) -> NDArray[Any] | None:
        """The same by `ON_BANK` or `ON_BUST`, seat, rival, score and total, if there is a handicap.

        The second seat is left out unless the handicap looks at it.
        """
        if not self._model.rules._handicap:
            return None
        line, every, seats = self._model.line, np.arange(totals), list[Any]()
        while len(seats) <= ("seat" in self._handicap.reads):
            table = np.empty((2, line, line, totals), np.min_scalar_type(line + totals))
            for rival, score in product(range(line), repeat=2):
                table[:, rival, score] = self._unaudited(Start(len(seats), score, rival), every)
            seats.append(table)
        self._handicap.audit()
        return np.stack(seats, axis=1)

    def _unaudited(self, start: Start, totals: NDArray[Any]) -> NDArray[Any]:
        model = self._model
        landed: NDArray[Any] = start.score + totals * np.array([[1], [0]])
        if model.rules._handicap and not model.is_chasing(start):  # a chaser who fails has lost
            model.show(start, self._turn)
            args = int(totals[0]), len(totals), max(model.least(start.score), 1), landed.ctypes.data
            settled(lambda: self._compiled(*args), [self._handicap], self._heartbeat)
        return landed

    def _ask_about(self, lowest: int, count: int, least: int, address: int) -> int:
        """Under a handicap, a step is one point."""
        turn, landed = self._turn, array_at(address, "int64")
        for index in range(count):
            turn.total = lowest + index
            turn.would_lead = turn.score + turn.total >= turn.need
            if turn.total % self._gain == 0:
                if turn.total >= least and not turn.would_lead:
                    landed[index] = landing(self._handicap, ON_BANK, turn, landed[index])
                landed[count + index] = landing(self._handicap, ON_BUST, turn, turn.score)
        return 0


def landing(handicap: ExactPlayer, question: int, turn: RaceTurn, otherwise: int) -> Any:
    """For compiled code. `otherwise` is the score if the handicap leaves this to the rules."""
    if not handicap.has_opinion(question):
        return otherwise
    return handicapped(turn.score, handicap.ask(question) - NO_POINTS, turn.need)
