"""`report.html`: one page that needs no network."""

import json
from html import escape
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from simulator.files import write_whole
from simulator.output import findings, report_text
from simulator.output.vega import vega_script
from simulator.storage.stored import Stored

if TYPE_CHECKING:
    from simulator.output.charts import Figure

_TEMPLATE = Path(__file__).with_name("report_template.html")


def write_report(stored: Stored, folder: Path) -> Path:
    file = folder / "report.html"
    write_whole(file, _page(stored))
    return file


def _page(stored: Stored) -> str:
    # Altair is slow to import, and a run with no folder has no need of it.
    from simulator.output.charts import figures_of

    figures = figures_of(stored)
    specs = {figure.name: figure.chart.to_dict(validate=False) for figure in figures}
    return Template(_TEMPLATE.read_text(encoding="utf-8")).substitute(
        title=escape(findings.game_of(stored).title),
        headline=escape(findings.headline(stored)),
        findings=report_text.lead(stored),
        figures="\n".join(_section(stored, figure) for figure in figures),
        about=report_text.about(stored),
        # With no `<` in it, no name can end the script that holds it.
        specs=json.dumps(specs, separators=(",", ":")).replace("<", "\\u003c"),
        vega=vega_script() if figures else "",
    )


def _section(stored: Stored, figure: "Figure") -> str:
    return (
        f"<section><h2>{escape(figure.title)}</h2>\n"
        f'<p class="note">{escape(figure.caption)}</p>\n'
        f'<div class="chart" id="{escape(figure.name)}"></div>\n'
        f"{report_text.numbers(stored, figure.name)}</section>"
    )
