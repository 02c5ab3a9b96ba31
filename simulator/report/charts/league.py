"""Who wins, and who beats whom."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from simulator.report.charts import figure as draw
from simulator.report.charts.figure import Chart, Figure
from simulator.report.charts.selection import base_rows, cut_note, leaders, of_leaders, wins_of
from simulator.report.findings import (
    field_bot,
    game_of,
    has_rivals,
    is_league,
    last_rates,
    main_heat,
    rate_in,
    table_sizes,
    wins_heading,
)
from simulator.report.labels import lines_of
from simulator.report.notation import PERCENT, span
from simulator.storage.stored import Stored

_MOST_ROWS = 40
_MOST_IN_GRID = 10


def _rows(stored: Stored) -> pl.DataFrame:
    rows = base_rows(stored, "standings").with_columns(fair=1 / pl.col("players"))
    return of_leaders(stored, rows, _MOST_ROWS, "strategy").sort("players", maintain_order=True)


def _dot_chart(
    stored: Stored, rows: pl.DataFrame, rate: draw.Channel, known: bool, width: int
) -> Chart:
    """A row for each entrant, with its rank at the right if `rows` has that."""
    shown = leaders(stored, _MOST_ROWS)
    name = draw.names("strategy", shown)
    layers = [draw.guide("x", rate, "fair")]
    if known:
        layers.append(draw.whiskers("x", rate, y=name))
    if "ranks" in rows:
        beside = {"align": "left", "dx": 6, "fontSize": 11}
        ranks = {"field": "ranks", "type": "nominal"}
        layers.append(draw.mark("text", beside, x={"value": "width"}, y=name, text=ranks))
    tips = [draw.category("strategy", "entrant")]
    tips += draw.interval_tips(rate["field"], rate["title"], known=known)
    layers.append(draw.dots(x=rate, y=name, tooltip=tips))
    return draw.panels(rows, *layers, height=draw.height_for(shown), width=width, own_scales=["x"])


def standings(stored: Stored) -> Iterator[Figure]:
    if not has_rivals(stored):
        return
    rows, title = _rows(stored), "Standings"
    ranks = [_rank_beside(stored, row) for row in rows.to_dicts()]
    rows = rows.select(
        "panel", "strategy", "win_rate", "low", "high", "fair", ranks=pl.Series(ranks)
    )
    caption = f"How often each entrant {'is excused first' if game_of(stored).forfeit else 'wins'}"
    if field := field_bot(stored):
        title += f" against {field}"
        caption += f", with {field} in all the other seats"
    caption += f". {draw.RANGES} {draw.FAIR_SHARE}"
    if any("(" in rank for rank in ranks):
        caption += " At the right is its rank, and in brackets the ranks that it could have."
    caption += cut_note(stored, _MOST_ROWS, "standings")
    rate = draw.axis("win_rate", wins_of(stored), "~%")
    chart = _dot_chart(stored, rows, rate, known=True, width=190)
    table = [
        [row["strategy"], PERCENT.level(rate_in(row)), _rank_in_words(stored, row)]
        for row in main_heat(stored, "standings").to_dicts()
    ]
    header = ["entrant", wins_heading(stored), "rank"]
    yield Figure("standings", title, caption, chart, (header, table))


def _rank_beside(stored: Stored, row: dict[str, Any]) -> str:
    """Possible ranks are known at the smallest table size only."""
    if not is_league(stored):
        return ""
    best, worst = stored.ranks.get(row["strategy"], (0, 0))
    is_open = best != worst and row["players"] == table_sizes(stored)[0]
    return f"{row['rank']} ({span(best, worst)})" if is_open else str(row["rank"])


def _rank_in_words(stored: Stored, row: dict[str, Any]) -> str:
    best, worst = stored.ranks.get(row["strategy"], (0, 0))
    if best != worst:
        return f"{row['rank']}, could be {span(best, worst)}"
    if not stored.ranks and row["clear_of_next"] is False:
        return f"{row['rank']}, too close to the next to call"
    return str(row["rank"])


def last_place(stored: Stored) -> Iterator[Figure]:
    forfeit = game_of(stored).forfeit
    if not (forfeit and has_rivals(stored)):
        return
    rows, lasts = _rows(stored), {n: last_rates(stored, n) for n in table_sizes(stored)}
    rates = [lasts[row["players"]][row["strategy"]] for row in rows.to_dicts()]
    rows = rows.select("panel", "strategy", "fair").hstack(
        pl.DataFrame(rates, ["last_rate", "low", "high"], orient="row")
    )
    caption = f"How often each entrant is the last one left. {draw.FAIR_SHARE}"
    if known := draw.has_intervals(rows):
        caption += f" {draw.RANGES}"
    caption += cut_note(stored, _MOST_ROWS, "standings")
    chart = _dot_chart(stored, rows, draw.axis("last_rate", forfeit, "~%"), known, width=200)
    rarest_first = sorted(last_rates(stored).items(), key=lambda pair: pair[1])
    table = [[name, PERCENT.level(rate)] for name, rate in rarest_first]
    yield Figure("last_place", f"Who {forfeit}", caption, chart, (["entrant", forfeit], table))


def head_to_head(stored: Stored) -> Iterator[Figure]:
    names, meetings = leaders(stored, _MOST_IN_GRID), main_heat(stored, "head_to_head")
    rows = of_leaders(stored, meetings, _MOST_IN_GRID, "strategy", "opponent")
    if rows.is_empty():
        return
    reach = max(0.02, *(abs(rate - 0.5) for rate in rows["ahead_rate"]))
    order = {"domain": names}
    columns = draw.category("opponent", "opponent", scale=order, axis={"labelAngle": -40})
    down, row_numbers = draw.names("strategy", names) | {"scale": order}, []
    if lines_of(names):
        numbers = {"labelExpr": "indexof(domain('x'), datum.value) + 1", "labelAngle": 0}
        columns |= {"title": "opponent, by its number", "axis": numbers}
        down["axis"] |= {"labelPadding": 24, "ticks": False}
        style = {"x": -12, "fontSize": 12, "fontWeight": "bold"}
        numbered = [{"strategy": name, "number": n} for n, name in enumerate(names, 1)]
        layer = draw.mark("text", style, y=down, text=draw.number("number"))
        row_numbers = [layer | {"data": {"values": numbered}}]
    cell = {"x": columns, "y": down}
    tips = [draw.category("strategy", "entrant"), draw.category("opponent", "against")]
    tips += draw.interval_tips("ahead_rate", "finishes ahead")
    scale = {"scheme": "blueorange", "reverse": True, "domain": [0.5 - reach, 0.5 + reach]}
    colour = {"field": "ahead_rate", "type": "quantitative", "scale": scale, "legend": None}
    digits = {"expr": f"format(100 * datum.ahead_rate, width > {30 * len(names)} ? '.1f' : '.0f')"}
    caption = (
        "In how many games in 100 the row's entrant finishes ahead of the column's: "
        "blue above 50, orange below."
    )
    if len(rows) < len(names) * (len(names) - 1):
        caption += " Pairs that never met are blank."
    yield Figure(
        "head_to_head",
        "Head to head",
        caption + cut_note(stored, _MOST_IN_GRID, "head_to_head"),
        draw.single(
            rows.select("strategy", "opponent", "ahead_rate", "low", "high"),
            draw.mark("rect", {"stroke": "white"}, color=colour, tooltip=tips, **cell),
            draw.cell_labels(
                {"value": digits}, f"abs(datum.ahead_rate - 0.5) > {0.65 * reach}", **cell
            ),
            *row_numbers,
            height=draw.height_for(names, least=32),
            width=max(160, 56 * len(names)),
        ),
        (
            ["entrant", "against", "finishes ahead"],
            [
                [row["strategy"], row["opponent"], PERCENT.level(rate_in(row, "ahead_rate"))]
                for row in rows.to_dicts()
                if names.index(row["strategy"]) < names.index(row["opponent"])
            ],
        ),
    )
