"""Compare a replayed game with what its run recorded of it."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

from simulator.engine.narrator import Ending
from simulator.games.race_turn import OUTCOMES

_WHY = (
    "Either a bot's play depends on more than the game in hand, or the run was miscounted. "
    "Run the config with `--no-compile` to compare."
)


def differences(
    folder: Path, run: dict[str, Any], number: int, ending: Ending | None
) -> Iterator[str]:
    """A warning, unless the records agree or there are none. `ending` is None if a bot failed."""
    for name, compare in ("games", _in_result), ("turns", _in_turns):
        if run["finished"] and run["config"].get(f"record_{name}"):
            if not (rows := _rows(folder / f"{name}.parquet", number)):
                yield f"{name}.parquet is missing or damaged, so this was not compared with it."
            elif said := compare(rows, ending):
                yield f"this is not the game that the run recorded, {said}. {_WHY}"
                return


def _rows(file: Path, number: int) -> list[dict[str, Any]]:
    import polars as pl  # most replays do without it

    try:
        rows = pl.scan_parquet(file, glob=False, hive_partitioning=False)
        return rows.filter(game=number).collect().to_dicts()
    except (OSError, pl.exceptions.PolarsError):
        return []


def _in_result(rows: list[dict[str, Any]], ending: Ending | None) -> str:
    row, seats = rows[0], range(1, rows[0]["players"] + 1)
    places = [row[f"place_{seat}"] for seat in seats] if row["finished"] else None
    scores = [row.get(f"score_{seat}", 0) for seat in seats]
    if ending and (ending.turns, ending.places, ending.scores) == (row["turns"], places, scores):
        return ""
    said = f"which {row['winner'] or 'nobody'} won after {row['turns']:,} turns"
    return f"{said}, at {' to '.join(f'{s:,}' for s in scores)}" if "score_1" in row else said


def _in_turns(rows: list[dict[str, Any]], ending: Ending | None) -> str:
    if not ending:
        return "in which no bot failed"
    recorded = [
        [row["seat"] - 1, row["rolls"], OUTCOMES.index(row["outcome"]), row["total"], row["score"]]
        for row in rows
    ]
    for turn, (then, now) in enumerate(zip_longest(recorded, ending.log), 1):
        if then != now:
            return f"which went otherwise in turn {turn:,}"
    return ""
