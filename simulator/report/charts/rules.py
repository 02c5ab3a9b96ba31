"""What the seats and the rules do."""

from collections.abc import Iterator, Sequence

import polars as pl

from simulator.report.charts import figure as draw
from simulator.report.charts.figure import Chart, Figure
from simulator.report.charts.selection import by_size, cut_note, leaders, wins_of
from simulator.report.findings import game_of, has_rivals
from simulator.report.notation import Measured
from simulator.report.study import MEASURES, Finding, Study
from simulator.storage.stored import Stored

_MOST_SIDE_BY_SIDE = 4  # variants in one panel of seats
_MOST_ROWS = 30
_LEVELS = {"seat_gap", "edge", "upsets"}  # which say more as they are than as a change
_GAP = MEASURES["seat_gap"]


def seats(stored: Stored) -> Iterator[Figure]:
    title, first = "Win rate by seat", "Seat 1 plays first."
    if game_of(stored).forfeit:
        title, first = "Who is excused first, by seat", "Seat 1 leads the first round."
    rows = stored.tables["seats"].drop("games")
    yield _by_seat(stored, "seats", title, first, rows, wins_of(stored))


def last_by_seat(stored: Stored) -> Iterator[Figure]:
    """Only the first seat's forfeits are counted. The others share what is left."""
    rows = []
    for found in stored.findings:
        if last := found.get("levels", {}).get("first_seat_last"):
            heat, lead = {key: found[key] for key in ("variant", "players")}, Measured.of(last)
            rest = [(1 - x) / (heat["players"] - 1) for x in (lead.value, lead.high, lead.low)]
            for seat, rate in ("1", lead), ("the others", Measured(*rest)):
                rows.append(heat | {"seat": seat} | _drawn(rate, 1, "rate"))
    if rows:
        forfeit = game_of(stored).forfeit
        said = "Seat 1 leads the first round. The other seats are shown as one average."
        title = f"Who {forfeit}, by seat"
        yield _by_seat(stored, "last_by_seat", title, said, pl.DataFrame(rows), forfeit, "rate")


def _by_seat(
    stored: Stored,
    name: str,
    title: str,
    said: str,
    rows: pl.DataFrame,
    counted: str,
    field: str = "win_rate",
) -> Figure:
    study = Study(stored)
    variants = study.variants or stored.tables["seats"]["variant"].unique().to_list()
    labels = [study.label(variant) for variant in variants]
    place = pl.col("variant").replace_strict(variants, range(len(variants)))
    rows = by_size(stored, rows.sort(place, maintain_order=True)).with_columns(
        pl.col("variant").replace_strict(variants, labels),
        fair=1 / pl.col("players"),
        size=pl.format("{} players", "players"),
    )
    group, own_scales = "variant", ["x", "xOffset", "y"]
    rate, seat = draw.axis(field, counted, "~%"), draw.category("seat", "seat")
    if len(variants) > _MOST_SIDE_BY_SIDE:  # so each gets a panel, in which all sizes share a scale
        edges = (pl.col(field, "low", "high") - pl.col("fair")) * 100
        rows = rows.with_columns(edges, panel="variant", fair=0)
        group, own_scales = "size", []
        rate = draw.axis(field, "games in 100 above a fair share", "+~f")
        rate["axis"]["title"] = ["games in 100", "above a fair share"]
    groups = rows[group].unique(maintain_order=True).to_list()
    style = draw.series(group, None, groups)
    where = {
        "x": seat | {"axis": {"labelAngle": 0}},
        "xOffset": draw.category(group, scale={"domain": groups}),
    }
    value = draw.interval_tips(field, rate["title"], ".2%" if own_scales else "+.2f")
    tips = [draw.category("variant", "rules"), draw.category("players", "players"), seat, *value]
    return Figure(
        name,
        title,
        f"{said} {draw.RANGES} {draw.FAIR_SHARE}",
        draw.panels(
            rows,
            draw.guide("y", rate, "fair"),
            draw.whiskers("y", rate, color=style["color"], **where),
            draw.dots(y=rate, tooltip=tips, **where, **style),
            height=200 if own_scales else 150,
            width=max(220, min(8 * len(groups) * max(rows["players"]), 340)),
            own_scales=own_scales,
        ),
    )


def fairness(stored: Stored) -> Iterator[Figure]:
    study = Study(stored)
    if not study.has_gaps:
        return
    rows = pl.DataFrame(
        {"variant": study.label(f.variant), "players": f.players, "turns": f.levels["turns"].value}
        | _drawn(f.levels["seat_gap"], 100)
        for f in study.findings
    )
    style = draw.series("variant", None, [study.label(variant) for variant in study.variants])
    turns = draw.axis("turns", "turns, counting all players' turns")
    turns["scale"]["padding"] = 24
    gap = draw.axis("value", _GAP.heading, zero=True)
    tips = [draw.category("variant", "rules"), draw.number("turns", "turns", ".2f")]
    tips += draw.interval_tips("value", _GAP.heading, ".2f")
    # Open marks, so that one cannot hide another.
    ring = {"filled": False, "size": 110, "strokeWidth": 2, "opacity": 1}
    yield Figure(
        "fairness",
        "Fairness against length",
        f"Lower is fairer, and further left is shorter. {_GAP.meaning} {draw.RANGES}",
        draw.panels(
            by_size(stored, rows),
            draw.whiskers("y", gap, x=turns, color=style["color"]),
            draw.mark("point", ring, x=turns, y=gap, tooltip=tips, **style),
            height=260,
            width=220,
            own_scales=["x"],
        ),
    )


