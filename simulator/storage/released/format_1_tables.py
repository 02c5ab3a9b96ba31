"""The tables of format 1: CSV files alone, which a spreadsheet may have saved again."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from simulator.analysis.schemas import type_of
from simulator.common.files import text_of
from simulator.storage.integrity import Damaged

_COLUMNS = {
    "standings": "rank strategy games wins win_rate low high clear_of_next mean_place last_rate",
    "head_to_head": "strategy opponent games ahead_rate low high",
    "seats": "seat games win_rate low high",
    "turn_lengths": "strategy rolls outcome turns share",
    "game_lengths": "turns games share",
    "summary": "games unfinished mean_turns median_turns p95_turns rolls_per_turn",
    "catch_up": "rule upset_rate low high mean_extra_turns mean_catches first_seat_edge",
    "effects": "measure subject base value difference low high",
    "faults": "strategy kind message file line replay",
}
_HEAT = "variant", "players"
_UNREADABLE = (
    *(OSError, ValueError, TypeError, LookupError, OverflowError),
    *(csv.Error, pl.exceptions.PolarsError),
)


def tables_in(folder: Path, run: dict[str, Any], names: list[str]) -> dict[str, pl.DataFrame]:
    """There is no checksum and no second copy, so the tables can only be held to each other."""
    tables = {}
    for name in names:
        try:
            tables[name] = table_in(folder, name)
        except ValueError as error:
            raise Damaged(f"{folder / name}.csv {error}") from None
    for name, is_sound in _checks(run, tables):
        if not is_sound:
            problem = "has lost a row or has changed: it does not agree with the rest of the run"
            raise Damaged(f"{folder / name}.csv {problem}")
    return tables


def table_in(folder: Path, name: str) -> pl.DataFrame:
    """Raises `ValueError`."""
    try:
        needed = _COLUMNS[name].split() + ([] if name == "faults" else list(_HEAT))
        header, *rows = _rows(text_of((folder / f"{name}.csv").read_bytes()))
        if not set(header) >= set(needed):
            raise ValueError
        values = [[_value(*pair) for pair in zip(header, row, strict=True)] for row in rows]
        return pl.DataFrame(values, {column: type_of(column) for column in header}, orient="row")
    except _UNREADABLE:
        raise ValueError("is missing or damaged") from None


def _rows(text: str) -> list[list[str]]:
    separator = max(";\t,", key=text.partition("\n")[0].count)
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    # Where commas separate nothing, a spreadsheet has each line in one cell.
    return [next(csv.reader(row)) if len(row) == 1 else row for row in rows if any(row)]


def _value(column: str, cell: str) -> Any:
    kind = type_of(column)
    if not cell or kind == pl.String:
        return cell or None
    if kind == pl.Boolean:
        return {"true": True, "false": False}[cell.lower()]
    if kind == pl.Int64:
        return int(cell)
    return float(cell.replace(",", ".").replace("%", "e-2"))


def _checks(run: dict[str, Any], tables: dict[str, pl.DataFrame]) -> Iterator[tuple[str, bool]]:
    field = sum(not entrant["disqualified"] for entrant in run["entrants"])
    summary, games, turns = tables["summary"], pl.col("games"), pl.col("turns")
    yield "faults", len(tables["faults"]) == len(run["entrants"]) - field
    yield "summary", summary["games"].sum() == run["games"]
    for name, table in tables.items():
        named = table.select(cs.by_name("strategy", "opponent", require_all=False))
        yield name, all(set(column) <= set(run["config"]["strategies"]) for column in named)
    played = pl.col("games_played").first()
    heats = summary.select(*_HEAT, "unfinished", "mean_turns", games_played=games)
    taken = tables["game_lengths"].group_by(_HEAT).agg(turns_taken=(games * turns).sum())
    heats = heats.join(taken, _HEAT, how="left")
    won = (played - pl.col("unfinished").first()) / played
    all_meet = run["config"]["tables"] == "all"
    rules = {
        "standings": (pl.len() <= field)
        & (games.sum() == played * pl.col("players").first())
        & _near(pl.col("wins").sum() / played, won)
        & _near(pl.col("wins") / games, pl.col("win_rate")),
        "seats": (pl.len() == pl.col("players").first()) & _near(pl.col("win_rate").sum(), won),
        "head_to_head": (_near(pl.col("ahead_rate").mean(), pl.lit(0.5)) | (won < 1))
        & (pl.len() == field * (field - 1) if all_meet else pl.len() % 2 == 0),
        "game_lengths": (games.sum() == played)
        & _near(games / played, pl.col("share"))
        & _near((games * turns).sum() / played, pl.col("mean_turns").first()),
        "turn_lengths": (turns.sum() == pl.col("turns_taken").first())
        & _near(turns / turns.sum().over("strategy"), pl.col("share")),
        "catch_up": pl.len() == 1,
        "effects": (pl.len() >= field + pl.col("players").first() + 1 + ("catch_up" in tables))
        & _near(pl.col("value") - pl.col("base"), pl.col("difference")),
    }
    for name in (name for name in rules if name in tables):
        parts = tables[name].join(heats, _HEAT, how="left").partition_by(*_HEAT)
        expected = len(heats.filter(pl.col("variant") != "base") if name == "effects" else heats)
        is_whole = len(parts) == expected or (name == "head_to_head" and field < 2)
        yield name, is_whole and all(part.select(rules[name]).item() for part in parts)


def _near(one: pl.Expr, other: pl.Expr) -> pl.Expr:
    """To within the nine digits that a spreadsheet keeps when it saves a table again."""
    return ((one - other).abs() <= 1e-7 * (1 + other.abs())).all()
