"""The solution of a game under its house rules, from the cache if it is there."""

import hashlib
from typing import Any

from simulator.engine.heartbeat import Heartbeat, unwatched
from simulator.exact.basic_dice_solver import BasicDiceSolution, solve_basic_dice
from simulator.exact.best_turn import BestTurn
from simulator.exact.guard import check_solution
from simulator.exact.landings import Landings
from simulator.exact.progress import told_to
from simulator.exact.race_model import RaceModel
from simulator.exact.race_solution import RaceSolution
from simulator.exact.race_solver import refuse_if_large, solve_race, totals_in_turn
from simulator.exact.store import Fields, stored
from simulator.games.basic_dice import BasicDiceRules
from simulator.games.race import RaceRules
from simulator.games.rules import values_of

VERSION = 3  # raise it when the rules, a solver, its guard or a table's layout change


def first_player_wins(rules: Any, heartbeat: Heartbeat | None = None) -> float:
    if isinstance(rules, BasicDiceRules):
        return basic_dice_solution(rules).first_player_wins
    return race_solution(rules, heartbeat).chance_at(RaceModel(rules).opening)


def race_solution(rules: RaceRules, heartbeat: Heartbeat | None = None) -> RaceSolution:
    """It asks the handicap, which is a user's code, so it belongs in a worker."""
    model, heartbeat = RaceModel(rules), unwatched() if heartbeat is None else heartbeat
    refuse_if_large(model)
    landings = Landings(model, heartbeat)
    facts: list[Any] = [model.throws.digest, model.step, model.line, model.margin, rules.catch_up]
    facts += model.entry, model.least_bank
    if rules._handicap:  # its answers too, since they may come from beyond its own files
        answers: Any = landings.table(totals_in_turn(BestTurn(model)))
        others = values_of(rules) | {"head_start": 0}  # a solution covers every start
        facts += others, rules._handicap.digest, hashlib.blake2b(answers.data).digest()

    def solve() -> Fields:
        solution = solve_race(model, landings, told_to(heartbeat))
        check_solution(model, solution)
        return solution._asdict()

    return RaceSolution(**stored(_key("race", facts), solve))


def basic_dice_solution(rules: BasicDiceRules) -> BasicDiceSolution:
    key = _key("basic_dice", rules)
    return BasicDiceSolution(**stored(key, lambda: solve_basic_dice(rules)._asdict()))


def _key(game: str, facts: Any) -> str:
    digest = hashlib.blake2b(repr((VERSION, facts)).encode(errors="replace"), digest_size=12)
    return f"{game}-{digest.hexdigest()}"
