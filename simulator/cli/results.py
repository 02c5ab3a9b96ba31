"""The commands that read a run's folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Folder = Annotated[Path, Argument(metavar="RESULTS", help="A folder that `run` wrote.")]


def replay(folder: Folder, game_number: Annotated[str, Argument(help="From 1.")]) -> None:
    """Tell one game roll by roll. This runs the bots that are stored with the results."""
    from simulator import replaying
    from simulator.config.values import whole

    print(replaying.replay(folder, whole("GAME_NUMBER", game_number, 1, 10**18)))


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
) -> None:
    """Write the tables for other tools."""
    from simulator.output.export import export_tables
    from simulator.storage.stored import read_stored

    to = to or folder / "export"
    print(*export_tables(read_stored(folder), to, format, semicolon, decimal_comma), sep="\n")


def report(
    folder: Folder,
    charts: Annotated[
        str | None, Option(metavar="png|svg", help="Also save each chart, in RESULTS/charts.")
    ] = None,
) -> None:
    """Write report.html again, and its charts as files on request."""
    from simulator.output.pictures import save_charts
    from simulator.output.report import write_report
    from simulator.storage.stored import read_stored

    stored = read_stored(folder)
    pictures = [] if charts is None else save_charts(stored, folder / "charts", charts)
    print(write_report(stored, folder), *pictures, sep="\n")


COMMANDS: list[Callable[..., None]] = [replay, report, export]
