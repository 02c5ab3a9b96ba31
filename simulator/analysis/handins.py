"""The grade book: a row for each hand-in, whatever became of it."""

from collections.abc import Iterable, Mapping
from pathlib import PurePath

import polars as pl

from simulator.analysis.schemas import empty
from simulator.planning.receipts import Receipt


def handins_table(receipts: Iterable[Receipt], tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """`tables` has the faults and the standings, which begin with the heat that counts."""
    faults = {row["strategy"]: row for row in tables["faults"].iter_rows(named=True)}
    standings = tables.get("standings", empty("standings")).unique("strategy", keep="first")
    ranked = {row["strategy"]: row for row in standings.iter_rows(named=True)}
    rows = []
    for handin, status, name, message, line in receipts:
        row: dict[str, object] = {"file": handin.label, "strategy": name, "status": status}
        row |= {"message": message, "line": line}
        if fault := faults.get(name):
            file = PurePath(fault["file"]).name
            where = "" if file == handin.path.name else f"in {file}: "
            row |= {"status": "disqualified", "message": where + fault["message"]}
            row["line"] = fault["line"]
        elif name:
            standing = ranked.get(name, {})
            row |= {"status": "ranked"} | {key: standing.get(key) for key in ("rank", "win_rate")}
        rows.append(row)
    return pl.DataFrame(rows, empty("handins").schema)


def has_these_handins(tables: Mapping[str, pl.DataFrame], receipts: Iterable[Receipt]) -> bool:
    """Files that give no entrant can come and go without changing a run's digest."""
    return handins_table(receipts, tables).equals(tables.get("handins", empty("handins")))
