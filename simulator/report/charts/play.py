"""How the games go: their lengths, their turns, and where the bots bank."""

import math
from collections.abc import Iterator

import polars as pl

from simulator.report.charts import figure as draw
from simulator.report.charts.figure import Figure
from simulator.report.charts.selection import base_rows, cut_note, of_leaders
from simulator.report.findings import game_of, main_heat
from simulator.report.notation import span
from simulator.storage.stored import Stored

_MOST_PANELS = 12
_MOST_BARS = 50
_FEWEST_BANKS = 10  # in a cell of the map, for their mean to say something
_TAIL = 0.005


def turn_lengths(stored: Stored) -> Iterator[Figure]:
    rows = of_leaders(stored, main_heat(stored, "turn_lengths"), _MOST_PANELS, "strategy")
    longest = _before_the_tail(rows, "rolls", "turns")
    outcomes = [name.replace("_", " ") for name in game_of(stored).outcomes]
    rows = rows.with_columns(pl.col("outcome").str.replace_all("_", " "), panel="strategy")
    colours = zip(outcomes, (draw.BLUE, "#e69f00", "#cc79a7"), strict=False)
    ends = {outcome: colour for outcome, colour in colours if outcome in rows["outcome"]}
    every_length = {"domain": list(range(0 if 0 in rows["rolls"] else 1, longest + 1))}
    rolls = draw.category("rolls", "rolls in the turn", scale=every_length)
    end = draw.category("outcome", "the turn's end")
    yield Figure(
        "turn_lengths",
        "Turn lengths",
        "How many rolls each entrant's turns last, and how they end."
        + _tail_note(rows, "rolls", longest)
        + cut_note(stored, _MOST_PANELS, "turn_lengths"),
        draw.panels(
            rows.filter(pl.col("rolls") <= longest).select("panel", "rolls", "outcome", "share"),
            draw.mark(
                "bar",
                {},
                x=rolls | {"axis": {"labelAngle": 0, "labelOverlap": True}},
                y=draw.axis("share", "share of turns", "~%", zero=True),
                color=end | {"scale": {"domain": list(ends), "range": list(ends.values())}},
                tooltip=[rolls, end, draw.number("share", "share of turns", ".2%")],
            ),
            height=110,
            width=_panel_width(rows),
        ),
    )


def game_lengths(stored: Stored) -> Iterator[Figure]:
    every = base_rows(stored, "game_lengths")
    rows = every.filter(pl.col("turns") < stored.run["config"]["max_turns"])
    if rows.is_empty():
        return
    longest = _before_the_tail(rows, "turns", "games")
    step = math.ceil(longest / _MOST_BARS)
    longest += step - 1 - longest % step  # so that the last bar is whole
    bars = (
        rows.filter(pl.col("turns") <= longest)
        .group_by("panel", least=pl.col("turns") // step * step, maintain_order=True)
        .agg(share=pl.col("games").sum() * (pl.col("share") / pl.col("games")).first())
        .with_columns(start=pl.col("least") - 0.5, end=pl.col("least") + step - 0.5)
    )
    bins = [span(max(least, 1), least + step - 1) for least in bars["least"]]
    caption = "How many turns a game lasts, counting all players' turns."
    if step > 1:
        caption += f" Each bar spans {step} turns."
    caption += _tail_note(rows, "turns", longest)
    if len(rows) < len(every):
        caption += " Games that were stopped unfinished, at `max_turns`, are left out."
    yield Figure(
        "game_lengths",
        "Game lengths",
        caption,
        draw.panels(
            bars.with_columns(turns=pl.Series(bins)),
            draw.mark(
                "bar",
                {"color": draw.BLUE},
                x=draw.axis("start", "turns, counting all players' turns", "d") | {"bin": "binned"},
                x2={"field": "end"},
                y=draw.axis("share", "share of games", "~%", zero=True),
                tooltip=[
                    draw.category("turns", "turns"),
                    draw.number("share", "share of games", ".2%"),
                ],
            ),
            height=160,
            width=220,
        ),
    )


def bank_map(stored: Stored) -> Iterator[Figure]:
    cells = [
        (bot["strategy"], own * bot["band"], rival * bot["band"], round(points / banks, 1))
        for bot in stored.bank_map
        for own, row in enumerate(zip(bot["banks"], bot["points"], strict=True))
        for rival, (banks, points) in enumerate(zip(*row, strict=True))
        if banks >= _FEWEST_BANKS
    ]
    schema = {"panel": pl.String, "own": pl.Int64, "rival": pl.Int64, "banked": pl.Float64}
    rows = pl.DataFrame(cells, schema, orient="row")
    rows = of_leaders(stored, rows, _MOST_PANELS, "panel")
    if rows.is_empty():
        return
    band, bands = stored.bank_map[0]["band"], len(stored.bank_map[0]["banks"])
    starts, level = list(range(0, band * bands, band)), {"labelAngle": 0, "labelOverlap": True}
    own = draw.category("own", "own score")
    rival = draw.category("rival", "best rival's score")
    # A few huge banks, made in a chase, would leave all the rest one colour.
    usual_most = pl.col("banked").quantile(0.9, "higher").over("panel").max()
    least, cap = rows.select(pl.col("banked").min(), usual_most.alias("cap")).row(0)
    scale = {"scheme": "viridis", "domain": [least, cap], "clamp": True}
    more = " or more" if (rows["banked"] > cap).any() else ""
    legend = {
        "values": [least, cap],
        "labelExpr": f"format(datum.value, ',.0f') + (datum.value == {cap} ? '{more}' : '')",
    }
    spans = {start: span(start, start + band - 1) for start in starts}
    rows = rows.with_columns(pl.col("own", "rival").replace_strict(spans).name.suffix("_band"))
    banked = {"field": "banked", "type": "quantitative", "title": "average points banked"}
    yield Figure(
        "bank_map",
        "Where each bot banks",
        f"The average total that a bot banks, by the scores at the start of its turn, in bands of "
        f"{band:,}. Towards the top left it is behind. The map is drawn from a sample of the "
        f"games, and is blank where a bot banked fewer than {_FEWEST_BANKS} times."
        + cut_note(stored, _MOST_PANELS),
        draw.panels(
            rows,
            draw.mark(
                "rect",
                x=own | {"scale": {"domain": starts}, "axis": level},
                y=rival | {"scale": {"domain": starts[::-1]}, "axis": level},
                color=banked | {"scale": scale, "legend": legend},
                tooltip=[own | {"field": "own_band"}, rival | {"field": "rival_band"}, banked],
            ),
            height=_panel_width(rows),
            width=_panel_width(rows),
        ),
    )


def _panel_width(rows: pl.DataFrame) -> int:
    return 165 if rows["panel"].n_unique() > 3 else 220


def _before_the_tail(rows: pl.DataFrame, length: str, count: str) -> int:
    reached = pl.col(count).cum_sum() >= (1 - _TAIL) * pl.col(count).sum()
    return int(rows.sort(length).filter(reached)[length][0])


def _tail_note(rows: pl.DataFrame, length: str, longest: int) -> str:
    is_cut = (rows[length] > longest).any()
    return f" The few that last over {longest:,} {length} are left out." if is_cut else ""
