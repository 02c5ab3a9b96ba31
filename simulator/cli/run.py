"""`simulate run`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from simulator.cli.options import Seed, Workers


def run(
    config: Annotated[Path, Argument(help="A YAML file, such as configs/pig_league.yaml.")],
    games: Annotated[str | None, Option(metavar="N", help="Games at each table.")] = None,
    seed: Seed = None,
    workers: Workers = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default results/<config's name>.")
    ] = None,
    no_compile: Annotated[bool, Option("--no-compile", help="Run every bot as Python.")] = False,
    quiet: Annotated[bool, Option("--quiet", help="No progress bar and no notices.")] = False,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Play on this Dask cluster.")
    ] = None,
) -> None:
    """Play a tournament, or resume it."""
    out = out or Path("results", config.stem)
    try:
        from simulator.commands.progress import observer_for
        from simulator.commands.run import Options, run_config

        keys = {"games": games, "seed": seed, "workers": workers}
        options = Options(out, not no_compile, scheduler)
        stored = run_config(config, keys, options, observer_for(quiet))
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to resume.", file=sys.stderr)
        raise
    from simulator.report.summary import summary_of

    print(f"{summary_of(stored)}\n\nTables and report.html are in {out}")
