"""The solution of a game under its house rules, from the cache if it is there."""

import hashlib
from typing import Any

from simulator.exact.basic_dice_solver import BasicDiceSolution, solve_basic_dice
from simulator.exact.progress import Progress, unwatched
from simulator.exact.race_model import RaceModel
from simulator.exact.race_solution import RaceSolution
from simulator.exact.store import Fields, stored
from simulator.games.basic_dice import BasicDiceRules
from simulator.games.race import RaceRules

VERSION = 1  # raise it when the rules, a solver or a table's layout change


def solution(rules: Any, progress: Progress = unwatched) -> RaceSolution | BasicDiceSolution:
    if isinstance(rules, BasicDiceRules):
        return basic_dice_solution(rules)
    return race_solution(rules, progress)


def race_solution(rules: RaceRules, progress: Progress = unwatched) -> RaceSolution:
    def solve() -> Fields:
        from simulator.exact.race_solver import solve_race  # imports numba

        return solve_race(RaceModel(rules), progress)._asdict()

    return RaceSolution(**stored(_key(rules), solve))


def basic_dice_solution(rules: BasicDiceRules) -> BasicDiceSolution:
    return BasicDiceSolution(**stored(_key(rules), lambda: solve_basic_dice(rules)._asdict()))


def _key(rules: Any) -> str:
    digest = hashlib.blake2b(
        repr((VERSION, rules, isinstance(rules, RaceRules) and rules._throws.digest)).encode(),
        digest_size=12,
    )
    return f"{type(rules).__name__}-{digest.hexdigest()}"
