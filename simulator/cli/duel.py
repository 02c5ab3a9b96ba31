"""The commands that play until they know the answer."""

from typing import Annotated

from typer import Argument, Option

from simulator.api.answers import printed
from simulator.cli.options import AsJson, GameName, Load, Players, Rules, Seed, Workers, assignments
from simulator.commands.duels import MARGIN, SIZES

Margin = Annotated[str, Option(metavar="M", help="A gap in win rate too small to matter.")]
_MARGIN, _SIZES = str(MARGIN), ",".join(map(str, SIZES))


def duel(
    name: GameName,
    a: Annotated[str, Argument(metavar="A", help="A bot, such as `hold_at(20)`.")],
    b: Annotated[str, Argument(metavar="B", help="Its rival.")],
    players: Players = None,
    margin: Margin = _MARGIN,
    rule: Rules = None,
    load: Load = None,
    seed: Seed = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Is A better than B? Play until the answer is known."""
    from simulator.api import questions

    answer = questions.duel(
        name,
        a,
        b,
        players=players,
        margin=margin,
        rules=assignments(rule),
        load=load,
        seed=seed,
        workers=workers,
    )
    print(printed(answer, as_json))


def tune(
    name: GameName,
    bot: Annotated[str, Argument(metavar="BOT", help="A bot, with any parameters to keep fixed.")],
    against: Annotated[str, Option(metavar="BOT", help="The rival to beat.")],
    param: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUES", help="n=10..40, n=10..40:5 or n=10,20,40. Repeatable."),
    ] = None,
    players: Players = None,
    margin: Margin = _MARGIN,
    rule: Rules = None,
    load: Load = None,
    seed: Seed = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Find the parameters with which a bot wins most."""
    from simulator.api import questions

    answer = questions.tune(
        name,
        bot,
        against,
        assignments(param, "n=10..40"),
        players=players,
        margin=margin,
        rules=assignments(rule),
        load=load,
        seed=seed,
        workers=workers,
    )
    print(printed(answer, as_json))


def balance(
    name: GameName,
    players: Annotated[str, Option(metavar="N,N", help="The table sizes.")] = _SIZES,
    bot: Annotated[
        str | None,
        Option("--bot", metavar="BOT", help="Plays every seat; by default the reference bot."),
    ] = None,
    margin: Margin = _MARGIN,
    rule: Rules = None,
    load: Load = None,
    seed: Seed = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Find the starting scores that make the seats fairest."""
    from simulator.api import questions

    answer = questions.balance(
        name,
        players=players,
        bot=bot,
        margin=margin,
        rules=assignments(rule),
        load=load,
        seed=seed,
        workers=workers,
    )
    print(printed(answer, as_json))
