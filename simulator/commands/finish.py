"""The end of a run: its counts become tables and files, or its fault becomes an error."""

from pathlib import Path

from simulator.analysis.handins import grade_books
from simulator.analysis.measures import Measures
from simulator.analysis.tables import bank_map, tables_of
from simulator.analysis.verdicts import findings_of, rank_ranges
from simulator.common.observer import Observer
from simulator.common.shell import command_line
from simulator.errors import RunError
from simulator.report.page import write_report
from simulator.storage.checkpoints import Checkpoints
from simulator.storage.fault_table import fault_table
from simulator.storage.folder import write_run_file
from simulator.storage.game_records import write_games, write_turns
from simulator.storage.relative import recipes_of, relative_receipts, with_relative_paths
from simulator.storage.run_file import describe_run
from simulator.storage.stored import Stored, write_stored
from simulator.storage.table_files import write_table
from simulator.tournament.runner import TO_PLAY_ON, list_remembered
from simulator.tournament.state import State


def finished(state: State, observer: Observer, folder: Path | None, name: str | None) -> Stored:
    observer.close()
    state.plan.tell_left_out(observer)
    run = describe_run(state, name, finished=not state.left)
    faults = fault_table(with_relative_paths(state), run, folder)
    if state.left:
        if folder:
            write_table(folder, "faults", faults)
            write_run_file(folder, run)
        number, (fault, game_id) = next(iter(state.status.faults.items()))
        # In full here, since the table names a folder that is far away by its last part alone.
        replay = command_line("simulate", "replay", folder, state.schedule.games + 1)
        command = replay if folder and game_id else faults["replay"][0]
        to_see = f"To see it happen: {command}\n" if command else ""
        raise RunError(f"{state.plan.entrants[number].name} failed: {fault}\n{to_see}{TO_PLAY_ON}")

    game = state.plan.game
    names = [state.plan.entrants[number].name for number in state.field]
    heats = [
        Measures(*heat, names) for heat in zip(state.schedule.heats, state.counts, strict=True)
    ]
    tables = tables_of(game, heats) | {"faults": faults}
    if state.plan.receipts:
        tables |= grade_books(relative_receipts(state.plan), tables)
    stored = Stored(
        run=run,
        tables=tables,
        findings=findings_of(heats, run["entrants"]),
        bank_map=bank_map(heats[0]) if heats else [],
        ranks=rank_ranges(heats[0]) if heats else {},
        folder=folder and folder.absolute(),
        played_with=recipes_of(state.plan),
    )
    list_remembered(state.plan, state.status, observer)
    _warn(stored, observer)
    if folder:
        _save(stored, state, folder)
    return stored


def _save(stored: Stored, state: State, folder: Path) -> None:
    checkpoints = Checkpoints(folder)
    checkpoints.checkpoint(state)
    if state.plan.config.record_games:
        write_games(folder / "games.parquet", state, checkpoints)
    if state.plan.config.record_turns:
        write_turns(folder / "turns.parquet", state, checkpoints)
    write_report(stored, folder)
    write_stored(folder, stored)
    checkpoints.remove()


def _warn(stored: Stored, observer: Observer) -> None:
    summary, config = stored.tables["summary"], stored.run["config"]
    if unfinished := summary["unfinished"].sum():
        observer.notice(
            f"Warning: {unfinished:,} of {stored.run['games']:,} games were unfinished after "
            f"{config['max_turns']:,} turns (`max_turns`), and nobody won them."
        )
    for size in sorted(set(config["players"]) - set(summary["players"])):
        observer.notice(f"Warning: too few entrants are left to fill a table of {size}.")
