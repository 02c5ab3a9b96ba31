"""`simulator.run` and `simulator.load`."""

import os
import warnings
from pathlib import Path
from typing import Any

from simulator.api.results import Results
from simulator.commands.progress import observer_for
from simulator.commands.run import Options, run_config
from simulator.storage.stored import read_stored


def run(
    config: str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    no_compile: bool = False,
    quiet: bool = False,
    scheduler: str | None = None,
    **keys: Any,
) -> Results:
    """Play a tournament: that of a config file, of config keys, or of both, where the keys win.

    Files are written only with `out`. Raises `InputError` for bad input, and `RunError` if the
    run fails, as it does when a bot faults under `on_fault="stop"`.
    """
    options = Options(None if out is None else Path(out), not no_compile, scheduler)
    file = None if config is None else Path(config)
    return Results(run_config(file, keys, options, observer_for(quiet)))


def load(folder: str | os.PathLike[str]) -> Results:
    """Open the results that a run wrote. Warns if they may be wrong."""
    stored = read_stored(Path(folder))
    for doubt in stored.doubts:
        warnings.warn(doubt, stacklevel=2)
    return Results(stored)
