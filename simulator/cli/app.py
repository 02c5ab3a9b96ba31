"""The commands, as `--help` lists them."""

import threading
from collections.abc import Callable, Sequence
from typing import Annotated

import typer
from tqdm import tqdm

from simulator.cli import check, duel, exact, results, run, starting
from simulator.version import __version__

tqdm.set_lock(threading.RLock())  # its own lock starts a process, from Python 3.14 and on macOS
app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
_PANELS: dict[str, Sequence[Callable[..., object]]] = {
    "Tournaments": [run.run, results.replay, results.report, results.export, results.feedback],
    "Duels and balance": [duel.duel, duel.tune, duel.balance],
    "Exact answers for two": [exact.solve, exact.exact, exact.advise, exact.turn, exact.card],
    "Getting started": [
        starting.list_,
        starting.init,
        starting.new_bot,
        starting.new_game,
        check.check,
        starting.play,
    ],
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        _name = _command.__name__.strip("_").replace("_", "-")
        app.command(_name, rich_help_panel=_panel)(_command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"simulate {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Tournaments of dice games, your own included, between plain Python bots."""
