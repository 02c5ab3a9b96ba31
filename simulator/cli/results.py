"""The commands that read a run's folder."""

from pathlib import Path
from typing import Annotated

from typer import Argument

Folder = Annotated[Path, Argument(metavar="RESULTS", help="A folder that `run` wrote.")]


def replay(folder: Folder, game_number: Annotated[str, Argument(help="From 1.")]) -> None:
    """Tell one game roll by roll. This runs the bots that are stored with the results."""
    from simulator import replaying
    from simulator.config.values import whole

    print(replaying.replay(folder, whole("GAME_NUMBER", game_number, 1, 10**18)))
