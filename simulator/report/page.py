"""`report.html`: one page that needs no network."""

from functools import partial
from pathlib import Path
from typing import Any

from simulator.common.files import write_whole
from simulator.planning.house_rules import BASE
from simulator.report import findings, page_text
from simulator.report.charts import figures_of
from simulator.report.pictures import converter
from simulator.report.rulebook import full_rules
from simulator.report.study import Study
from simulator.report.templating import render
from simulator.storage.stored import Stored

_VEGA = Path(__file__).with_name("templates") / "vega.js"  # written when the package is built
_A_CLASS = 5  # hand-ins


def write_report(stored: Stored, folder: Path) -> Path:
    file = folder / "report.html"
    write_whole(file, _page(stored, stored.run.get("name") or folder.resolve().name))
    return file


def _page(stored: Stored, name: str) -> str:
    figures, study = figures_of(stored), Study(stored)
    return render(
        "report.html",
        pieces=partial(page_text.pieces, stored),
        name=name,
        headline=findings.headline(stored),
        board=_board(stored),
        warnings=page_text.warnings(stored),
        **page_text.lead(stored, study),
        is_of_rules=len(study.variants) > 2,
        key=page_text.key(stored),
        rules=dict(full_rules(stored.run, BASE, stored.run["config"]["players"])),
        study=page_text.variants(stored, study),
        faults=page_text.faults(stored),
        unranked=page_text.unranked(stored),
        figures=figures,
        about=page_text.about(stored),
        specs=[{"name": f.name, "title": f.title, "spec": f.chart} for f in figures],
        vega=_vega_script() if figures else "",
    )


def _vega_script() -> str:
    if _VEGA.exists():
        return _VEGA.read_text("utf-8")
    return str(converter().javascript_bundle())  # in a checkout that was never installed


def _board(stored: Stored) -> list[dict[str, Any]]:
    """The standings of a class's contest, for a projector. Nothing for any other run."""
    handins, config = len(stored.tables.get("handins", ())), stored.run["config"]
    is_contest = handins >= _A_CLASS or (handins and config["on_fault"] == "disqualify")
    if not is_contest or stored.tables["summary"].is_empty() or not findings.has_rivals(stored):
        return []
    return findings.main_heat(stored, "standings").to_dicts()
