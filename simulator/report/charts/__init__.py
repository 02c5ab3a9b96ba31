"""A run's charts, as plain Vega-Lite: importing Altair would be a quarter of a short run."""

from dataclasses import replace

from simulator.report.charts import league, play, rules, sweeps
from simulator.report.charts.figure import Chart, Figure
from simulator.report.findings import game_of, headline
from simulator.storage.stored import Stored

__all__ = ["Chart", "Figure", "charts_of", "figures_of"]

_MAKERS = (
    *(league.standings, league.last_place, sweeps.sweeps, league.head_to_head),
    *(rules.variants, rules.fairness, rules.catch_up, rules.effects),
    *(rules.last_by_seat, rules.seats),
    *(play.turn_lengths, play.game_lengths, play.bank_map),
)


def figures_of(stored: Stored) -> list[Figure]:
    """Those that apply to the run, in the order of the report."""
    if stored.tables["summary"].is_empty():
        return []
    figures = [figure for make in _MAKERS for figure in make(stored)]
    return list(map(_with_excuses, figures)) if game_of(stored).forfeit else figures


def _with_excuses(figure: Figure) -> Figure:
    """For a game that is played to find a loser."""
    if not figure.name.startswith(("sweep_", "variants", "fairness", "effects")):
        return figure
    return replace(figure, caption=f"{figure.caption} To win is to be excused first.")


def charts_of(stored: Stored) -> dict[str, Chart]:
    """The charts by name, each with a title so that it can stand alone."""
    return {
        figure.name: figure.chart | {"title": {"text": figure.title, "subtitle": headline(stored)}}
        for figure in figures_of(stored)
    }
