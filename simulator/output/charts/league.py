"""Who wins, and who beats whom."""

from collections.abc import Iterator

import polars as pl

from simulator.output.charts import figure as draw
from simulator.output.charts.figure import Figure
from simulator.output.charts.selection import base_rows, cut_note, leaders, of_leaders
from simulator.output.findings import game_of, main_heat
from simulator.storage.stored import Stored

_MOST_ROWS = 25
_MOST_IN_GRID = 10


def standings(stored: Stored) -> Iterator[Figure]:
    shown = leaders(stored, _MOST_ROWS)
    if len(shown) < 2:
        return
    rows = base_rows(stored, "standings").with_columns(fair=1 / pl.col("players"))
    rows = of_leaders(stored, rows, _MOST_ROWS, "strategy").sort("players", maintain_order=True)
    who = draw.category("strategy", "entrant")
    name, rate = draw.names("strategy"), draw.axis("win_rate", "games won", "~%")
    height, note = draw.height_for(shown), cut_note(stored, _MOST_ROWS, "standings")
    yield Figure(
        "standings",
        "Standings",
        "Each entrant's share of wins, with its 95% interval. The dashed line is a fair share."
        + note,
        draw.panels(
            rows.select("panel", "strategy", "win_rate", "low", "high", "fair"),
            draw.guide("x", rate, "fair"),
            draw.whiskers("x", rate, y=name),
            draw.dots(x=rate, y=name, tooltip=[who, *draw.interval_tips("win_rate", "wins")]),
            height=height,
            width=200,
            own_scales=["x"],
        ),
    )
    if forfeit := game_of(stored).forfeit:
        last = draw.axis("last_rate", "games in last place", "~%", zero=True)
        tips = [who, draw.number("last_rate", "last", ".2%")]
        yield Figure(
            "last_place",
            f"Who {forfeit}",
            "How often each entrant comes last. The dashed line is a fair share." + note,
            draw.panels(
                rows.select("panel", "strategy", "last_rate", "fair"),
                draw.mark("bar", {"color": draw.COLOURS[1]}, x=last, y=name, tooltip=tips),
                draw.guide("x", last, "fair"),
                height=height,
                width=200,
            ),
        )


def head_to_head(stored: Stored) -> Iterator[Figure]:
    names, meetings = leaders(stored, _MOST_IN_GRID), main_heat(stored, "head_to_head")
    rows = of_leaders(stored, meetings, _MOST_IN_GRID, "strategy", "opponent")
    if rows.is_empty():
        return
    reach = max(0.02, *(abs(rate - 0.5) for rate in rows["ahead_rate"]))
    order = {"domain": names}
    columns = draw.category("opponent", "opponent", scale=order, axis={"labelAngle": -40})
    if max(map(len, names)) > draw.LONG_NAME:
        numbers = {"labelExpr": "indexof(domain('x'), datum.value) + 1", "labelAngle": 0}
        columns |= {"title": "opponent, by its row", "axis": numbers}
    cell = {
        "x": columns,
        "y": draw.names("strategy") | {"scale": order},
        "tooltip": [
            draw.category("strategy", "entrant"),
            draw.category("opponent", "against"),
            *draw.interval_tips("ahead_rate", "ahead"),
        ],
    }
    scale = {"scheme": "blueorange", "reverse": True, "domain": [0.5 - reach, 0.5 + reach]}
    colour = {"field": "ahead_rate", "type": "quantitative", "scale": scale, "legend": None}
    digits = {"expr": f"format(100 * datum.ahead_rate, width > {30 * len(names)} ? '.1f' : '.0f')"}
    has_gaps = len(rows) < len(names) * (len(names) - 1)
    yield Figure(
        "head_to_head",
        "Head to head",
        "The percentage of their games in which the row's entrant finishes ahead of the column's: "
        "blue above 50, orange below."
        + " Pairs that never met are blank." * has_gaps
        + cut_note(stored, _MOST_IN_GRID, "head_to_head"),
        draw.single(
            rows.select("strategy", "opponent", "ahead_rate", "low", "high"),
            draw.mark("rect", {"stroke": "white"}, color=colour, **cell),
            draw.cell_labels(
                {"value": digits}, f"abs(datum.ahead_rate - 0.5) > {0.65 * reach}", **cell
            ),
            height=32 * len(names),
            width=max(160, 56 * len(names)),
        ),
    )
