"""The score on which a turn ends after a bank or a bust, as best play needs to know it."""

from itertools import product
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.compiler.intrinsics import array_at
from simulator.compiler.program import CompiledMethod
from simulator.engine.heartbeat import Heartbeat
from simulator.exact.guard import mostly_low, require_equal
from simulator.exact.phrases import race_position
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
_CHECKED_IN_A_TURN, _CHECKED_IN_A_TABLE = 4, 200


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
        if self._is_asked(start):
            self._handicap.audit()
            draw = Random(str(start))
            for _ in range(_CHECKED_IN_A_TURN):
                index = mostly_low(draw, len(totals))
                self._check(start, int(totals[index]), landed[:, index])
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
        draw = Random(0)
        for _ in range(_CHECKED_IN_A_TABLE):
            seat, score, rival = map(draw.randrange, (len(seats), line, line))
            total = mostly_low(draw, totals)
            self._check(Start(seat, score, rival), total, seats[seat][:, rival, score, total])
        return np.stack(seats, axis=1)

    def _is_asked(self, start: Start) -> bool:
        """A chaser who fails has lost, whatever a handicap adds."""
        return bool(self._model.rules._handicap) and not self._model.is_chasing(start)

    def _check(self, start: Start, total: int, found: NDArray[Any]) -> None:
        model, landed = self._model, [start.score + total, start.score]
        model.show(start, self._turn)
        self._fill(self._handicap.in_python(), total, 1, max(model.least(start.score), 1), landed)
        for how, what in (ON_BANK, "the score after a bank"), (ON_BUST, "the score after a bust"):
            require_equal(what, race_position(model, start, total), found[how], landed[how])

    def _unaudited(self, start: Start, totals: NDArray[Any]) -> NDArray[Any]:
        model = self._model
        landed: NDArray[Any] = start.score + totals * np.array([[1], [0]])
        if self._is_asked(start):
            model.show(start, self._turn)
            args = int(totals[0]), len(totals), max(model.least(start.score), 1), landed.ctypes.data
            settled(lambda: self._compiled(*args), [self._handicap], self._heartbeat)
        return landed

    def _ask_about(self, lowest: int, count: int, least: int, address: int) -> int:
        return self._fill(self._handicap, lowest, count, least, array_at(address, "int64"))

    def _fill(self, handicap: ExactPlayer, lowest: int, count: int, least: int, landed: Any) -> int:
        """Under a handicap, a step is one point."""
        turn = self._turn
        for index in range(count):
            turn.total = lowest + index
            turn.would_lead = turn.score + turn.total >= turn.need
            if turn.total % self._gain == 0:
                if turn.total >= least and not turn.would_lead:
                    landed[index] = landing(handicap, ON_BANK, turn, landed[index])
                landed[count + index] = landing(handicap, ON_BUST, turn, turn.score)
        return 0


def landing(handicap: ExactPlayer, question: int, turn: RaceTurn, otherwise: int) -> Any:
    """For compiled code. `otherwise` is the score if the handicap leaves this to the rules."""
    if not handicap.has_opinion(question):
        return otherwise
    return handicapped(turn.score, handicap.ask(question) - NO_POINTS, turn.need)
