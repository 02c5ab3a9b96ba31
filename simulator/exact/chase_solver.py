"""Best play once somebody has crossed the line, and how far past the line to look.

A chaser who fails has lost, whatever a handicap adds. So all that matters is how far score plus
total is from the leader, and the *floor*: the least lead at which the total may be banked.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.errors import InputError
from simulator.exact.best_turn import BestTurn
from simulator.exact.race_model import RaceModel

NEGLIGIBLE = 1e-12
RARE = 1e-8


class Chase(NamedTuple):
    depth: int  # the tables begin this far behind the leader
    rolled: NDArray[Any]  # by depth + lead, dice thrown - 1 and floor
    banked: NDArray[Any]  # by depth + lead

    def chances(self, behind: NDArray[Any], least: Any) -> NDArray[Any]:
        """The chaser's chance at the start of a turn in which `least` may be banked."""
        floor = (least - behind).clip(0, self.rolled.shape[2] - 1)
        chances = self.rolled[(self.depth - behind).clip(0), -1, floor]
        return np.where(behind > self.depth, 0.0, chances)


def highest_floor(model: RaceModel) -> int:
    return max(model.least_bank, model.entry - model.line)


def solve_chase(best: BestTurn, depth: int, lead: int, floor: int, answered: bool) -> Chase:
    """`floor` is the highest. `answered`: a catch gives the former leader another turn."""
    model = best.model
    model.refuse_if_long(8 * (depth + floor + lead) * (floor + 1))
    leads = np.arange(-depth, floor + lead + 1 + model.longest_roll)
    catches, lost = leads >= model.margin, np.zeros(floor + 1)
    banked, may_bank = catches.astype(float), leads[:, None] >= np.arange(floor + 1)
    while True:
        rolled = best.chances_of_rolling(banked[:, None] * may_bank, lost, lost)
        chase = Chase(depth, rolled, banked)
        banked = catches * (1 - answered * chase.chances(leads.clip(0), model.least_bank))
        if np.abs(banked - chase.banked).max() < NEGLIGIBLE:
            return chase


def cut_offs(best: BestTurn) -> tuple[int, int]:
    """A gap that no turn closes, and a lead past which a player always banks."""
    model = best.model
    depth = 2 * model.longest_roll
    while (closes := solve_chase(best, depth, 0, 0, False).rolled[::-1, -1, 0])[-1] > NEGLIGIBLE:
        depth *= 2
    for name in ("entry", "least_bank"):
        if closes[min(getattr(model, name), depth)] < RARE:
            raise InputError(
                f"these rules are too large to solve: fewer than one turn in {1 / RARE:,.0f} can "
                f"reach `{name}`. Lower it"
            )
    # A lead is safe once the rival's reply is a far smaller risk than the safest roll that has one.
    risks = (model.rolls.bust + model.rolls.wipe)[model.in_play]
    least_risk = risks[risks > 0].min(initial=1)
    safe = int(np.argmax(closes < least_risk / 4)) if model.is_answered(0, 0) else 0
    return depth, safe + _longest_forced_run(model)


def _longest_forced_run(model: RaceModel) -> int:
    """How far forced rolls can carry a player."""
    rolls, longest = model.rolls, model.longest_roll
    forced = np.flatnonzero(rolls.must_roll)
    kinds = np.searchsorted(rolls.options_from, forced, "right") - 1
    dice = np.searchsorted(rolls.kinds_from, np.arange(len(rolls.chance)), "right") - 1
    ways = list(zip(kinds, rolls.steps[forced], rolls.dice_left[forced], strict=True))
    carries: list[Any] = [np.ones(model.dice + 1)] * longest  # by distance, then by dice thrown
    while carries[-1][model.in_play].max() > RARE:
        further = np.zeros(len(rolls.chance))
        for kind, steps, left in ways:
            further[kind] = max(further[kind], carries[-steps][left])
        carries.append(np.bincount(dice, further * rolls.chance, model.dice + 1))
    return len(carries) - longest
