"""A whole run: config, plan, play, tables, files."""

from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simulator.commands.arguments import pool_for
from simulator.common.observer import Observer
from simulator.config.locating import located
from simulator.config.model import read_config, seed_of
from simulator.errors import InputError, RunError
from simulator.planning.plan import Plan, plan_of
from simulator.storage.checkpoints import Checkpoints
from simulator.storage.copies import Copies
from simulator.storage.files_read import closed, reads_the_same
from simulator.storage.folder import Folder, write_run_file
from simulator.storage.integrity import Damaged
from simulator.storage.relative import recipes_of, relative_receipts
from simulator.storage.released.doubts import doubts_about
from simulator.storage.released.resuming import drop_copies, is_released_run
from simulator.storage.run_file import are_copies_whole, describe_run, is_all_in_python
from simulator.tournament.idle import warn_of_idle_rules
from simulator.tournament.runner import TO_PLAY_ON, played_out, prepare_all
from simulator.tournament.state import State
from simulator.workers.pool import Pool

if TYPE_CHECKING:
    from simulator.storage.stored import Stored


@dataclass(frozen=True)
class Options:
    out: Path | None = None
    compile: bool = True
    scheduler: str | None = None


def run_config(
    file: Path | None, keys: Mapping[str, Any], options: Options, observer: Observer
) -> "Stored":
    config, origin = read_config(file and located(file, observer.notice), keys)
    for what in ("games", "turns"):
        if getattr(config, f"record_{what}") and not options.out:
            why = "because there is no `out` folder to put them in"
            observer.notice(f"{what.capitalize()} are not recorded, {why}.")
    if not options.out:
        config = replace(config, record_games=False, record_turns=False)
    with closing(observer), pool_for(config, options.scheduler, observer) as pool:
        # Polars takes a while to import, which the first workers can use to start.
        pool.warm_up()
        from simulator.commands.finish import finished

        plan = plan_of(config, origin, pool, observer)
        warn_of_idle_rules(plan, observer)
        folder_name = options.out.resolve().name if options.out else None
        name = file.stem if file else folder_name
        if options.out is None:
            state = _started(plan, seed_of(plan.config), pool, observer, options)
            return finished(played_out(state, pool, observer, None), observer, None, name)
        try:
            with Folder(options.out, _files_of(plan, origin.file)) as folder:
                return _run_in(folder, plan, name, pool, observer, options)
        except OSError as error:
            problem = f"cannot write to {options.out}: {error.strerror or error}"
            cure = "Mend that, or choose another --out; the same command goes on from where it was"
            raise RunError(f"{problem}. {cure}.") from None


def _files_of(plan: Plan, config: Path | None) -> list[Path]:
    files = [recipe.source.path for recipe in recipes_of(plan) if recipe.source]
    return [config, *files] if config else files


def _run_in(
    folder: Folder, plan: Plan, name: str | None, pool: Pool, observer: Observer, options: Options
) -> "Stored":
    from simulator.commands.finish import finished

    earlier, checkpoints = folder.earlier, Checkpoints(folder.path)
    if "reads" in earlier:
        is_same_plan = earlier["digest"] == plan.digest and reads_the_same(earlier, plan, pool)
    else:
        is_same_plan = is_released_run(folder.path, earlier, plan, pool)
    is_open = is_same_plan and not earlier["finished"]
    seed = earlier["seed"] if is_open and plan.config.seed is None else seed_of(plan.config)
    is_same = is_same_plan and earlier["seed"] == seed
    if is_same and (why := _why_afresh(folder, options)):
        observer.notice(f"The run is played afresh, since {why}.")
        is_same = False
    if is_same and earlier["finished"]:
        try:
            if stored := _shown_again(folder, plan, observer):
                return stored
        except Damaged as damage:
            observer.notice(f"The run is played again, since {damage.problem}.")
        is_same = False
    if earlier and not is_same:
        folder.require_movable()

    state = checkpoints.load(plan, earlier["digest"], seed) if is_same else None
    if state:
        observer.notice(f"Resuming: {state.done:,} of {state.schedule.games:,} games are played.")
        slow = {n: mode for n, mode in state.status.modes.items() if mode.why_not_compiled}
        state.status.modes = prepare_all(plan, pool, observer, options.compile).modes
        for number, mode in slow.items():
            state.status.learn(number, mode)
    else:
        if is_same:
            why = "its checkpoint is damaged" if checkpoints.exists() else "it has no checkpoint"
            observer.notice(f"Resuming from the first game: {why}.")
        state = _started(plan, seed, pool, observer, options)
        if earlier and not is_same:
            _move_aside(folder, observer)
    run = describe_run(state, name, finished=False)
    if not is_same:
        write_run_file(folder.path, run)  # first, so that the folder is known to be a run's
    Copies(plan).write(folder.path)
    checkpoints.checkpoint(state)
    write_run_file(folder.path, run)
    drop_copies(folder.path, plan)
    folder.tidy()
    state = played_out(state, pool, observer, checkpoints)
    for warning in closed(folder.path, plan):
        observer.notice(warning)
    return finished(state, observer, folder.path, name)


