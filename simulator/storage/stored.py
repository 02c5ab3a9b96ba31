"""A finished run as data, and as files."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from simulator.analysis.schemas import TABLES, type_of
from simulator.bots.recipe import Recipe
from simulator.errors import InputError
from simulator.files import write_whole
from simulator.storage.folder import read_run_file
from simulator.storage.run_file import as_json, load_bots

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

    @property
    def recipes(self) -> list[Recipe]:
        """The entrants', then each handicap's, then that of the game if it is a user's."""
        return self.played_with or load_bots(self._own_folder())

    def records(self, name: str) -> Path | None:
        """The file of `games` or `turns`, if the run recorded them."""
        if not (self.folder and self.run["config"].get(f"record_{name}")):
            return None
        file = self._own_folder() / f"{name}.parquet"
        return file if file.exists() else None

    def _own_folder(self) -> Path:
        assert self.folder
        now = read_run_file(self.folder)
        if any(now[key] != self.run[key] for key in ("digest", "seed")):
            cure = f"Load this one from where it was moved, such as {self.folder.name}.1."
            raise InputError(f"{self.folder} now holds another run. {cure}")
        return self.folder


def write_table(folder: Path, name: str, table: pl.DataFrame) -> None:
    write_whole(folder / f"{name}.csv", table.write_csv())


def write_stored(folder: Path, stored: Stored) -> None:
    """All but `run.json`, which is written last and so marks the run as finished."""
    for name, table in stored.tables.items():
        write_table(folder, name, table)
    details = {
        "tables": list(stored.tables),
        "findings": stored.findings,
        "bank_map": stored.bank_map,
        "ranks": stored.ranks,
    }
    write_whole(folder / _DETAILS, as_json(details))


def read_stored(folder: Path) -> Stored:
    """Runs no code from the folder."""
    run = read_run_file(folder)
    if not run.get("finished"):
        raise InputError(f"the run in {folder} is not finished. Run its command again to go on.")
    file = folder / _DETAILS
    try:
        details = json.loads(file.read_bytes())
        tables = {}
        for name in (name for name in TABLES if name in details["tables"]):
            file = folder / f"{name}.csv"
            tables[name] = _read_table(name, file.read_bytes())
        return Stored(
            run,
            tables,
            details["findings"],
            details["bank_map"],
            details.get("ranks", {}),
            folder.absolute(),
        )
    except (OSError, ValueError, LookupError, pl.exceptions.PolarsError):
        raise InputError(f"{file} is missing or damaged. Run the config again.") from None


def _read_table(name: str, content: bytes) -> pl.DataFrame:
    columns = content.partition(b"\n")[0].decode("utf-8-sig").strip().split(",")
    if not set(columns) >= set(TABLES[name].split()):
        raise ValueError
    return pl.read_csv(content, schema={column: type_of(column) for column in columns})
