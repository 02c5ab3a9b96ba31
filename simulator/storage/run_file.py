"""What `run.json` says of a run, and the copy of its bots."""

import dataclasses
import json
import linecache
import pickle
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

from simulator.bots.faults import Fault
from simulator.bots.naming import Call
from simulator.bots.players import COMPILED, Pace
from simulator.bots.recipe import Recipe
from simulator.bots.sources import Source
from simulator.errors import InputError
from simulator.files import write_whole
from simulator.storage.folder import FORMAT, RUN_FILE
from simulator.tournament.plan import Plan
from simulator.tournament.state import State
from simulator.version import __version__
from simulator.words import shortened

_BOTS, _RECIPES = "bots", "recipes.pickle"


def describe_run(state: State, name: str | None, finished: bool) -> dict[str, Any]:
    plan, standing = state.plan, state.standing
    libraries = {name: metadata.version(name) for name in ("llvmlite", "numpy", "polars")}
    heats = state.schedule.heats if plan.config.tables != "all" else []
    return {
        "format": FORMAT,
        "name": name,
        "finished": finished,
        "seed": state.seed,
        "games": state.schedule.games,
        "digest": plan.digest,
        "versions": {"simulator": __version__, "python": platform.python_version(), **libraries},
        "config": plan.resolved(),
        "own_game": plan.game.title if isinstance(plan.game.scorer, Recipe) else None,
        "rule_files": dict(f for r in plan.rule_recipes if r.source for f in r.source.outside),
        "entrants": [
            {
                "name": entrant.name,
                "class": entrant.recipe.call.name,
                "swept": entrant.swept,
                **_how_it_plays(standing.paces.get(number)),
                "disqualified": number not in state.field,
            }
            for number, entrant in enumerate(plan.entrants)
        ],
        "sampled_tables": {str(heat.setting.players): heat.tables for heat in heats},
        # These are numbered on from the last game, so that `replay` can show them.
        "faulty_games": [dataclasses.asdict(s) for _, s in standing.faults.values() if s],
        "source_lines": {
            plan.entrants[number].name: line
            for number, (fault, _) in sorted(standing.faults.items())
            if (line := _source_line(plan.entrants[number].recipe, fault))
        },
    }


def _source_line(recipe: Recipe, fault: Fault) -> str:
    lines = linecache.getlines(fault.file)  # of a class that was made in this process
    if source := recipe.source:
        files = {str(source.path.parent / name): text for name, text in source.files.items()}
        lines = [
            line.decode("utf-8-sig", "replace") for line in files.get(fault.file, b"").splitlines()
        ]
    return shortened("".join(lines[fault.line - 1 : fault.line]).strip(), 200)


def recipes_of(plan: Plan) -> list[Recipe]:
    return [*(entrant.recipe for entrant in plan.entrants), *plan.rule_recipes]


def _how_it_plays(pace: Pace | None) -> dict[str, Any]:
    return {
        "plays": pace and pace.way,
        "why_slow": pace.why_slow if pace else "",
        "compiled": bool(pace and pace.way == COMPILED),
        "why_not_compiled": pace.why_not_compiled if pace else "",
    }


def as_json(data: Any, indent: int | None = None) -> str:
    return json.dumps(data, indent=indent, default=repr) + "\n"


def write_run_file(folder: Path, run: dict[str, Any]) -> None:
    write_whole(folder / RUN_FILE, as_json(run, indent=1))


def save_bots(folder: Path, plan: Plan) -> None:
    recipes = recipes_of(plan)
    (folder / _BOTS).mkdir(exist_ok=True)
    for source in {recipe.source for recipe in recipes if recipe.source}:
        for name, content in source.files.items():
            copy = folder / _BOTS / source.digest / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            write_whole(copy, content)
    # Built-in types only, so that no later change to our classes can make this unreadable.
    plain = [
        (
            (r.call.name, r.call.args, r.call.named),
            r.source and (str(r.source.path), r.source.digest, list(r.source.files)),
            r.pickled,
        )
        for r in recipes
    ]
    write_whole(folder / _BOTS / _RECIPES, pickle.dumps(plain, protocol=5))


def load_bots(folder: Path) -> list[Recipe]:
    """Unpickles, so it can run code from the folder."""

    def source(path: str, digest: str, names: list[str]) -> Source:
        return Source(Path(path), {n: (folder / _BOTS / digest / n).read_bytes() for n in names})

    try:
        plain = pickle.loads((folder / _BOTS / _RECIPES).read_bytes())
        return [
            Recipe(Call(*call), copy and source(*copy), pickled) for call, copy, pickled in plain
        ]
    except (OSError, pickle.UnpicklingError, EOFError) as error:
        raise InputError(f"the copy of the bots in {folder / _BOTS} is damaged: {error}") from None
