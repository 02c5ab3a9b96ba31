"""Check whatever a path holds, and say what is found."""

import json
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from simulator.bots.loading.sources import is_python
from simulator.bots.notebooks import is_notebook
from simulator.commands.check.crews import Crews
from simulator.commands.check.file_check import Checker, Games
from simulator.commands.check.folder_check import check_all, check_students, lines_of, tally_of
from simulator.commands.check.trials import Terms
from simulator.common.observer import Observer
from simulator.config.model import read_config
from simulator.errors import InputError
from simulator.planning.receipts import NO_BOT
from simulator.planning.students import students_in
from simulator.workers.jobs import Timeouts
from simulator.workers.pool import Pool, local_pool, usable_cores


def check_path(
    path: Path,
    game: str | None,
    load: list[Path],
    rules: Mapping[str, Any],
    keys: Mapping[str, Any],
    as_json: bool,
    write: Callable[[str], None],
    observer: Observer,
) -> bool:
    """Whether all is legal, and every bot reproducible. `keys` are a config's, such as `seed`."""
    config, _ = read_config(None, {"game": game or "pig", "strategies": [], **keys})
    is_one_file = (is_python(path) or is_notebook(path)) and not path.is_dir()
    size = 1 if is_one_file or config.workers == 0 else config.workers or usable_cores()
    with ExitStack() as stack:

        def pool_of(workers: int) -> Pool:
            pool = local_pool(0 if config.workers == 0 else workers, Timeouts(), observer.compiling)
            return stack.enter_context(pool)

        pools = [pool_of(1) for _ in range(size)]
        second = pool_of(1 + size // 4)  # which only looks things up and repeats a few games
        crews = stack.enter_context(closing(Crews(pools)))
        pools[0].warm_up()
        second.warm_up()
        games = Games(game, [path, *load], second, observer.notice)
        terms = Terms(rules, config.seed or 0, not is_one_file, config.players[0], config.against)
        checker = Checker(games, terms, second)
        if is_one_file and not as_json:
            checker = checker._replace(write=write)
        files = []
        students = [] if is_one_file else students_in([games.handins])
        by_student = any(student.has_a_site for student in students)
        check = check_students if by_student else check_all
        for found, student in check(checker, crews, students):
            files.append(found)
            if found[0].status != "skipped" and not is_one_file and not as_json:
                write("\n".join(lines_of(found, student)))
    every = [findings for found in files for findings in found]
    if all(findings.status == "skipped" for findings in every):
        raise InputError(f"there is no Python file in {path}.")
    if as_json:
        write(json.dumps([findings.as_data() for findings in every], indent=1))
    elif not is_one_file:
        write(tally_of(files, "student" if by_student else "file"))
    if is_one_file and every[0].status == NO_BOT:
        raise InputError(f"{path} has no bot: {every[0].message}")
    return all(findings.passed for findings in every)
