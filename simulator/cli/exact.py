"""The commands whose answers have no sampling error."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from simulator.api.answers import printed
from simulator.cli.options import AsJson, GameName, Load, Rules, assignments


def solve(
    name: GameName,
    rule: Rules = None,
    load: Load = None,
    as_json: AsJson = False,
) -> None:
    """Find best play for two, which the `optimal` bot then plays."""
    from simulator.api import questions

    answer = questions.solve(name, rules=assignments(rule), load=load)
    print(printed(answer, as_json))


def exact(
    name: GameName,
    a: Annotated[str, Argument(metavar="A", help="A bot, such as `hold_at(20)`.")],
    b: Annotated[str, Argument(metavar="B", help="Its rival. `optimal` also names A's habits.")],
    rule: Rules = None,
    load: Load = None,
    as_json: AsJson = False,
) -> None:
    """Calculate A's chance against B, with no sampling error."""
    from simulator.api import questions

    answer = questions.odds(name, a, b, rules=assignments(rule), load=load)
    print(printed(answer, as_json))


def advise(
    name: GameName,
    fields: Annotated[
        list[str],
        Argument(metavar="FIELD=VALUE...", help="Such as score=41 best_rival=49 total=22."),
    ],
    rule: Rules = None,
    load: Load = None,
    as_json: AsJson = False,
) -> None:
    """Show the best move in a position, and each choice's chance of winning."""
    from simulator.api import questions

    position = assignments(fields, "score=41")
    answer = questions.advise(name, position, rules=assignments(rule), load=load)
    print(printed(answer, as_json))


def turn(
    name: GameName,
    bot: Annotated[str, Argument(metavar="BOT", help="A bot, such as `hold_at(20)`.")],
    fields: Annotated[
        list[str] | None,
        Argument(metavar="[FIELD=VALUE...]", help="As for `advise`. By default, the first turn."),
    ] = None,
    rule: Rules = None,
    load: Load = None,
    as_json: AsJson = False,
) -> None:
    """Show one turn of a bot: the chance of each result, and what one more roll is worth."""
    from simulator.api import questions

    position = assignments(fields, "score=41")
    answer = questions.turn(name, bot, position, rules=assignments(rule), load=load)
    print(printed(answer, as_json))


def card(
    name: GameName,
    save: Annotated[Path | None, Option(metavar="FILE.py", help="Write it as a bot.")] = None,
    page: Annotated[Path | None, Option(metavar="FILE.html", help="Write a page to print.")] = None,
    rule: Rules = None,
    load: Load = None,
    as_json: AsJson = False,
) -> None:
    """Find rules of thumb to learn by heart, and how often they beat best play."""
    from simulator.api import questions

    answer = questions.card(name, save=save, page=page, rules=assignments(rule), load=load)
    print(printed(answer, as_json))
