"""Which of a run's rows a chart shows, and under what name."""

import polars as pl

from simulator.planning.house_rules import BASE
from simulator.report.findings import game_of, main_heat
from simulator.storage.stored import Stored


def by_size(stored: Stored, rows: pl.DataFrame) -> pl.DataFrame:
    """Give each table size a panel, which needs no title if there is only one."""
    has_several = stored.tables["summary"]["players"].n_unique() > 1
    return rows.with_columns(
        panel=pl.format("{} players", "players") if has_several else pl.lit("")
    )


def base_rows(stored: Stored, table: str) -> pl.DataFrame:
    return by_size(stored, stored.tables[table].filter(variant=BASE))


def wins_of(stored: Stored) -> str:
    """What a win rate counts."""
    return "excused first" if game_of(stored).forfeit else "games won"


def leaders(stored: Stored, most: int) -> list[str]:
    return main_heat(stored, "standings")["strategy"].head(most).to_list()


def of_leaders(stored: Stored, rows: pl.DataFrame, most: int, *columns: str) -> pl.DataFrame:
    """The rows in which all of `columns` name one of the best entrants, the best first."""
    names = leaders(stored, most)
    ranks = [pl.col(column).replace_strict(names, range(len(names))) for column in columns]
    rows = rows.filter(pl.col(column).is_in(names) for column in columns)
    return rows.sort(ranks, maintain_order=True)


def cut_note(stored: Stored, most: int, table: str = "") -> str:
    """A sentence to add to the caption of a chart that leaves entrants out."""
    entrants = len(main_heat(stored, "standings"))
    rest = f"; {table}.csv has all" if table else ""
    return f" These are the best {most} of {entrants:,} entrants{rest}." if entrants > most else ""
