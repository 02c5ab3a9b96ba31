"""A finished run as data, and as files."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from simulator.analysis.schemas import TABLES
from simulator.bots.loading.recipe import Recipe
from simulator.bots.loading.sources import fingerprint
from simulator.common.files import write_whole
from simulator.errors import InputError
from simulator.storage.fault_table import pointed_at
from simulator.storage.folder import read_run_file, write_run_file
from simulator.storage.integrity import Damaged, as_json, checksum_of_data
from simulator.storage.released import format_1_tables
from simulator.storage.released.doubts import doubts_about
from simulator.storage.run_file import load_bots
from simulator.storage.table_files import read_table, replace_table, write_table, write_tables

_RECORDS = "games", "turns"
_DETAILS = "details.json"


@dataclass(frozen=True)
class Stored:
    run: dict[str, Any]  # see `describe_run`
    tables: dict[str, pl.DataFrame]  # those that apply
    findings: list[dict[str, Any]]  # see `findings_of`
    bank_map: list[dict[str, Any]]  # see `bank_map`
    ranks: dict[str, list[int]]  # see `rank_ranges`; format 1 has none
    folder: Path | None = field(default=None, compare=False)
    played_with: list[Recipe] | None = field(default=None, compare=False, repr=False)
    doubts: tuple[str, ...] = ()  # that any reader must be told of

    @property
    def recipes(self) -> list[Recipe]:
        """The entrants', then each handicap's, then that of the game if it is a user's."""
        return self.played_with or load_bots(self.own_folder())

    def records(self, name: str) -> Path | None:
        """The file of `games` or `turns`, if the run recorded them."""
        if not (self.folder and self.run["config"].get(f"record_{name}")):
            return None
        file = self.own_folder() / f"{name}.parquet"
        if not self.run["games"]:
            return None
        found = fingerprint(str(file))
        if not found or found != self.run.get("checksums", {}).get(file.name, found):
            raise Damaged(f"{file} is missing or has changed")
        return file

    def own_folder(self) -> Path:
        assert self.folder
        now = read_run_file(self.folder)
        if any(now.get(key) != self.run.get(key) for key in ("digest", "seed", "reads")):
            cure = f"Load this one from where it was moved, such as {self.folder.name}.1."
            raise InputError(f"{self.folder} now holds another run. {cure}")
        return self.folder


def write_stored(folder: Path, stored: Stored) -> None:
    """After any records, since `run.json` comes last and marks the run as finished."""
    details = {
        "tables": list(stored.tables),
        "findings": stored.findings,
        "bank_map": stored.bank_map,
        "ranks": stored.ranks,
    }
    write_whole(folder / _DETAILS, text := as_json(details))
    records = (f"{name}.parquet" for name in _RECORDS if stored.run["config"].get(f"record_{name}"))
    stored.run["checksums"] = {
        **write_tables(folder, stored.tables),
        **{name: fingerprint(str(folder / name)) for name in records},
        _DETAILS: checksum_of_data(json.loads(text)),
    }
    write_run_file(folder, stored.run)


def read_stored(folder: Path) -> Stored:
    """Runs no code from the folder."""
    run = read_run_file(folder)
    if not run["finished"]:
        raise InputError(f"the run in {folder} is not finished. Run its command again to go on.")
    try:
        details = json.loads((folder / _DETAILS).read_bytes())
        names = [name for name in TABLES if name in details["tables"]]
        extras = details["findings"], details["bank_map"], details.get("ranks", {})
        is_whole = {"summary", "faults"} <= set(names) and (
            run["format"] == 1 or checksum_of_data(details) == run["checksums"][_DETAILS]
        )
    except (OSError, ValueError, LookupError, TypeError):
        is_whole = False
    if not is_whole:
        raise Damaged(f"{folder / _DETAILS} is missing or damaged")
    if run["format"] == 1:
        tables = format_1_tables.tables_in(folder, run, names)
    else:
        tables = {name: read_table(folder, name, run["checksums"]) for name in names}
    return Stored(run, tables, *extras, folder.absolute(), doubts=doubts_about(folder, run))


def require_records(stored: Stored) -> None:
    for name in _RECORDS:
        stored.records(name)


def repoint(folder: Path) -> bool:
    """Make the commands of a run that has moved name its new folder. Whether any changed."""
    run = read_run_file(folder)
    checksums = run.get("checksums")  # format 1 has none, nor has a run that a fault stopped
    with suppress(ValueError):  # a table that is damaged stays as it is
        if checksums:
            faults = read_table(folder, "faults", checksums)
        else:
            faults = format_1_tables.table_in(folder, "faults")
        moved = pointed_at(folder, faults, run)
        if moved.equals(faults):
            return False
        if checksums:
            run["checksums"] |= replace_table(folder, "faults", moved, checksums)
            write_run_file(folder, run)
        else:
            write_table(folder, "faults", moved)
        return True
    return False
