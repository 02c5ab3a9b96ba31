"""The commands that play until they know the answer."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from simulator.cli.options import AsJson, GameName, Load, Rules, Seed

Margin = Annotated[str, Option(metavar="M", help="A gap in win rate too small to matter.")]
_MARGIN = "0.001"


def duel(
    name: GameName,
    a: Annotated[str, Argument(metavar="A", help="A bot, such as `hold_at(20)`.")],
    b: Annotated[str, Argument(metavar="B", help="Its rival.")],
    margin: Margin = _MARGIN,
    rule: Rules = None,
    load: Load = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Is A better than B? Play until the answer is known."""
    from simulator.arguments import assignments, match_of
    from simulator.duels.arena import Arena
    from simulator.duels.duel import duel
    from simulator.duels.evidence import margin_of
    from simulator.output.duels import duel_text, status_line
    from simulator.output.progress import Notices

    gap, notices = margin_of(margin), Notices()
    with (
        status_line() as show,
        match_of(name, assignments(rule), load, notices, seed=seed) as match,
    ):
        arena, bot = Arena(match, match.lookup.one_bot(b), notices, show), match.lookup.one_bot(a)
        found = duel(arena, bot, gap)
    arena.warn_of_unfinished()
    answer = {"verdict": found.verdict, "games": found.games, **asdict(found.rate)}
    print(json.dumps(answer) if as_json else duel_text(bot.name, arena.rival.name, found, gap))


def tune(
    name: GameName,
    bot: Annotated[str, Argument(metavar="BOT", help="A bot, with any parameters to keep fixed.")],
    against: Annotated[str, Option(metavar="BOT", help="The rival to beat.")],
    param: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUES", help="n=10..40, n=10..40:5 or n=10,20,40. Repeatable."),
    ] = None,
    margin: Margin = _MARGIN,
    rule: Rules = None,
    load: Load = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Find the parameters with which a bot wins most."""
    from simulator.arguments import assignments, match_of
    from simulator.duels.arena import Arena
    from simulator.duels.evidence import margin_of
    from simulator.duels.space import Space
    from simulator.duels.tune import tune
    from simulator.output.duels import status_line, tune_text
    from simulator.output.progress import Notices

    gap, params, notices = margin_of(margin), assignments(param, "n=10..40"), Notices()
    with (
        status_line() as show,
        match_of(name, assignments(rule), load, notices, seed=seed) as match,
    ):
        arena = Arena(match, match.lookup.one_bot(against), notices, show)
        space = Space(match.lookup, bot, params)
        found = tune(arena, space, gap)
    arena.warn_of_unfinished()
    answer = {"best": found.best, **asdict(found.rate)}
    print(json.dumps(answer) if as_json else tune_text(found, arena.rival.name, space.size, gap))


COMMANDS: list[Callable[..., None]] = [duel, tune]
