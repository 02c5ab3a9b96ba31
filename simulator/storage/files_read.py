"""`reads` in `run.json`: what the bots read as they ran, and whether that is still as it was."""

from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from simulator.bots.loading.reads import Read, sight_of
from simulator.bots.loading.recipe import Recipe
from simulator.bots.loading.sources import fingerprint, name_from, placed
from simulator.bots.players.player import PYTHON, PlayMode
from simulator.planning.plan import Plan
from simulator.storage.copies import Copies
from simulator.storage.folder import read_run_file, write_run_file
from simulator.storage.relative import Relative, reached_from_here, recipes_of
from simulator.workers.jobs import Prepare, Replay
from simulator.workers.pool import Pool


class Record(NamedTuple):
    recipe: int
    is_copied: bool  # then `path` is from the recipe's folder, and otherwise from the working one
    path: str
    pattern: str
    mark: str

    def read(self, plan: Plan) -> Read:
        source = self.is_copied and plan.recipes[self.recipe].source
        return Read(placed(source.home, self.path) if source else Path(self.path), self.pattern)

    @property
    def is_a_file(self) -> bool:
        """Not a listing, nor a file that was looked for in vain."""
        return bool(self.mark) and not self.pattern

    def has_changed(self, plan: Plan) -> bool:
        return sight_of(self.read(plan)).mark != self.mark


def _records_of(plan: Plan) -> list[Record]:
    records = []
    for source, number in {recipe.source: n for n, recipe in enumerate(plan.recipes)}.items():
        for (path, pattern), sight in plan.reads.of(source).items():
            near = name_from(source.home, path) if source and source.is_near(path) else ""
            name = near or (reached_from_here(path) or path).as_posix()
            records.append(Record(number, bool(near), name, pattern, sight.mark))
    return sorted(records)


def described_files(plan: Plan) -> dict[str, Any]:
    """The part of `run.json` that grows as the bots play."""
    relative, records = Relative(plan), _records_of(plan)
    sources = [recipe.source for recipe in recipes_of(plan) if recipe.source]
    files = {relative.path(file): mark for source in sources for file, mark in source.outside}
    files |= {r.path: r.mark for r in records if r.is_a_file and not r.is_copied}
    return {"rule_files": files, "reads": list(map(list, records)), "recipes": Copies(plan).entries}


def keep_up(folder: Path, plan: Plan) -> None:
    """Store what has been read since, ahead of any count that depends on it."""
    with plan.reads.lock:
        records = list(map(list, _records_of(plan)))
        if records and (run := read_run_file(folder)).get("reads", records) != records:
            copies = Copies(plan)
            copies.write(folder)
            write_run_file(folder, run | described_files(plan))
            copies.remove_others(folder)


def closed(folder: Path, plan: Plan) -> list[str]:
    """Store the last of it. Returns a warning for each file that has changed under the bots."""
    plan.reads.is_closed = True  # after a fault, other jobs may still be running
    keep_up(folder, plan)
    files = (record for record in _records_of(plan) if record.is_a_file)
    changed = {one.read(plan).path.name for one in files if one.has_changed(plan)}
    harm = "so the figures may be a mixture. The same command plays the run afresh"
    return [f"Warning: {name} changed during the run, {harm}." for name in sorted(changed)]


def reads_the_same(run: dict[str, Any], plan: Plan, pool: Pool) -> bool:
    """Of a run with this plan's digest. If so, the plan takes over what that run has read."""
    records = [Record(*record) for record in run["reads"]]
    if any(record.has_changed(plan) for record in records):
        return False
    # A variable of the environment, or a newer file, may now lead a bot to another file.
    failed = {n for n, entrant in enumerate(run["entrants"]) if entrant["disqualified"]}
    sources = [plan.recipes[record.recipe].source for record in records]
    readers = [r for n, r in enumerate(plan.recipes) if r.source in sources and n not in failed]
    rehearse(plan, readers, pool)

    def files(some: Iterable[Record]) -> set[Path]:
        return {one.read(plan).path.resolve() for one in some if one.is_a_file}

    if not files(_records_of(plan)) <= files(records):
        return False
    for record, source in zip(records, sources, strict=True):
        plan.reads.add(source.path if source else None, record.read(plan))
    return True


def rehearse(plan: Plan, recipes: Container[Recipe], pool: Pool, plays: bool = False) -> None:
    """Prepare these for every heat, and perhaps play a game, only to see what they read."""
    for setting in plan.unseeded_settings():
        bots = [entrant.recipe for entrant in plan.entrants]
        for one in filter(None, [*setting.referees.values(), *bots]):
            if one in recipes:
                bot = one if one in bots else bots[0]
                game = Replay(setting, [bot] * setting.players, [""] * setting.players, 0)
                pool.submit(game if plays else Prepare(setting, one, PlayMode(PYTHON))).result()


def changed_since(run: dict[str, Any], recipes: list[Recipe], pool: Pool) -> list[str]:
    """Of the files that a run has no copy of, or that this pool's jobs read in spite of a copy."""
    changed = {
        file for file, then in run.get("rule_files", {}).items() if fingerprint(file) != then
    }
    records = [Record(*record) for record in run.get("reads", ())]
    for read, sight in (one for recipe in recipes for one in pool.reads.of(recipe.source).items()):
        marks = {r.mark for r in records if r.is_copied and Path(r.path).name == read.path.name}
        if marks and not read.pattern and sight.mark not in marks:
            changed.add(str(read.path))
    return sorted(changed)