def _why_afresh(folder: Folder, options: Options) -> str:
    """Though the folder holds this very run."""
    if doubts_about(folder.path, folder.earlier):
        return "the version that stored it could miscount this game on processors with AVX-512"
    if not options.compile and not is_all_in_python(folder.earlier):
        return "the stored one was not played with `--no-compile`"
    return ""


def _shown_again(folder: Folder, plan: Plan, observer: Observer) -> "Stored | None":
    """Mends what it can. Raises `Damaged` for what only playing again will mend."""
    from simulator.analysis.handins import has_these_handins
    from simulator.report.page import write_report
    from simulator.storage.stored import read_stored, require_records
    from simulator.storage.table_files import restore_tables

    for restored in restore_tables(folder.path, folder.earlier.get("checksums", {})):
        observer.notice(restored)
    stored = read_stored(folder.path)
    if stored.run["format"] > 1 and not has_these_handins(stored.tables, relative_receipts(plan)):
        return None
    require_records(stored)
    if not are_copies_whole(folder.path, stored.run):
        Copies(plan).write(folder.path)
        if not are_copies_whole(folder.path, stored.run):
            raise Damaged(f"the copy of the bots in {folder.path} is damaged")
    if not (folder.path / "report.html").exists():
        write_report(stored, folder.path)
    plan.tell_left_out(observer)
    observer.notice(f"This run is already finished in {folder.path}, so it is shown again.")
    for entrant in stored.run["entrants"]:
        for warning in entrant.get("warnings", ()):
            observer.notice(f"Warning: {entrant['name']}: {warning}")
    return replace(stored, played_with=recipes_of(plan))


def _move_aside(folder: Folder, observer: Observer) -> None:
    from simulator.report.page import write_report
    from simulator.storage.stored import read_stored, repoint

    aside = folder.move_aside()
    observer.notice(f"The earlier run in {folder.path} is now {aside}.")
    if repoint(aside):
        with suppress(InputError):
            write_report(read_stored(aside), aside)


def _started(plan: Plan, seed: int, pool: Pool, observer: Observer, options: Options) -> State:
    if plan.config.seed is None:
        observer.notice(f"The seed is {seed}.")
    status = prepare_all(plan, pool, observer, options.compile)
    for number, (fault, _) in status.faults.items():
        name = plan.entrants[number].name
        if plan.config.on_fault == "stop":
            raise RunError(f"{name} failed: {fault}\n{TO_PLAY_ON}")
        observer.notice(f"{name} is disqualified: {fault}")
    state = State(plan, seed, status)
    for heat in state.schedule.heats:
        if heat.table_games != plan.config.games:
            observer.notice(
                f"`games` is rounded up to {heat.table_games:,} at tables of "
                f"{heat.setting.players}, so that everyone has each seat equally often."
            )
    return state
