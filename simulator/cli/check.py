"""`simulate check`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from simulator.cli.options import AsJson, Load, Players, Rules, Seed, Workers, assignments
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
    from simulator.commands.progress import Notices
    from simulator.planning.handins import holds_handins

    keys = {"seed": seed, "workers": workers}
    if holds_handins(path):
        from simulator.commands.check.path_check import check_path

        rules, write = assignments(rule), partial(print, flush=True)
        keys |= {"against": against, "players": players}
        passed = check_path(path, game, load or [], rules, keys, as_json, write, Notices())
    elif game or load or rule or against or players:
        cure = "Leave out `--game`, `--against`, `--players`, `--rule` and `--load`."
        raise InputError(f"a config names its own game, bots, rules and files. {cure}")
    else:
        from simulator.commands.check.config_check import check_config

        passed = check_config(path, keys, as_json, print, Notices())
    raise Exit(0 if passed else 1)
