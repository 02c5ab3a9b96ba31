"""`report.html`: one page that needs no network."""

from functools import partial
from pathlib import Path

from simulator.common.files import write_whole
from simulator.report import findings
from simulator.report import page_text as report_text
from simulator.report.study import Study
from simulator.report.templating import render
from simulator.report.vega import vega_script
from simulator.storage.stored import Stored


def write_report(stored: Stored, folder: Path) -> Path:
    file = folder / "report.html"
    write_whole(file, _page(stored, stored.run.get("name") or folder.resolve().name))
    return file


def _page(stored: Stored, name: str) -> str:
    # Altair is slow to import, and a run with no folder has no need of it.
    from simulator.report.charts import figures_of

    figures, study = figures_of(stored), Study(stored)
    return render(
        "report.html",
        pieces=partial(report_text.pieces, stored),
        name=name,
        headline=findings.headline(stored),
        warnings=report_text.warnings(stored),
        conclusion=report_text.conclusion(study),
        topics=report_text.topics(stored, study),
        key=report_text.key(stored, study),
        study=report_text.variants(stored, study),
        faults=report_text.faults(stored),
        unranked=report_text.unranked(stored),
        figures=[(figure, report_text.numbers(stored, figure.name)) for figure in figures],
        about=report_text.about(stored, study),
        specs=[
            {"name": f.name, "title": f.title, "spec": f.chart.to_dict(validate=False)}
            for f in figures
        ],
        vega=vega_script() if figures else "",
    )
