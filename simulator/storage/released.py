"""What is kept only so that the runs of earlier releases go on working."""

import json
from pathlib import Path
from typing import Any

from simulator.errors import InputError
from simulator.places import SHIPPED_BOTS
from simulator.storage.run_file import as_json, load_bots
from simulator.tournament.plan import Plan

# The first release had no such rules, and played as they do at these values.
_LATER_RULES = {
    "faces": [1, 2, 3, 4, 5, 6],
    "entry": 0,
    "least_bank": 0,
    "head_start": 0,
    "handicap": "none",
}
# The shipped bots whose source has changed since, but not their play, with its digest then.
_REWRITTEN = {
    "best_average.py": "deb1a9608ac613f15ab8",
    "optimal_greedy.py": "44afd20d2b6f591d396e",
}


def is_released_run(folder: Path, run: dict[str, Any], plan: Plan) -> bool:
    """Whether the first release began this very plan in the folder. Its digests were other."""
    if not run or "own_game" in run:
        return False
    then, later = dict(run["config"]), _LATER_RULES if plan.game.is_race else {}
    then["rules"] = later | then["rules"]
    then["compare"] = {name: later | rules for name, rules in then["compare"].items()}
    if plan.game.place[1] or json.loads(as_json(plan.resolved())) != then:
        return False
    try:
        recipes = load_bots(folder)
    except InputError:
        return False
    for old, new in zip(recipes, (entrant.recipe for entrant in plan.entrants), strict=True):
        is_shipped = new.source and old.source and new.source.path.parent == SHIPPED_BOTS
        is_rewritten = is_shipped and _REWRITTEN.get(new.source.path.name) == old.source.digest  # type: ignore[union-attr]
        if old.digest != new.digest and not (is_rewritten and old.call == new.call):
            return False
    return True
