"""The solution of a game under its house rules, from the cache if it is there."""

import hashlib
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from simulator.common.places import cache_folder
from simulator.engine.heartbeat import Heartbeat, unwatched
from simulator.exact.basic_dice_solver import BasicDiceSolution, solve_basic_dice
from simulator.exact.keys import Start
from simulator.exact.race_model import RaceModel
from simulator.exact.race_solution import RaceSolution
from simulator.exact.solved_play import SolvedPlay
from simulator.exact.solving import Solving
from simulator.exact.store import T, stored
from simulator.games.basic_dice import BasicDiceRules
from simulator.games.race import RaceRules

VERSION = 9  # raise it when the rules, a solver, its guard, or a table's layout or class change
_NAME = re.compile(r"(?:race|basic_dice)-(?:(\d+)-)?[0-9a-f]{24}\.")


def first_player_wins(rules: Any, heartbeat: Heartbeat | None = None) -> float:
    if isinstance(rules, BasicDiceRules):
        return basic_dice_solution(rules).first_player_wins
    solution = race_solution(rules, heartbeat)
    opening = SolvedPlay(RaceModel(rules), solution).place_at(Start(0, *rules._starts(2)))
    return 1 - float(solution.chances[opening])


def race_solution(
    rules: RaceRules, heartbeat: Heartbeat | None = None, also: Sequence[Start] = ()
) -> RaceSolution:
    """It asks the referees, which are a user's code, so it belongs in a worker.

    `also` are starts that it must cover, though no game may come to them.
    """
    solving = Solving(rules, unwatched() if heartbeat is None else heartbeat, also)
    facts: list[Any] = [rules._throws.digest, solving.steps.grain, rules._race, also]
    facts += rules.target, rules.finish, rules.catch_up, rules.catch, rules.entry, rules.least_bank
    if rules._race.rounds:  # any other solution covers every start
        facts += rules._starts(2)
    if rules._referees:  # also their answers, since those may come from beyond their own files
        facts += [recipe.digest for recipe in rules._referees.values()]
        facts += [hashlib.blake2b(b"".join(map(bytes, solving.graph()))).digest()]
    return _stored("race", facts, solving.solution)


def basic_dice_solution(rules: BasicDiceRules) -> BasicDiceSolution:
    return _stored("basic_dice", rules, lambda: solve_basic_dice(rules))


def _stored(game: str, facts: Any, solve: Callable[[], T]) -> T:
    def make() -> T:
        for file in cache_folder("solutions").iterdir():  # those of older versions can be large
            if (name := _NAME.match(file.name)) and int(name[1] or 0) < VERSION:
                with suppress(OSError):
                    file.unlink()
        return solve()

    digest = hashlib.blake2b(repr(facts).encode(errors="replace"), digest_size=12)
    return stored(f"{game}-{VERSION}-{digest.hexdigest()}", make)
