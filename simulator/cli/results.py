"""The commands that read a run's folder."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from simulator.cli.options import Coach

if TYPE_CHECKING:
    from simulator.storage.stored import Stored

Folder = Annotated[Path, Argument(metavar="RESULTS", help="A folder that `run` wrote.")]


def _opened(folder: Path) -> "Stored":
    from simulator.storage.stored import read_stored

    stored = read_stored(folder)
    for doubt in stored.doubts:
        print(f"Warning: {doubt}", file=sys.stderr)
    return stored


def replay(
    folder: Folder, game_number: Annotated[str, Argument(help="From 1.")], coach: Coach = False
) -> None:
    """Tell one game roll by roll. This runs the bots that are stored with the results."""
    from simulator.commands.replay import replay
    from simulator.commands.solve_text import share_bar
    from simulator.config.values import whole

    number = whole("GAME_NUMBER", game_number, 1, 10**18)
    print(replay(folder, number, coach, share_bar))


def feedback(
    folder: Folder,
    to: Annotated[Path | None, Option(metavar="DIR", help="By default RESULTS/feedback.")] = None,
) -> None:
    """Write a page for each hand-in. This runs the bots that are stored with the results."""
    from simulator.commands.feedback.pages import write_pages
    from simulator.commands.progress import Notices
    from simulator.commands.solve_text import share_bar

    to = to or folder / "feedback"
    print(*write_pages(_opened(folder), to, Notices().notice, share_bar), sep="\n")


def export(
    folder: Folder,
    format: Annotated[
        str, Option(metavar="NAME", help="csv, excel-csv, xlsx, parquet or json.")
    ] = "csv",
    to: Annotated[Path | None, Option(metavar="DIR", help="By default RESULTS/export.")] = None,
    semicolon: Annotated[
        bool, Option("--semicolon", help="For excel-csv: put ; between the cells.")
    ] = False,
    decimal_comma: Annotated[
        bool, Option("--decimal-comma", help="For excel-csv: write 0,5 for 0.5.")
    ] = False,
    roster: Annotated[
        Path | None,
        Option(metavar="FILE", help="A course site's grade book, to write with the results added."),
    ] = None,
) -> None:
    """Write the tables for other tools."""
    from simulator.report.export import export_tables

    stored, to = _opened(folder), to or folder / "export"
    said: list[str] = []  # held back, so that it comes last
    files = export_tables(stored, to, format, semicolon, decimal_comma, roster, said.append)
    print(*files, sep="\n", flush=True)
    for line in said:
        print(line, file=sys.stderr)


def report(
    folder: Folder,
    charts: Annotated[
        str | None, Option(metavar="png|svg", help="Also save each chart, in RESULTS/charts.")
    ] = None,
) -> None:
    """Write report.html again, and its charts as files on request."""
    from simulator.report.page import write_report
    from simulator.report.pictures import save_charts

    stored = _opened(folder)
    pictures = [] if charts is None else save_charts(stored, folder / "charts", charts)
    print(write_report(stored, folder), *pictures, sep="\n")
