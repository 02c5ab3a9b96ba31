"""A run's charts, as plain Vega-Lite: importing Altair would be a quarter of a short run."""

from simulator.report.charts import league, play, rules, sweeps
from simulator.report.charts.figure import Chart, Figure
from simulator.report.findings import headline
from simulator.storage.stored import Stored

__all__ = ["Chart", "Figure", "charts_of", "figures_of"]

_MAKERS = (
    *(league.standings, sweeps.sweeps, league.head_to_head),
    *(rules.variants, rules.fairness, rules.catch_up, rules.effects, rules.seats),
    *(play.turn_lengths, play.game_lengths, play.bank_map),
)


def figures_of(stored: Stored) -> list[Figure]:
    """Those that apply to the run, in the order of the report."""
    if stored.tables["summary"].is_empty():
        return []
    return [figure for make in _MAKERS for figure in make(stored)]


def charts_of(stored: Stored) -> dict[str, Chart]:
    """The charts by name, each with a title so that it can stand alone."""
    return {
        figure.name: figure.chart | {"title": {"text": figure.title, "subtitle": headline(stored)}}
        for figure in figures_of(stored)
    }
