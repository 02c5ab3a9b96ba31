"""Win rate against the parameters that a config sweeps."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import polars as pl

from simulator.analysis.verdicts import Entrant, sweeps_of
from simulator.common.words import snake_case
from simulator.report.charts import figure as draw
from simulator.report.charts.figure import Chart, Figure
from simulator.report.charts.selection import base_rows, wins_of
from simulator.report.claims import best_of_sweep
from simulator.report.findings import table_sizes
from simulator.storage.stored import Stored

_MOST_LABELLED = 12  # columns of a heat map that have room for numbers


def sweeps(stored: Stored) -> Iterator[Figure]:
    standings, seen = base_rows(stored, "standings"), Counter[str]()
    wins = wins_of(stored)
    for entrants in sweeps_of(stored.run["entrants"]):
        values = {key: _column([e["swept"][key] for e in entrants]) for key in entrants[0]["swept"]}
        keys = sorted(values, key=lambda key: -values[key].n_unique())
        swept = pl.DataFrame({axis: values[key] for axis, key in zip("xy", keys, strict=False)})
        rows = swept.with_columns(strategy=pl.Series([e["name"] for e in entrants]))
        rows = standings.join(rows, "strategy", maintain_order="left")
        caption = " ".join(best_of_sweep(stored, entrants, table_sizes(stored)[0]).said) + " "
        if len(keys) == 1:
            caption += "Each dot comes with its likely range (95%)."
        else:
            caption += "A darker cell wins more."
        if len(keys) > 2:
            caption += f" Each shows its best over {' and '.join(keys[2:])}."
        name = "sweep_" + re.sub(r"\W", "_", snake_case(entrants[0]["class"]))
        seen[name] += 1
        yield Figure(
            f"{name}_{seen[name]}" if seen[name] > 1 else name,
            f"Win rate of {_stem(entrants[0])}, by {' and '.join(keys[:2])}",
            caption,
            _curve(rows, wins, *keys) if len(keys) == 1 else _grid(rows, wins, *keys[:2]),
        )


def _stem(entrant: Entrant) -> str:
    return str(entrant["name"]).partition("(")[0]


def _column(values: list[Any]) -> pl.Series:
    if all(type(value) in (int, float) for value in values):
        return pl.Series([float(value) for value in values])
    return pl.Series([str(value) for value in values])


def _tips(wins: str) -> list[draw.Channel]:
    return [draw.category("strategy", "entrant"), *draw.interval_tips("win_rate", wins)]


def _curve(rows: pl.DataFrame, wins: str, key: str) -> Chart:
    rate = draw.axis("win_rate", wins, "~%")
    if rows["x"].dtype.is_numeric():
        x = draw.axis("x", key)
        band = {"y": rate | {"field": "low"}, "y2": {"field": "high"}}
        layers = [
            draw.mark("area", {"color": draw.BLUE, "opacity": 0.2}, x=x, **band),
            draw.mark("line", {"color": draw.BLUE, "strokeWidth": 1.5}, x=x, y=rate),
        ]
    else:
        x = draw.category("x", key, axis=draw.wrapped(rows["x"]) | {"labelAngle": -40})
        layers = [draw.whiskers("y", rate, x=x)]
    size = {"value": 50 if rows["x"].n_unique() <= 40 else 8}
    return draw.panels(
        rows.select("panel", "strategy", "x", "win_rate", "low", "high"),
        *layers,
        draw.dots(x=x, y=rate, size=size, tooltip=_tips(wins)),
        height=240,
        width=220,
        own_scales=["y"],
    )


def _grid(rows: pl.DataFrame, wins: str, x_key: str, y_key: str) -> Chart:
    rate, level = pl.col("win_rate"), {"labelAngle": 0, "labelOverlap": True}
    rows = rows.unique(["panel", "x", "y"], keep="first", maintain_order=True).with_columns(
        shade=((rate - rate.min()) / (rate.max() - rate.min() + 1e-12)).over("panel")
    )
    cell = {
        "x": draw.category("x", x_key, sort="ascending", axis=level | draw.wrapped(rows["x"])),
        "y": draw.category("y", y_key, sort="descending", axis=level | draw.wrapped(rows["y"])),
    }
    shade = {"field": "shade", "type": "quantitative", "scale": {"scheme": "blues"}, "legend": None}
    layers = [draw.mark("rect", color=shade, tooltip=_tips(wins), **cell)]
    if rows["x"].n_unique() <= _MOST_LABELLED:
        digits = f"format(datum.win_rate, {rows['x'].n_unique()} > 6 ? '.0%' : '.1%')"
        layers.append(draw.cell_labels({"value": {"expr": digits}}, "datum.shade > 0.6", **cell))
    return draw.panels(
        rows.select("panel", "strategy", "x", "y", "win_rate", "low", "high", "shade"),
        *layers,
        height=min(36 * rows["y"].n_unique(), 400),
        width=300,
    )
