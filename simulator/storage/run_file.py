"""What `run.json` says of a run."""

import dataclasses
import json
import linecache
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

from simulator.bots.faults import Fault
from simulator.bots.loading.recipe import Recipe
from simulator.bots.players.player import COMPILED, PlayMode
from simulator.common.words import shortened
from simulator.engine.pace import Pace
from simulator.planning.plan import Plan
from simulator.storage import copies
from simulator.storage.files_read import described_files
from simulator.storage.folder import FORMAT, read_run_file
from simulator.storage.integrity import Damaged, as_json
from simulator.storage.relative import Relative, recipes_of, with_relative_paths
from simulator.storage.released import format_1
from simulator.tournament.state import State
from simulator.version import __version__


def describe_run(state: State, name: str | None, finished: bool) -> dict[str, Any]:
    plan, status, relative = state.plan, with_relative_paths(state).status, Relative(state.plan)
    libraries = {name: metadata.version(name) for name in ("llvmlite", "numpy", "polars")}
    heats = state.schedule.heats if plan.config.tables != "all" else []
    run = {
        "format": FORMAT,
        "name": name,
        "finished": finished,
        "seed": state.seed,
        "games": state.schedule.games,
        "digest": plan.digest,
        "versions": {"simulator": __version__, "python": platform.python_version(), **libraries},
        "audit": {
            "games": state.audit.games,
            "agreed": state.audit.pace == Pace.FASTEST,
            "processor": "; ".join(state.audit.processors),
        },
        "config": plan.resolved(),
        "own_game": plan.game.title if isinstance(plan.game.scorer, Recipe) else None,
        "rule_words": _rule_words(plan, relative),
        "entrants": [
            {
                "name": entrant.name,
                "class": entrant.recipe.call.name,
                "swept": entrant.swept,
                **_how_it_plays(status.modes.get(number)),
                "disqualified": number not in state.field,
            }
            for number, entrant in enumerate(plan.entrants)
        ],
        "sampled_tables": {str(heat.setting.players): heat.tables for heat in heats},
        # These are numbered on from the last game, so that `replay` can show them.
        "faulty_games": [dataclasses.asdict(s) for _, s in status.faults.values() if s],
        "source_lines": {
            plan.entrants[number].name: line
            for number, (fault, _) in sorted(state.status.faults.items())
            if (line := _source_line(recipes_of(plan)[number], fault, relative))
        },
        **described_files(plan),
    }
    return dict(json.loads(as_json(run)))


def _rule_words(plan: Plan, relative: Relative) -> dict[str, Any]:
    """What a rule book needs beyond the config, so that a report runs none of a user's code."""
    words: dict[str, Any] = {"handicaps": {}}
    for name, recipe in plan.handicaps.items():
        given = recipe.about["parameters"].items()
        values = {key: relative.text(v) if isinstance(v, str) else v for key, v in given}
        words["handicaps"][name] = recipe.about | {"parameters": values}
    if isinstance((game := plan.game).scorer, Recipe):
        # The dice in hand at each point of a turn. Only without a state is there one kind.
        hands = {
            name: set(rules._throws.dice_left.tolist()) - {0}
            for name, rules in plan.variants.items()
            if not rules._throws.has_state
        }
        words["game"] = {
            "text": game.text,
            "scores_as": game.scores_as,
            "own_names": sorted(game.own_names),
            "dice": {name: max(sizes) for name, sizes in hands.items()},
            "sets_aside": any(len(sizes) > 1 for sizes in hands.values()),
        }
    return words


def _source_line(recipe: Recipe, fault: Fault, relative: Relative) -> str:
    if source := recipe.source:
        files = dict(zip(map(relative.path, source.paths), source.files.values(), strict=True))
        content = files.get(relative.path(fault.file), b"")
        lines = [line.decode("utf-8-sig", "replace") for line in content.splitlines()]
    else:
        lines = linecache.getlines(fault.file)  # its class was made in this process
    return shortened("".join(lines[fault.line - 1 : fault.line]).strip(), 200)


def _how_it_plays(mode: PlayMode | None) -> dict[str, Any]:
    return {
        "plays": mode and mode.way,
        "why_slow": mode.why_slow if mode else "",
        "warnings": mode.warnings.splitlines() if mode else [],
        "compiled": bool(mode and mode.way == COMPILED),
        "why_not_compiled": mode.why_not_compiled if mode else "",
    }


def is_all_in_python(run: dict[str, Any]) -> bool:
    """Whether it was played with `--no-compile`: no bot was compiled, and none had been refused."""
    entrants = (entrant for entrant in run["entrants"] if not entrant["disqualified"])
    return not any(entrant["compiled"] or entrant["why_not_compiled"] for entrant in entrants)


def load_bots(folder: Path) -> list[Recipe]:
    """The entrants', then each handicap's, then the game's. May run code from the folder."""
    run = read_run_file(folder)
    try:
        if run["format"] > 1:
            return copies.recipes_in(folder, run["recipes"])
        return format_1.recipes_in(folder, run)
    except ValueError as error:
        raise Damaged(f"the copy of the bots in {folder} is damaged: {error}") from None


def are_copies_whole(folder: Path, run: dict[str, Any]) -> bool:
    """Runs no code from the folder."""
    try:
        if run["format"] > 1:
            copies.read_copies(folder, run["recipes"])
        else:
            format_1.recipes_in(folder, run, run_code=False)
    except ValueError:
        return False
    return True
