"""The `simulate` command. Each command imports what it needs when it runs, to start quickly."""

import atexit
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Annotated

import typer
from tqdm import tqdm

from simulator.cli import check, duel, exact, results, run, starting
from simulator.errors import InputError, RunError
from simulator.version import __version__

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
_PANELS: dict[str, Sequence[Callable[..., object]]] = {
    "Tournaments": [run.run, results.replay, results.report, results.export, results.feedback],
    "Duels and balance": [duel.duel, duel.tune, duel.balance],
    "Exact answers for two": [exact.solve, exact.exact, exact.advise],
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


def main() -> None:
    # Importing is most of a short run. Idle threads and hunts for garbage add a third to it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    tqdm.set_lock(threading.RLock())  # its own lock starts a process, from Python 3.14 and on macOS
    for name in ("SIGTERM", "SIGBREAK"):  # the second is Ctrl-Break, on Windows
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app()
    except (InputError, RunError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else FAILED)
    except MemoryError:
        print("Error: there is not enough memory.", file=sys.stderr)
        sys.exit(FAILED)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
