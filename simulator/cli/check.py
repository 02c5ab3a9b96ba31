"""`simulate check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from simulator.bots.sources import is_python
from simulator.errors import InputError


def check(
    path: Annotated[Path, Argument(help="A bot file, a folder of them, or a config.")],
) -> None:
    """Check a bot or a config without running the tournament."""
    if path.is_dir() or is_python(path):
        from simulator.bots.catalog import bot_files

        if not (files := bot_files(path)):
            raise InputError(f"there is no Python file in {path}.")
        passed = [_check_bots(file, alone=len(files) == 1) for file in files]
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


def _check_bots(file: Path, alone: bool) -> bool:
    from simulator.checking.file_check import check_file
    from simulator.output.progress import Notices

    return check_file(file, alone, lambda line: print(line, flush=True), Notices().compiling)
