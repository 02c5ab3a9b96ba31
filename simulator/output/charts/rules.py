"""What the seats and the rules do."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from simulator.config.house_rules import BASE
from simulator.output.charts import figure as draw
from simulator.output.charts.figure import Figure
from simulator.output.charts.selection import by_size, cut_note, leaders, of_leaders
from simulator.output.findings import game_of, rule_label
from simulator.storage.stored import Stored

_NO_CATCH_UP = "catch_up=none"
_MOST_VARIANTS = 6
_MOST_ROWS = 15
_MEANINGS = {
    "none": "the first across wins at once",
    "equal_turns": "the round is played out",
    "one_turn": "each rival gets one more turn",
    "chase": "play goes on until every rival has failed to catch the leader",
}


def seats(stored: Stored) -> Iterator[Figure]:
    rows = by_size(stored, stored.tables["seats"]).with_columns(fair=1 / pl.col("players"))
    if stored.findings:
        rule = stored.run["config"]["rules"]["catch_up"]
        rows = rows.with_columns(pl.col("variant").replace(BASE, f"catch_up={rule} (base)"))
    # With no catch-up first, each rule has the colour that it has in the catch-up chart.
    every = rows["variant"].unique(maintain_order=True).to_list()
    variants = sorted(every[:_MOST_VARIANTS], key=lambda name: not name.startswith(_NO_CATCH_UP))
    rate, seat = draw.axis("win_rate", "games won", "~%"), draw.category("seat", "seat")
    style = draw.series("variant", None, variants)
    place = {
        "x": seat | {"axis": {"labelAngle": 0}},
        "xOffset": draw.category("variant", scale={"domain": variants}),
    }
    tips = [draw.category("variant", "rules"), seat, *draw.interval_tips("win_rate", "wins")]
    first = "leads the first round" if not game_of(stored).is_race else "plays first"
    yield Figure(
        "seats",
        "Win rate by seat",
        f"Seat 1 {first}. Lines are 95% intervals, and the dashed one is a fair share."
        + _cut_note(every, "seats"),
        draw.panels(
            rows.filter(pl.col("variant").is_in(variants)).drop("games", "players"),
            draw.guide("y", rate, "fair"),
            draw.whiskers("y", rate, color=style["color"], **place),
            draw.dots(y=rate, tooltip=tips, **place, **style),
            height=200,
            width=220,
            own_scales=["x", "xOffset", "y"],
        ),
    )


def catch_up(stored: Stored) -> Iterator[Figure]:
    if not stored.findings:
        return
    rows = pl.DataFrame([row for f in stored.findings for row in _catch_up_rows(f)])
    rows = rows.unique(["panel", "rule", "players"], keep="first", maintain_order=True)
    rules = rows["rule"].unique(maintain_order=True).to_list()
    style, value = draw.series("rule", "catch-up rule", rules), draw.axis("value", None, zero=True)
    rule, players = draw.category("rule", "rule"), draw.category("players", "players")
    tips = [rule, players, *draw.interval_tips("value", "value", ".2f")]
    along = "y" if rows["players"].n_unique() > 1 else "x"
    if along == "y":
        x, height = players | {"sort": "ascending", "axis": {"labelAngle": 0}}, 220
        layers = [
            draw.guide("y", value, "zero"),
            draw.mark("line", x=x, y=value, color=style["color"]),
            draw.whiskers("y", value, x=x, color=style["color"]),
            draw.dots(x=x, y=value, tooltip=tips, **style),
        ]
    else:
        y, height = draw.category("rule", scale={"domain": rules}), 30 * len(rules)
        layers = [
            draw.mark("bar", x=value, y=y, color=style["color"] | {"legend": None}, tooltip=tips),
            draw.whiskers("x", value, y=y, color={"value": "black"}),
        ]
    yield Figure(
        "catch_up",
        "What the catch-up rule does",
        "Each rule against none, on the same dice, with 95% intervals. The first seat's edge is "
        "its win rate less a fair share. In an upset, the first player across the line loses. "
        + " ".join(f"With {rule}, {means}." for rule, means in _MEANINGS.items() if rule in rules),
        draw.panels(rows, *layers, height=height, width=220, own_scales=[along]),
    )


def _catch_up_rows(finding: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for panel, unit, before, after in (
        ("First seat's edge, in % points", 100, finding["edge_before"], finding["edge_after"]),
        ("Upsets, in % of games", 100, (0.0, 0.0), finding["upset_rate"]),
        ("Turns added to a game", 1, (0.0, 0.0), finding["added_turns"]),
    ):
        for rule, (value, margin) in (("none", before), (rule_label(finding), after)):
            low, high = unit * (value - margin), unit * (value + margin)
            where = {"panel": panel, "rule": rule, "players": finding["players"], "zero": 0}
            yield where | {"value": unit * value, "low": low, "high": high}


def effects(stored: Stored) -> Iterator[Figure]:
    shown = leaders(stored, _MOST_ROWS)
    if "effects" not in stored.tables or len(shown) < 2:
        return
    rows = stored.tables["effects"].filter(measure="win_rate", players=pl.col("players").min())
    every = rows["variant"].unique(maintain_order=True).to_list()
    rows = of_leaders(stored, rows, _MOST_ROWS, "subject")
    rows = pl.concat(_changes(stored, rows.filter(variant=v), v) for v in every[:_MOST_VARIANTS])
    name, change = draw.names("subject"), draw.axis("change", "change in win rate (points)")
    tips = [draw.category("subject", "entrant"), *draw.interval_tips("change", "change", "+.2f")]
    yield Figure(
        "effects",
        "Who gains from a change of rules",
        "An entrant whose 95% interval lies to the right of the dashed line gains."
        + cut_note(stored, _MOST_ROWS, "effects")
        + _cut_note(every, "effects"),
        draw.panels(
            rows.with_columns(zero=0),
            draw.guide("x", change, "zero"),
            draw.whiskers("x", change, y=name),
            draw.dots(x=change, y=name, tooltip=tips),
            height=draw.height_for(shown),
            width=480 if len(every) == 1 else 270,
        ),
    )


def _changes(stored: Stored, rows: pl.DataFrame, variant: str) -> pl.DataFrame:
    """The findings speak of a catch-up rule against none, so that variant is turned round."""
    title, unit, low, high = f"{variant}, against base", 100, "low", "high"
    if variant == _NO_CATCH_UP:
        rule = stored.run["config"]["rules"]["catch_up"]
        title, unit, low, high = f"catch_up={rule}, against none", -100, "high", "low"
    return rows.select(
        "subject",
        panel=pl.lit(title),
        change=unit * pl.col("difference"),
        low=unit * pl.col(low),
        high=unit * pl.col(high),
    )


def _cut_note(variants: list[str], table: str) -> str:
    note = (
        f" These are the first {_MOST_VARIANTS} of {len(variants)} variants; {table}.csv has all."
    )
    return note * (len(variants) > _MOST_VARIANTS)
