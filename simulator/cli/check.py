"""`simulate check`."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from simulator.cli.options import AsJson, Load, Players, Rules, Seed, Workers
from simulator.errors import InputError


def check(
    path: Annotated[
        Path,
        Argument(help="A file of bots, games or handicaps, a folder or zip of them, or a config."),
    ],
    game: Annotated[
        str | None, Option(help="Try the bots in this game, which may be your own.")
    ] = None,
    against: Annotated[
        str | None,
        Option(metavar="BOT", help="Rate the bots against this one, in all other seats."),
    ] = None,
    players: Players = None,
    rule: Rules = None,
    load: Load = None,
    seed: Seed = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Check a bot, a game, a handicap, a class's hand-ins or a config, without a tournament."""
    from simulator.planning.handins import holds_handins

    keys = {"seed": seed, "workers": workers}
    if holds_handins(path):
        from simulator.commands.arguments import assignments
        from simulator.commands.check.path_check import check_path
        from simulator.commands.progress import Notices

        rules, write = assignments(rule), partial(print, flush=True)
        keys |= {"against": against, "players": players}
        passed = check_path(path, game, load or [], rules, keys, as_json, write, Notices())
    elif game or load or rule or against or players:
        cure = "Leave out `--game`, `--against`, `--players`, `--rule` and `--load`."
        raise InputError(f"a config names its own game, bots, rules and files. {cure}")
    else:
        passed = _check_config(path, keys, as_json)
    raise Exit(0 if passed else 1)


def _check_config(file: Path, keys: dict[str, Any], as_json: bool) -> bool:
    from simulator.commands.arguments import pool_for
    from simulator.commands.check.config_check import plan_data, plan_lines
    from simulator.commands.progress import Notices
    from simulator.config.locating import located
    from simulator.config.model import read_config
    from simulator.planning.plan import plan_of
    from simulator.tournament.idle import warn_of_idle_rules

    notices = Notices()
    config, origin = read_config(located(file, notices.notice), keys)
    with pool_for(config, None, notices) as pool:
        plan = plan_of(config, origin, pool, notices)
    plan.tell_left_out(notices)
    warn_of_idle_rules(plan, notices)
    passed = config.on_fault != "stop" or not any(entrant.fault for entrant in plan.entrants)
    if as_json:
        print(json.dumps({"passed": passed, **plan_data(plan)}, indent=1, default=repr))
    else:
        print(*plan_lines(plan), sep="\n")
    return passed
