"""The table of faults, whose commands show each one again."""

import re
from pathlib import Path
from typing import Any

import polars as pl

from simulator.analysis.schemas import empty
from simulator.common.shell import command_line
from simulator.storage.relative import reached_from_here
from simulator.tournament.state import State


def fault_table(state: State, run: dict[str, Any], folder: Path | None) -> pl.DataFrame:
    rows, game = [], state.schedule.games
    for number, (fault, game_id) in state.status.faults.items():
        entrant, command = state.plan.entrants[number], None
        if game_id:
            game += 1
            command = folder and _replay(folder, game)
        elif source := entrant.recipe.source:
            file = reached_from_here(source.path)
            if file and source.path.is_file() and not (folder and ".." in file.parts):
                command = command_line("simulate", "check", file)
            elif folder:
                command = _check_copy(folder, run["recipes"][number])
            elif source.path.is_file():
                command = command_line("simulate", "check", source.path)
        rows.append((entrant.name, fault.kind, fault.message, fault.file, fault.line, command))
    return pl.DataFrame(rows, empty("faults").schema, orient="row").sort("strategy")


def pointed_at(folder: Path, faults: pl.DataFrame, run: dict[str, Any]) -> pl.DataFrame:
    """For a run that has moved. Its bots may have been mended since, so it checks their copies."""
    names = (entrant["name"] for entrant in run["entrants"])
    entries = dict(zip(names, run.get("recipes", ()), strict=False))

    def moved(name: str, command: str | None) -> str | None:
        if found := re.fullmatch(r"simulate replay .* (\d+)", command or ""):
            return _replay(folder, int(found[1]))
        return _check_copy(folder, entries[name]) if command and name in entries else command

    commands = [moved(*row) for row in faults.select("strategy", "replay").iter_rows()]
    return faults.with_columns(pl.Series("replay", commands, pl.String))


def _replay(folder: Path, game: int) -> str:
    return command_line("simulate", "replay", _named(folder), game)


def _check_copy(folder: Path, entry: dict[str, Any]) -> str:
    copy, _ = entry["files"][Path(entry["file"]).name]
    return command_line("simulate", "check", _named(folder) / copy)


def _named(folder: Path) -> Path:
    return reached_from_here(folder) or Path(folder.resolve().name)
