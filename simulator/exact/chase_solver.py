"""Best play once somebody has crossed the line, and how far past the line to look.

A chaser who fails has lost, so all that matters is how far score plus total is from the leader.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.errors import InputError
from simulator.exact.best_turn import chances_of_rolling
from simulator.exact.race_model import RaceModel

NEGLIGIBLE = 1e-12
RARE = 1e-8


class Chase(NamedTuple):
    depth: int  # the tables begin this far behind the leader
    rolled: NDArray[Any]  # by depth + lead, then by dice thrown - 1
    banked: NDArray[Any]

    def chances(self, behind: NDArray[Any]) -> NDArray[Any]:
        """The chaser's chance at the start of a turn."""
        return np.where(behind > self.depth, 0.0, self.rolled[(self.depth - behind).clip(0), -1])


def solve_chase(model: RaceModel, depth: int, lead: int, answered: bool) -> Chase:
    """`answered`: a catch gives the former leader another turn."""
    leads = np.arange(-depth, lead + 1 + model.longest_roll)
    catches, lost = leads >= model.margin, np.zeros(1)
    banked = catches.astype(float)
    while True:
        chase = Chase(depth, chances_of_rolling(model, banked[:, None], lost, lost)[..., 0], banked)
        banked = catches * (1 - answered * chase.chances(leads.clip(0)))
        if np.abs(banked - chase.banked).max() < NEGLIGIBLE:
            return chase


def cut_offs(model: RaceModel) -> tuple[int, int]:
    """A gap that no turn closes, and a lead past which a player always banks."""
    depth = 2 * model.longest_roll
    while (closes := solve_chase(model, depth, 0, False).rolled[::-1, -1])[-1] > NEGLIGIBLE:
        depth *= 2
    if closes[min(model.entry, depth)] < RARE:
        raise InputError(
            f"these rules are too large to solve: fewer than one turn in {1 / RARE:,.0f} can reach "
            "`entry`. Lower it"
        )
    # A lead is safe once the rival's reply is a far smaller risk than the safest roll.
    safe = int(np.argmax(closes < model.least_risk / 4)) if model.is_answered(0, 0) else 0
    return depth, safe + _longest_forced_run(model)


def _longest_forced_run(model: RaceModel) -> int:
    """How far doubles can carry a player who wants to bank. Each kind has one option there."""
    forced = np.flatnonzero(model.rolls.must_roll)
    steps, chance = model.rolls.steps[forced], model.rolls.chance[forced]
    carries = [1.0] * model.longest_roll
    while carries[-1] > RARE:
        carries.append(sum(p * carries[-n] for p, n in zip(chance, steps, strict=True)))
    return len(carries) - model.longest_roll
