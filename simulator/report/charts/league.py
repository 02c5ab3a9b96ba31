"""Who wins, and who beats whom."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from simulator.report.charts import figure as draw
from simulator.report.charts.figure import Figure
from simulator.report.charts.selection import base_rows, cut_note, leaders, of_leaders, wins_of
from simulator.report.findings import (
    field_bot,
    game_of,
    has_rivals,
    last_rates,
    main_heat,
    rate_in,
    table_sizes,
)
from simulator.report.labels import lines_of
from simulator.report.notation import PERCENT, span
from simulator.storage.stored import Stored

_MOST_ROWS = 40
_MOST_IN_GRID = 10


def standings(stored: Stored) -> Iterator[Figure]:
    if not has_rivals(stored):
        return
    rows = base_rows(stored, "standings").with_columns(fair=1 / pl.col("players"))
    rows = of_leaders(stored, rows, _MOST_ROWS, "strategy").sort("players", maintain_order=True)
    shown, forfeit, field = leaders(stored, _MOST_ROWS), game_of(stored).forfeit, field_bot(stored)
    who, name = draw.category("strategy", "entrant"), draw.names("strategy", shown)
    rate = draw.axis("win_rate", wins_of(stored), "~%")
    height, note = draw.height_for(shown), cut_note(stored, _MOST_ROWS, "standings")
    ranks = [_rank(stored, row) for row in rows.to_dicts()] if len(shown) > 1 else [""] * len(rows)
    rows = rows.with_columns(ranks=pl.Series(ranks))
    beside = {"align": "left", "dx": 6, "fontSize": 11}
    yield Figure(
        "standings",
        "Standings" + f" against {field}" * bool(field),
        ("How often each entrant is excused first" if forfeit else "How often each entrant wins")
        + f", with {field} in all the other seats" * bool(field)
        + f". {draw.RANGES} {draw.FAIR_SHARE}"
        + " At the right is its rank, and in brackets the ranks that it could have."
        * any("(" in rank for rank in ranks)
        + note,
        draw.panels(
            rows.select("panel", "strategy", "win_rate", "low", "high", "fair", "ranks"),
            draw.guide("x", rate, "fair"),
            draw.whiskers("x", rate, y=name),
            draw.mark(
                "text",
                beside,
                x={"value": "width"},
                y=name,
                text={"field": "ranks", "type": "nominal"},
            ),
            draw.dots(
                x=rate, y=name, tooltip=[who, *draw.interval_tips("win_rate", rate["title"])]
            ),
            height=height,
            width=190,
            own_scales=["x"],
        ),
    )
    if not forfeit:
        return
    lasts = {players: last_rates(stored, players) for players in table_sizes(stored)}
    rates = [lasts[row["players"]][row["strategy"]] for row in rows.to_dicts()]
    rows = rows.select("panel", "strategy", "fair").hstack(
        pl.DataFrame(rates, ["last_rate", "low", "high"], orient="row")
    )
    last, known = draw.axis("last_rate", forfeit, "~%"), draw.has_intervals(rows)
    yield Figure(
        "last_place",
        f"Who {forfeit}",
        f"How often each entrant is the last one left. {draw.FAIR_SHARE}"
        + f" {draw.RANGES}" * known
        + note,
        draw.panels(
            rows,
            draw.guide("x", last, "fair"),
            *[draw.whiskers("x", last, y=name)] * known,
            draw.dots(
                x=last,
                y=name,
                tooltip=[who, *draw.interval_tips("last_rate", forfeit, known=known)],
            ),
            height=height,
            width=200,
            own_scales=["x"],
        ),
    )


def _rank(stored: Stored, row: dict[str, Any]) -> str:
    """Possible ranks are known at the smallest table size only."""
    best, worst = stored.ranks.get(row["strategy"], (0, 0))
    is_open = best != worst and row["players"] == table_sizes(stored)[0]
    return str(row["rank"]) + f" ({span(best, worst)})" * is_open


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
    has_gaps = len(rows) < len(names) * (len(names) - 1)
    yield Figure(
        "head_to_head",
        "Head to head",
        "In how many games in 100 the row's entrant finishes ahead of the column's: "
        "blue above 50, orange below."
        + " Pairs that never met are blank." * has_gaps
        + cut_note(stored, _MOST_IN_GRID, "head_to_head"),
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
