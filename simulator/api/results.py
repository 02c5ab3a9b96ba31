"""The results of a run, as Python users see them."""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from simulator.analysis.schemas import empty
from simulator.api.answers import Shown, Text
from simulator.config.values import whole
from simulator.errors import InputError
from simulator.report.charts import Chart, charts_of
from simulator.report.export import export_tables
from simulator.report.summary import summary_of
from simulator.storage.stored import Stored

if TYPE_CHECKING:
    from altair import FacetChart, LayerChart


class NotRecorded(InputError, AttributeError):
    """`hasattr` and an editor's completion then pass over it."""


class _Table:
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, results: "Results | None", owner: type) -> pl.DataFrame:
        tables = results._stored.tables if results else {}
        return tables.get(self._name, empty(self._name)).clone()


class Results(Shown):
    """Every table is a Polars DataFrame, which is empty where it does not apply to the run."""

    standings = _Table()
    head_to_head = _Table()
    seats = _Table()
    turn_lengths = _Table()
    game_lengths = _Table()
    summary = _Table()
    catch_up = _Table()
    fairness = _Table()
    drama = _Table()
    effects = _Table()
    faults = _Table()
    handins = _Table()
    students = _Table()

    def __init__(self, stored: Stored) -> None:
        self._stored = stored

    @property
    def seed(self) -> int:
        return int(self._stored.run["seed"])

    @property
    def games(self) -> pl.LazyFrame:
        """A row for each game, if the run had `record_games` and `out`."""
        return self._records("games")

    @property
    def turns(self) -> pl.LazyFrame:
        """A row for each turn of a race, if the run had `record_turns` and `out`."""
        return self._records("turns")

    def _records(self, name: str) -> pl.LazyFrame:
        """An empty frame would pass for an answer: no upsets, say, or no turns of ten rolls."""
        if (file := self._stored.records(name)) is None:
            if not self._stored.run["games"]:
                raise NotRecorded("no game was played, since too few entrants were left.")
            cure = f"Run {'a race' if name == 'turns' else 'it'} with `record_{name}: true`"
            raise NotRecorded(f"this run did not record its {name}. {cure} and an `out` folder.")
        return pl.scan_parquet(file, glob=False, hive_partitioning=False)

    def replay(self, number: int, *, coach: bool = False) -> str:
        """Tell one game roll by roll, counting from 1. This runs the bots that were stored."""
        from simulator.commands.replay import replay_stored

        return Text(replay_stored(self._stored, whole("number", number, 1, 10**18), coach))

    @property
    def charts(self) -> "dict[str, FacetChart | LayerChart]":
        """The report's charts by name, as Altair charts, which a notebook draws."""
        return {name: _in_altair(chart) for name, chart in charts_of(self._stored).items()}

    def export(
        self,
        to: str | os.PathLike[str],
        format: str = "csv",
        *,
        semicolon: bool = False,
        decimal_comma: bool = False,
        roster: str | os.PathLike[str] | None = None,
    ) -> list[Path]:
        """Write the tables into the folder `to`, and return the files.

        `format` is `csv`, `excel-csv`, `xlsx`, `parquet` or `json`. `semicolon` and
        `decimal_comma` are options of `excel-csv`. `roster` is a course site's grade book, which
        is written as `grades.csv` with the results added. Whoever is unmatched gets a warning.
        """
        book = None if roster is None else Path(roster)
        options = format, semicolon, decimal_comma
        return export_tables(self._stored, Path(to), *options, book, warnings.warn)

    def __repr__(self) -> str:
        return summary_of(self._stored)


def _in_altair(chart: Chart) -> "FacetChart | LayerChart":
    import altair as alt
    from altair.utils.schemapi import debug_mode

    parts = dict(chart)
    with debug_mode(False):  # or Altair checks each part against its schema, which takes seconds
        if "facet" in chart:
            return alt.FacetChart(spec=_in_altair(parts.pop("spec")), **parts)
        marks = [m | {"encoding": alt.FacetedEncoding(**m["encoding"])} for m in parts.pop("layer")]
        return alt.LayerChart(layer=[alt.Chart(**mark) for mark in marks], **parts)
