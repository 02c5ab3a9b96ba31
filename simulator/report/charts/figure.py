"""What every chart shares: its words, its colours, its size and its data."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import polars as pl

from simulator.report.labels import LINE, lines_of

Chart: TypeAlias = dict[str, Any]  # in Vega-Lite
Channel: TypeAlias = Any

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes repeat what they say.
# Grey stands in for their black, which a dark theme would hide.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c8c8c"]
BLUE = COLOURS[0]
_WIDTH = 640
_TIP_KEYS = ("field", "type", "title", "format")
RANGES = "Solid lines show the likely range (95%)."
FAIR_SHARE = "The dashed line is a fair share: what each would get if all were equal."
_LINE_HEIGHT = 13
_STYLE = {
    "font": "Helvetica, Arial, sans-serif",
    "background": "white",
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 12,
        "labelLimit": 0,
        "labelLineHeight": _LINE_HEIGHT,
        "labelSeparation": 6,
        "titleFontSize": 12,
        "gridColor": "#ececec",
    },
    "axisQuantitative": {"tickCount": 5},
    "legend": {
        "orient": "top",
        "columns": 4,
        "labelLimit": 0,
        "labelFontSize": 12,
        "titleFontSize": 12,
    },
    "header": {"labelFontSize": 12, "labelFontWeight": "bold", "labelPadding": 4},
    "text": {"color": "#000"},  # as for all other labels, which is how a theme finds them
    "title": {"anchor": "start", "fontSize": 16, "subtitleColor": "#555", "offset": 14},
}


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    caption: str
    chart: Chart
    numbers: tuple[list[str], list[list[str]]] | None = None  # a table's header and rows


def number(field: str, title: str | None = None, format: str = "", **more: Any) -> Channel:
    return {"field": field, "type": "quantitative", "title": title, "format": format, **more}


def axis(field: str, title: str | None, format: str = "", zero: bool = False) -> Channel:
    channel = {"field": field, "type": "quantitative", "title": title}
    scale = {"zero": True} if zero else {"zero": False, "padding": 10, "nice": False}
    return channel | {"axis": {"format": format} if format else {}, "scale": scale}


def category(field: str, title: str | None = None, **more: Any) -> Channel:
    """Its values keep the order of the rows."""
    return {"field": field, "type": "nominal", "title": title, "sort": None, **more}


def wrapped(values: Iterable[Any], width: int = LINE, centred: bool = False) -> dict[str, Any]:
    """The settings of an axis, legend or header that has `values` for labels."""
    lines = lines_of([value for value in dict.fromkeys(values) if isinstance(value, str)], width)
    if not lines:
        return {}
    # Vega-Lite would rewrite `datum.value` even inside a name.
    long, short = (json.dumps([*part]).replace(".", r"\u002e") for part in (lines, lines.values()))
    label = f"({short}[indexof({long}, datum.value)] || [datum.label])"
    lift = {"labelOffset": {"expr": f"(1 - length({label})) * {_LINE_HEIGHT / 2}"}}
    return {"labelExpr": label} | (lift if centred else {})


def names(field: str, values: Iterable[str]) -> Channel:
    """An upright axis of entrants."""
    return category(field, axis=wrapped(values, centred=True))


def height_for(entrants: Sequence[str], least: int = 22) -> int:
    lines = max(map(len, lines_of(entrants).values()), default=1)
    return len(entrants) * max(least, _LINE_HEIGHT * lines + 6) + 10


def series(field: str, title: str | None, values: Sequence[str]) -> dict[str, Channel]:
    """A colour and a shape for each of `values`."""
    domain = {"domain": list(values)}
    legend = wrapped(values) if len(values) > 1 else None
    return {
        "color": category(field, title, scale=domain | {"range": COLOURS}, legend=legend),
        "shape": category(field, title, scale=domain, legend=legend),
    }


def mark(kind: str, style: dict[str, Any] | None = None, **channels: Channel) -> Chart:
    if tips := channels.get("tooltip"):  # so that an axis can serve as a tip as well
        channels["tooltip"] = [{key: tip[key] for key in _TIP_KEYS if key in tip} for tip in tips]
    return {"mark": {"type": kind, **(style or {})}, "encoding": channels}


def dots(**channels: Channel) -> Chart:
    return mark("point", {"filled": True, "size": 60, "opacity": 1, "color": BLUE}, **channels)


def whiskers(along: str, value: Channel, **channels: Channel) -> Chart:
    """The interval from `low` to `high`, on the axis of `value`."""
    ends = {along: value | {"field": "low"}, f"{along}2": {"field": "high"}}
    return mark("rule", {"strokeWidth": 2, "color": BLUE}, **ends, **channels)


def guide(along: str, value: Channel, field: str) -> Chart:
    """A dashed line where `field` is, on the axis of `value`."""
    line = value | {"field": field, "aggregate": "min"}
    return mark("rule", {"strokeDash": [4, 4], "color": "#8c8c8c"}, **{along: line})


def cell_labels(text: Channel, is_dark: str, **channels: Channel) -> Chart:
    """The numbers of a heat map, in white where the Vega expression `is_dark` holds."""
    ink = {"condition": {"test": is_dark, "value": "white"}, "value": "black"}
    return mark("text", {"fontSize": 11}, text=text, color=ink, **channels)


def interval_tips(field: str, title: str, format: str = ".2%", known: bool = True) -> list[Channel]:
    ends = [number("low", "likely range (95%), from", format), number("high", "to", format)]
    return [number(field, title, format), *(ends if known else [])]


def has_intervals(rows: pl.DataFrame) -> bool:
    """One deal gives none, and the first release stored none for coming last."""
    return bool(rows["low"].is_finite().any())


def single(rows: pl.DataFrame, *layers: Chart, height: int, width: int = _WIDTH) -> Chart:
    return {"layer": layers, "width": width, "height": height, **_whole(rows)}


def panels(
    rows: pl.DataFrame,
    *layers: Chart,
    height: int,
    width: int,
    own_scales: Sequence[str] = (),
) -> Chart:
    """One panel for each value of the column `panel`, or a plain chart if that is blank."""
    titles = rows["panel"].unique(maintain_order=True).to_list()
    if len(titles) == 1 and not titles[0]:
        return single(rows, *layers, height=height)
    order = pl.col("panel").replace_strict(titles, range(len(titles)))
    header = wrapped(titles, 34 if width > 200 else LINE)
    facet = category("panel", sort={"field": "panel_order", "op": "min"}, header=header)
    resolve = {"scale": dict.fromkeys(own_scales, "independent"), "axis": {"x": "independent"}}
    return {
        "facet": facet,
        "spec": {"layer": layers, "width": width, "height": height},
        "columns": max(1, 720 // width),
        "resolve": resolve,
        **_whole(rows.with_columns(panel_order=order)),
    }


def _whole(rows: pl.DataFrame) -> dict[str, Any]:
    floats = pl.col(pl.Float64)
    rounded = rows.with_columns(pl.when(floats.is_finite()).then(floats.round(6)))  # as JSON allows
    return {"data": {"values": rounded.to_dicts()}, "config": _STYLE}
