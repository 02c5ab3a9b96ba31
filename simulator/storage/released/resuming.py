"""Whether a folder that a release wrote holds the run that is asked for."""

import io
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from simulator.bots.loading.reads import Read, paths_in
from simulator.bots.loading.recipe import Recipe
from simulator.bots.loading.sources import fingerprint, placed
from simulator.common.places import SHIPPED_BOTS
from simulator.planning.plan import Plan, beyond_defaults
from simulator.storage import copies
from simulator.storage.copies import BOTS
from simulator.storage.files_read import rehearse
from simulator.storage.integrity import as_json
from simulator.storage.relative import Relative
from simulator.storage.released.format_1 import RECIPES, DataOnly, as_unix, digest_of, recipes_in
from simulator.workers.pool import Pool

# The shipped bots whose source has changed since, but not their play, with its digests then.
_REWRITTEN = {
    "best_average.py": ["deb1a9608ac613f15ab8", "255f7007012d6ad7ead7"],
    "optimal_greedy.py": ["44afd20d2b6f591d396e"],
}
_SOLVES_FIRST = str(SHIPPED_BOTS / "optimal_")
_MARKS = 3  # among the parts of a pickled bot, where the fingerprints of its files begin


def is_released_run(folder: Path, run: dict[str, Any], plan: Plan, pool: Pool) -> bool:
    """Whether a release, which recorded no `reads`, began this very plan in the folder."""
    config = beyond_defaults(json.loads(as_json(plan.resolved())))
    if not run or config != beyond_defaults(run["config"]):
        return False
    pairs, marks = _unchanged(folder, run, plan), {*run.get("rule_files", {}).values()}
    if not pairs and run["digest"] != plan.digest:
        return False
    copied: dict[Path, Path] = {}  # each file, with its bot
    needed = {(Path(file), fingerprint(file)) for file in run.get("rule_files", {})}
    for old, new in pairs:
        marks |= {*_parts(old.pickled)[_MARKS:]} - {*_parts(new.pickled)[_MARKS:]}
        if old.source and (source := new.source):
            copied |= {placed(source.home, name): source.path for name in old.source.files}
            needed |= {(file, "") for file in source.at_home}
    quick = [one for one in plan.recipes if not one.file.startswith(_SOLVES_FIRST)]
    rehearse(plan, quick, pool, plays=True)
    for recipe in plan.recipes:
        for read, sight in plan.reads.of(recipe.source).items():
            needed |= {(file, sight.mark) for file in paths_in(read, sight)}
    # A release missed some of a bot's files. Those count as the same if they are as old as the run.
    began = min(path.stat().st_mtime for path in [folder, *folder.glob(f"{BOTS}/**/*")])
    found = {*copied, *(file for file, mark in needed if mark in marks)}
    missed = (file for file, _ in needed if file not in found and os.access(file, os.R_OK))
    is_newer = any(file.is_file() and file.stat().st_mtime > began for file in missed)
    if is_newer or marks - {mark for _, mark in needed}:
        return False
    for file, bot in copied.items():
        plan.reads.add(bot, Read(file))
    return True


def _unchanged(folder: Path, run: dict[str, Any], plan: Plan) -> list[tuple[Recipe, Recipe]]:
    """Each recipe as it was and as it is, or none if any differs. Runs no code from the folder."""
    with suppress(ValueError, OSError):
        if run["format"] == 1:
            then = recipes_in(folder, run, run_code=False)
        else:
            is_code = any("pickled_arguments" in entry for entry in run["recipes"])
            then = [] if is_code else copies.recipes_in(folder, run["recipes"])
        pairs, relative = list(zip(then, plan.recipes, strict=True)), Relative(plan)
        if all(_is_same(old, new, relative) for old, new in pairs):
            return pairs
    return []


def _parts(pickled: bytes) -> tuple[Any, ...]:
    try:
        return tuple(DataOnly(io.BytesIO(pickled)).load())
    except Exception:  # there is none, or it is damaged
        return ()


def _is_same(old: Recipe, new: Recipe, relative: Relative) -> bool:
    if old.pickled and new.pickled:
        forms = new.pickled, relative.pickled(new.pickled)
        return _parts(old.pickled)[:_MARKS] in (_parts(form)[:_MARKS] for form in forms)
    if not (old.source and new.source) or repr(old.call) != repr(new.call):
        return old.digest == new.digest
    then, path = as_unix(old.source.files), new.source.path
    if path.parent == SHIPPED_BOTS and digest_of(then) in _REWRITTEN.get(path.name, ()):
        return True
    now = {name: placed(new.source.home, name).read_bytes() for name in then}
    return path.name == old.source.path.name and then == as_unix(now)


def drop_copies(folder: Path, plan: Plan) -> None:
    """Once a resumed run is described in the present format."""
    (folder / RECIPES).unlink(missing_ok=True)
    copies.Copies(plan).remove_others(folder)
