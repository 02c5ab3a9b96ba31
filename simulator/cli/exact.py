"""The commands whose answers have no sampling error."""

import dataclasses
import json
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from simulator.cli.options import AsJson, GameName, Load, Rules

if TYPE_CHECKING:
    from simulator.arguments import Match


def solve(
    name: GameName,
    rule: Rules = None,
    load: Load = None,
    as_json: AsJson = False,
) -> None:
    """Find best play for two, which the `optimal` bot then plays."""
    from simulator.calculations import first_player_wins
    from simulator.output.exact import share_bar, solution_text

    with _match(name, rule, load) as match:
        wins = first_player_wins(match, share_bar)
    print(json.dumps({"first_player_wins": wins}) if as_json else solution_text(match.game, wins))


def exact(
    name: GameName,
    a: Annotated[str, Argument(metavar="A", help="A bot, such as `hold_at(20)`.")],
    b: Annotated[str, Argument(metavar="B", help="Its rival. `optimal` also lists A's mistakes.")],
    rule: Rules = None,
    load: Load = None,
    as_json: AsJson = False,
) -> None:
    """Calculate A's chance against B, with no sampling error."""
    from simulator.calculations import odds_between
    from simulator.output.exact import odds_text, share_bar

    with _match(name, rule, load) as match:
        bot, rival = match.sound_bot(a), match.sound_bot(b)
        odds = odds_between(match, bot, rival, share_bar)
    answer = {key: getattr(odds, key) for key in ("win_rate", "as_first", "as_second")}
    answer["mistakes"] = list(map(dataclasses.asdict, odds.mistakes))
    print(json.dumps(answer) if as_json else odds_text(match.game, bot.name, rival.name, odds))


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
    from simulator.arguments import assignments
    from simulator.calculations import choices_in
    from simulator.output.exact import advice_text, share_bar

    with _match(name, rule, load) as match:
        choices = choices_in(match, assignments(fields, "score=41"), share_bar)
    answer = {"best": choices[0].move, "choices": [choice._asdict() for choice in choices]}
    print(json.dumps(answer) if as_json else advice_text(choices))


def _match(name: str, rule: Rules, load: Load) -> "AbstractContextManager[Match]":
    from simulator.arguments import assignments, match_of
    from simulator.output.progress import Notices

    return match_of(name, assignments(rule), load, Notices(), workers=1)
