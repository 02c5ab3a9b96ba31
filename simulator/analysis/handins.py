"""The grade books: a row for each hand-in and for each student, whatever became of it."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath

import polars as pl

from simulator.analysis.schemas import empty
from simulator.bots.faults import said_at
from simulator.bots.notebooks import with_its_line
from simulator.planning.receipts import Receipt


def grade_books(
    receipts: Sequence[Receipt], tables: Mapping[str, pl.DataFrame]
) -> dict[str, pl.DataFrame]:
    """`tables` has the faults and the standings, which begin with the heat that counts."""
    faults = {row["strategy"]: row for row in tables["faults"].iter_rows(named=True)}
    standings = tables.get("standings", empty("standings")).unique("strategy", keep="first")
    ranked = {row["strategy"]: row for row in standings.iter_rows(named=True)}
    rows, students = [], []
    for handin, status, name, message, line, people, note in receipts:
        row: dict[str, object] = {"file": handin.label, "strategy": name, "status": status}
        row |= {"message": message, "line": line}
        said = message and with_its_line(message, line)
        if fault := faults.get(name):
            file = PurePath(fault["file"]).name
            where = "" if file == handin.path.name else f"in {file}: "
            row |= {"status": "disqualified", "message": where + fault["message"]}
            row["line"] = fault["line"]
            said = said_at((file, fault["line"]), fault["message"])
        elif name:
            standing = ranked.get(name, {})
            row |= {"status": "ranked"} | {key: standing.get(key) for key in ("rank", "win_rate")}
        rows.append(row)
        said = " ".join(filter(None, [note, said])) or None
        students += [row | {"student": one.name, "id": one.id, "message": said} for one in people]
    books = {"handins": rows, "students": students} if students else {"handins": rows}
    return {name: pl.DataFrame(book, empty(name).schema) for name, book in books.items()}


def has_these_handins(tables: Mapping[str, pl.DataFrame], receipts: Sequence[Receipt]) -> bool:
    """Files that give no entrant can come and go without changing a run's digest."""
    books = grade_books(receipts, tables)
    names = "handins", "students"
    return all(books.get(n, empty(n)).equals(tables.get(n, empty(n))) for n in names)
