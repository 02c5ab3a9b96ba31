"""Best play within one turn of a race, by backward induction from the highest total."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.exact.compiled import compiled
from simulator.exact.race_model import RaceModel, Rolls

FORBIDDEN = -1.0  # in place of the chance after banking, where `entry` does not allow it


def chances_of_rolling(
    model: RaceModel, banked: NDArray[Any], bust: NDArray[Any], wiped: NDArray[Any]
) -> NDArray[Any]:
    """The chance of winning by rolling on, by total, dice thrown - 1 and turn.

    Many turns are solved side by side. `banked` is the chance after banking, by total and turn;
    `bust` and `wiped` are the chances after those ends. The last `longest_roll` totals are banked.
    """
    totals, turns = len(banked) - model.longest_roll, len(bust)
    rolled = np.empty((totals, model.dice, turns))
    worth = np.empty((totals, model.dice + 1, turns))
    banked, bust, wiped = (np.array(array, float, order="C") for array in (banked, bust, wiped))
    _induct(model.rolls, banked, bust, wiped, rolled, worth, np.empty(turns))
    return rolled


@compiled
def _induct(
    rolls: Rolls, banked: Any, bust: Any, wiped: Any, rolled: Any, worth: Any, best: Any
) -> None:
    # Each innermost loop runs over the turns, so that it becomes vector code.
    totals, most_dice, turns = rolled.shape
    for total in range(totals - 1, -1, -1):
        for dice in range(1, most_dice + 1):
            chance, lost, lost_all = rolled[total, dice - 1], rolls.bust[dice], rolls.wipe[dice]
            for turn in range(turns):
                chance[turn] = lost * bust[turn] + lost_all * wiped[turn]
            for kind in range(rolls.kinds_from[dice], rolls.kinds_from[dice + 1]):
                first, last = rolls.options_from[kind], rolls.options_from[kind + 1] - 1
                for option in range(first, last + 1):
                    reached, left = total + rolls.steps[option], rolls.dice_left[option]
                    if reached >= totals:
                        after = banked[reached]
                    elif rolls.must_roll[option]:
                        after = rolled[reached, left - 1]
                    else:
                        after = worth[reached, left]
                    if first < last:
                        for turn in range(turns):
                            best[turn] = max(after[turn], best[turn] if option > first else 0.0)
                        after = best
                    if option == last:
                        weight = rolls.chance[kind]
                        for turn in range(turns):
                            chance[turn] += weight * after[turn]
            for turn in range(turns):
                worth[total, dice, turn] = max(chance[turn], banked[total, turn])
        for turn in range(turns):
            may_bank = banked[total, turn] != FORBIDDEN
            worth[total, 0, turn] = banked[total, turn] if may_bank else bust[turn]
