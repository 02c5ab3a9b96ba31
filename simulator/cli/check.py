"""`simulate check`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from simulator.bots.sources import is_python
from simulator.cli.options import Load
from simulator.errors import InputError


def check(
    path: Annotated[
        Path, Argument(help="A file of bots, games or handicaps, a folder of them, or a config.")
    ],
    game: Annotated[
        str | None, Option(help="Try the bots in this game, which may be your own.")
    ] = None,
    load: Load = None,
) -> None:
    """Check a bot, a game, a handicap or a config, without running a tournament."""
    if path.is_dir() or is_python(path):
        from simulator.bots.handins import handins_at
        from simulator.checking.file_check import check_file
        from simulator.output.progress import Notices

        if not (files := [h.path for h in handins_at(path) if h.source]):
            raise InputError(f"there is no Python file in {path}.")
        write, notices = partial(print, flush=True), Notices()
        passed = [
            check_file(f, len(files) == 1, game, [path, *(load or [])], write, notices)
            for f in files
        ]
    elif game or load:
        raise InputError("a config names its own game and files. Leave out `--game` and `--load`.")
    else:
        passed = [_check_config(path)]
    raise Exit(0 if all(passed) else 1)


def _check_config(file: Path) -> bool:
    from simulator.checking.config_check import plan_lines
    from simulator.config.locating import located
    from simulator.config.model import read_config
    from simulator.output.progress import Notices
    from simulator.tournament.hiring import crew_for
    from simulator.tournament.plan import plan_of

    notices = Notices()
    config, origin = read_config(located(file, notices.notice), {})
    with crew_for(config, None, notices) as crew:
        plan = plan_of(config, origin, crew, notices)
    print(*plan_lines(plan), sep="\n")
    return config.on_fault != "stop" or not any(entrant.fault for entrant in plan.entrants)
