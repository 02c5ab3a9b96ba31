"""`games.parquet` and `turns.parquet`: a row for each, written a part at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from simulator.common.files import whole_file
from simulator.engine import counts as count
from simulator.engine.deals import slot_at
from simulator.planning.schedule import Heat
from simulator.storage.checkpoints import Checkpoints
from simulator.tournament.state import State

_PART = 100_000  # rows


def write_records(folder: Path, state: State, checkpoints: Checkpoints) -> None:
    names = pl.Series([state.plan.entrants[number].name for number in state.field])
    if state.plan.config.record_games:
        _stream(folder / "games.parquet", _game_parts(state, checkpoints, names))
    if state.plan.config.record_turns:
        _stream(folder / "turns.parquet", _turn_parts(state, checkpoints, names))


def _stream(path: Path, parts: Iterator[pl.DataFrame]) -> None:
    if (first := next(parts, None)) is None:
        return

    def source(*_: Any) -> Iterator[pl.DataFrame]:
        yield first
        yield from parts

    rows = pl.io.plugins.register_io_source(source, schema=first.schema)
    with whole_file(path) as partial:
        rows.sink_parquet(partial, row_group_size=_PART)


def _turn_parts(state: State, checkpoints: Checkpoints, names: pl.Series) -> Iterator[pl.DataFrame]:
    outcomes, written = pl.Series(state.plan.game.outcomes), 0
    for first, last, file in checkpoints.turn_parts(state):
        if last <= written:
            continue
        heat = state.schedule.heats[state.schedule.heat_number(first)]
        turns = pl.read_parquet(file.read_bytes())
        yield turns.select(
            game=first + (pl.col("turn") == 1).cum_sum().cast(pl.Int64),
            variant=pl.lit(heat.variant),
            players=pl.lit(heat.setting.players, pl.Int32),
            turn=pl.col("turn").cast(pl.Int32),
            seat=pl.col("seat").cast(pl.Int32) + 1,
            strategy=names.gather(turns["entrant"]),
            rolls=pl.col("rolls").cast(pl.Int32),
            outcome=outcomes.gather(turns["outcome"]),
            total="total",
            score="score",
        ).filter(pl.col("game") > written)
        written = last


def _game_parts(state: State, checkpoints: Checkpoints, names: pl.Series) -> Iterator[pl.DataFrame]:
    seats = max(state.plan.config.players)
    for number, heat in enumerate(state.schedule.heats):
        columns, tables = count.R_SCORES + heat.setting.players, np.array(heat.tables)
        with checkpoints.records_file(number).open("rb") as file:
            for first in range(heat.first, heat.last, _PART):
                games = np.arange(first, min(first + _PART, heat.last))
                rows = np.fromfile(file, np.int32, len(games) * columns).reshape(-1, columns)
                entrants = tables[(games - heat.first) // heat.table_games]
                yield _decoded(heat, games, rows, entrants, names, seats)


def _decoded(
    heat: Heat,
    games: NDArray[Any],
    rows: NDArray[Any],
    entrants: NDArray[Any],
    names: pl.Series,
    seats: int,
) -> pl.DataFrame:
    game, players = heat.setting.game, heat.setting.players
    every_seat = np.arange(players)
    seated = np.take_along_axis(entrants, slot_at(rows[:, [count.R_ORDER]], every_seat), axis=1)
    places = 1 + slot_at(rows[:, [count.R_PLACES]], every_seat)
    finished = pl.lit(pl.Series(rows[:, count.R_FINISHED] != 0))
    winners = seated[np.arange(len(rows)), places.argmin(axis=1)]
    columns: dict[str, Any] = {
        "game": pl.Series(games + 1),
        "variant": pl.lit(heat.variant),
        "players": pl.lit(players, pl.Int32),
        "finished": finished,
        "winner": pl.when(finished).then(pl.lit(names.gather(winners))),
        "turns": pl.Series(rows[:, count.R_TURNS]),
    }
    if game.is_race:
        columns["upset"] = pl.Series(rows[:, count.R_UPSET] != 0)
    else:
        columns["rounds"] = pl.Series(rows[:, count.R_ROUNDS])
        columns["first_lead"] = pl.Series(rows[:, count.R_FIRST_SEAT] + 1)
    for seat in range(seats):
        at = min(seat, players - 1)
        facts = {
            "strategy": pl.lit(names.gather(seated[:, at])),
            "place": pl.when(finished).then(pl.lit(pl.Series(places[:, at], dtype=pl.Int32))),
        }
        if not game.forfeit:
            facts["score"] = pl.lit(pl.Series(rows[:, count.R_SCORES + at]))
        columns |= {f"{n}_{seat + 1}": pl.when(seat < players).then(v) for n, v in facts.items()}
    return pl.DataFrame(pl.select(**columns))
