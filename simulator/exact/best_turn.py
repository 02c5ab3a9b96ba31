"""Best play within one turn of a race, by backward induction from the highest total."""

from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.compiler.intrinsics import array_at
from simulator.compiler.program import CompiledMethod
from simulator.exact.guard import by_one_roll, require_equal
from simulator.exact.race_model import RaceModel
from simulator.exact.vectors import LANES, larger, load, plus, replaced, store, times

FORBIDDEN = -1.0  # in place of the chance after banking, where the total may not be banked
_CHECKED_POSITIONS = 12


class BestTurn:
    def __init__(self, model: RaceModel) -> None:
        self.model, self._rolls, self._dice = model, model.rolls, model.dice
        self._compiled = CompiledMethod(self._induct)
        self._calls = 0

    def chances_of_rolling(
        self, banked: NDArray[Any], busted: NDArray[Any], wiped: NDArray[Any]
    ) -> NDArray[Any]:
        """The chance of winning by rolling on, by total, dice thrown - 1 and turn.

        Many turns are solved side by side. The arguments are the chances after each end: `banked`
        by total and turn, `wiped` by turn, and `busted` in either way. The last `longest_roll`
        totals are banked.
        """
        totals, turns = len(banked) - self.model.longest_roll, len(wiped)
        width = -(-turns // LANES) * LANES
        self.model.refuse_if_long(8 * totals * (self._dice + 2) * (width + LANES))
        rolled = np.empty((totals, self._dice, width))
        worth = np.empty((totals, self._dice + 1, LANES))
        arrays = [*(_widened(ends, width) for ends in (banked, busted, wiped)), rolled, worth]
        self._compiled(totals, width, width * (busted.ndim - 1), *(a.ctypes.data for a in arrays))
        self._calls += 1
        # Ever more rarely, but at once: a solver that is fed wrong figures may never finish.
        if self._calls.bit_count() == 1:
            draw, busted = Random(self._calls), np.broadcast_to(busted, banked.shape)
            for turn in draw.choices(range(turns), k=_CHECKED_POSITIONS):
                self._check(draw, banked[:, turn], busted[:, turn], wiped[turn], rolled[..., turn])
        return rolled[..., :turns]

    def _check(self, draw: Random, banked: Any, busted: Any, wiped: float, rolled: Any) -> None:
        """One position of one turn, in plain Python."""
        model = self.model
        total, dice = draw.randrange(len(rolled)), draw.choice(model.in_play)

        def taking(steps: int, left: int, must_roll: bool) -> Any:
            bank = banked[reached := total + steps]
            if reached >= len(rolled):
                return bank
            if not left:
                return busted[reached] if bank == FORBIDDEN else bank
            return rolled[reached, left - 1] if must_roll else max(rolled[reached, left - 1], bank)

        plain = by_one_roll(model, dice, busted[total], wiped, taking)
        where = {"gained": total * model.step, "dice_left": model.thrown[dice]}
        require_equal("the chance by rolling", where, rolled[total, dice - 1], plain)

    def _induct(
        self,
        totals: int,
        width: int,
        bust_width: int,
        banked_at: int,
        busted_at: int,
        wiped_at: int,
        rolled_at: int,
        worth_at: int,
    ) -> int:
        rolls, most, worth = self._rolls, self._dice, array_at(worth_at, "float64")
        for turn in range(0, width, LANES):
            banked = array_at(banked_at + 8 * turn, "float64")
            rolled = array_at(rolled_at + 8 * turn, "float64")
            wiped = load(array_at(wiped_at, "float64"), turn)
            for total in range(totals - 1, -1, -1):
                bank = load(banked, total * width)
                bust = load(array_at(busted_at, "float64"), total * bust_width + turn)
                store(worth, total * (most + 1) * LANES, replaced(bank, FORBIDDEN, bust))
                for dice in range(1, most + 1):
                    chance = plus(times(rolls.bust[dice], bust), times(rolls.wipe[dice], wiped))
                    for kind in range(rolls.kinds_from[dice], rolls.kinds_from[dice + 1]):
                        first, stop = rolls.options_from[kind], rolls.options_from[kind + 1]
                        tables = banked, rolled, worth
                        best = self._after(first, total, totals, width, tables)
                        if stop > first + 1:
                            best = larger(best, 0.0)  # a guess at the bust may be below it
                        for option in range(first + 1, stop):
                            best = larger(self._after(option, total, totals, width, tables), best)
                        chance = plus(chance, times(rolls.chance[kind], best))
                    store(rolled, (total * most + dice - 1) * width, chance)
                    store(worth, (total * (most + 1) + dice) * LANES, larger(chance, bank))
        return 0

    def _after(self, option: int, total: int, totals: int, width: int, tables: Any) -> Any:
        banked, rolled, worth = tables
        reached, left = total + self._rolls.steps[option], self._rolls.dice_left[option]
        if reached >= totals:
            return load(banked, reached * width)
        if self._rolls.must_roll[option]:
            return load(rolled, (reached * self._dice + left - 1) * width)
        return load(worth, (reached * (self._dice + 1) + left) * LANES)


def _widened(by_turn: NDArray[Any], width: int) -> NDArray[Any]:
    wide = np.zeros((*by_turn.shape[:-1], width))
    wide[..., : by_turn.shape[-1]] = by_turn
    return wide