def variants(stored: Stored) -> Iterator[Figure]:
    study = Study(stored)
    if not study.has_gaps or len(study.changed) < 2:
        return
    keys = study.measures("seat_gap", "turns", "comebacks", "lead_changes")
    caption = _explained(study, keys)
    head_starts = {str(rules.get("head_start")) for rules in study.rules.values()}
    if "lead_changes" in keys and len(head_starts) > 1:
        caption += " With a head start, overtaking the seat that starts ahead is a lead change."
    title = "What each variant does to fairness and to play"
    yield Figure("variants", title, caption, _by_variant(study, study.variants, keys))


def catch_up(stored: Stored) -> Iterator[Figure]:
    study = Study(stored)
    if not (study.findings and study.catch_up_family):
        return
    family = [variant for variant in study.variants if variant in study.catch_up_family]
    keys = ["edge", "upsets", "turns"]
    title = "What the catch-up rule does"
    yield Figure("catch_up", title, _explained(study, keys), _by_variant(study, family, keys))


def effects(stored: Stored) -> Iterator[Figure]:
    study, shown = Study(stored), leaders(stored, _MOST_ROWS)
    if not (study.changed and has_rivals(stored)):
        return
    rows = pl.DataFrame(
        {"panel": study.label(finding.variant), "subject": name, "size": _size(finding)}
        | _drawn(finding.gains[name], 100, "change")
        for finding in study.changed
        for name in shown
    )
    change = draw.axis("change", "change in win rate, games in 100", "+~f")
    yield Figure(
        "effects",
        "Who gains from a change of rules",
        f"{draw.RANGES} An entrant gains if all of its line is to the right of the dashed one. "
        + study.against
        + cut_note(stored, _MOST_ROWS, "effects"),
        _intervals(rows, "subject", change, width=480 if len(study.variants) == 2 else 280),
    )


def _explained(study: Study, keys: Sequence[str]) -> str:
    terms = filter(None, (MEASURES[key].meaning for key in keys))
    return " ".join([*terms, draw.RANGES, study.against])


def _size(finding: Finding) -> str:
    return f"{finding.players} players"


def _drawn(measured: Measured, scale: int, column: str = "value") -> dict[str, float]:
    return dict(zip((column, "low", "high"), (scale * float(x) for x in measured), strict=True))


def _by_variant(study: Study, variants: Sequence[str], keys: Sequence[str]) -> Chart:
    """A panel for each measure, and in it a row for each variant."""
    rows = []
    for key in keys:
        heading, scale = MEASURES[key].heading, MEASURES[key].unit.scale
        title = heading if key in _LEVELS else f"change in {heading}"
        for finding in (f for f in study.findings if f.variant in variants):
            found = finding.levels if key in _LEVELS else finding.changes
            if key in found or finding.variant == study.baseline:
                rows.append(
                    {"panel": title, "rules": study.label(finding.variant), "size": _size(finding)}
                    | _drawn(found.get(key, Measured(0, 0, 0)), scale)
                )
    width = 190 if len(keys) == 3 else 280
    return _intervals(pl.DataFrame(rows), "rules", draw.axis("value", None), width, own=["x"])


def _intervals(
    rows: pl.DataFrame, column: str, value: draw.Channel, width: int, own: Sequence[str] = ()
) -> Chart:
    """Each table size has a line of its own within a row, so that no mark hides another."""
    names, sizes = (rows[key].unique(maintain_order=True).to_list() for key in (column, "size"))
    style = draw.series("size", None, sizes)
    where = {"y": draw.names(column, names)}
    if len(sizes) > 1:
        where["y"] |= {"scale": {"paddingInner": 0.3, "paddingOuter": 0.15}}
        where["y"]["axis"] |= {"grid": True, "tickBand": "extent"}
        where["yOffset"] = draw.category("size", scale={"domain": sizes})
    known = draw.has_intervals(rows)
    tips = [draw.category(column, "for"), draw.category("size", "at")]
    tips += [
        draw.category("panel", "in the panel"),
        *draw.interval_tips(value["field"], value["title"] or "value", ".2f", known),
    ]
    whiskers = [draw.whiskers("x", value, color=style["color"], **where)] if known else []
    return draw.panels(
        rows.with_columns(zero=0),
        draw.guide("x", value, "zero"),
        *whiskers,
        draw.dots(x=value, tooltip=tips, **where, **style),
        height=draw.height_for(names, least=max(22, 11 * len(sizes))),
        width=width,
        own_scales=own,
    )
