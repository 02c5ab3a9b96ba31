"""The results of a run, as Python users see them."""

import polars as pl

from simulator.analysis.schemas import empty
from simulator.output.summary import summary_of
from simulator.storage.stored import Stored


class _Table:
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, results: "Results | None", owner: type) -> pl.DataFrame:
        tables = results._stored.tables if results else {}
        return tables.get(self._name, empty(self._name)).clone()


class Results:
    """Every table is a Polars DataFrame, which is empty where it does not apply to the run."""

    standings = _Table()
    head_to_head = _Table()
    seats = _Table()
    turn_lengths = _Table()
    game_lengths = _Table()
    summary = _Table()
    catch_up = _Table()
    effects = _Table()
    faults = _Table()

    def __init__(self, stored: Stored) -> None:
        self._stored = stored

    @property
    def seed(self) -> int:
        return int(self._stored.run["seed"])

    def __repr__(self) -> str:
        return summary_of(self._stored)
