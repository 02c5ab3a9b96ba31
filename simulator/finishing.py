"""The end of a run: its counts become tables and files, or its fault becomes an error."""

import json
import shlex
from pathlib import Path

import polars as pl

from simulator.analysis.measures import Measures
from simulator.analysis.ranks import rank_ranges
from simulator.analysis.schemas import empty
from simulator.analysis.tables import bank_map, tables_of
from simulator.analysis.verdicts import findings_of
from simulator.errors import RunError
from simulator.output.report import write_report
from simulator.storage.checkpoints import Checkpoints
from simulator.storage.game_records import write_games
from simulator.storage.run_file import as_json, describe_run, recipes_of, write_run_file
from simulator.storage.stored import Stored, write_stored, write_table
from simulator.tournament.observer import Observer
from simulator.tournament.runner import TO_PLAY_ON, tell_paces
from simulator.tournament.state import State


def finished(state: State, observer: Observer, folder: Path | None, name: str | None) -> Stored:
    observer.close()
    faults = _faults(state, folder)
    if state.left:
        if folder:
            write_table(folder, "faults", faults)
            write_run_file(folder, describe_run(state, name, finished=False))
        (fault, _), (culprit, *_, replay) = (
            next(iter(state.standing.faults.values())),
            faults.row(0),
        )
        to_see = f"To see it happen: {replay}\n" if replay else ""
        raise RunError(f"{culprit} failed: {fault}\n{to_see}{TO_PLAY_ON}")

    game = state.plan.game
    names = [state.plan.entrants[number].name for number in state.field]
    heats = [
        Measures(*heat, names) for heat in zip(state.schedule.heats, state.counts, strict=True)
    ]
    stored = Stored(
        run=json.loads(as_json(describe_run(state, name, finished=True))),
        tables=tables_of(game, heats) | {"faults": faults},
        findings=findings_of(heats),
        bank_map=bank_map(heats[0]) if heats else [],
        ranks=rank_ranges(heats[0]) if heats else {},
        folder=folder and folder.absolute(),
        played_with=recipes_of(state.plan),
    )
    tell_paces(state.plan, state.standing, observer)
    _warn(stored, observer)
    if folder:
        _save(stored, state, folder)
    return stored


def _save(stored: Stored, state: State, folder: Path) -> None:
    checkpoints = Checkpoints(folder)
    checkpoints.checkpoint(state)
    write_stored(folder, stored)
    if state.plan.config.record_games:
        write_games(folder / "games.parquet", state, checkpoints)
    write_report(stored, folder)
    write_run_file(folder, stored.run)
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


def _faults(state: State, folder: Path | None) -> pl.DataFrame:
    rows, game = [], state.schedule.games
    for number, (fault, sitting) in state.standing.faults.items():
        entrant, replay = state.plan.entrants[number], None
        if sitting:
            game += 1
            replay = folder and shlex.join(["simulate", "replay", str(folder), str(game)])
        elif entrant.recipe.source:
            replay = shlex.join(["simulate", "check", str(entrant.recipe.source.path)])
        rows.append((entrant.name, fault.kind, fault.message, fault.file, fault.line, replay))
    return pl.DataFrame(rows, empty("faults").schema, orient="row").sort("strategy")
