"""The commands whose answers have no sampling error."""

import dataclasses
import json
from typing import Annotated

from typer import Argument

from simulator.cli.options import AsJson, GameName, Load, Rules, Unused
from simulator.errors import InputError


def solve(
    name: GameName,
    rule: Rules = None,
    _: Unused = None,
    as_json: AsJson = False,
) -> None:
    """Find best play for two, which the `optimal` bot then plays."""
    from simulator.exact.solutions import solution
    from simulator.lineup import game_and_rules
    from simulator.output.exact import share_bar, solution_text

    game, rules = game_and_rules(name, rule or [])
    with share_bar("Solving") as progress:
        wins = solution(rules, progress).first_player_wins
    print(json.dumps({"first_player_wins": wins}) if as_json else solution_text(game, wins))


def exact(
    name: GameName,
    a: Annotated[str, Argument(metavar="A", help="A bot, such as `hold_at(20)`.")],
    b: Annotated[str, Argument(metavar="B", help="Its rival. `optimal` also lists A's mistakes.")],
    rule: Rules = None,
    load: Load = None,
    as_json: AsJson = False,
) -> None:
    """Calculate A's chance against B, with no sampling error."""
    from simulator.exact.matchup import is_optimal, odds_between
    from simulator.exact.solutions import solution
    from simulator.lineup import game_and_rules, sound_entrants
    from simulator.output.exact import odds_text, share_bar
    from simulator.output.progress import Notices
    from simulator.workers.crew import local_crew
    from simulator.workers.jobs import Timeouts

    game, rules = game_and_rules(name, rule or [])
    notice = Notices().notice
    with local_crew(1, Timeouts(), lambda: None) as crew:
        bot, rival = (sound_entrants(game, [e], load or [], crew.survey, notice) for e in (a, b))
    if len(entrants := bot + rival) != 2:
        raise InputError("`exact` takes two bots. Name one as A and one as B.")
    if any(is_optimal(game, entrant) for entrant in entrants):
        with share_bar("Solving") as progress:
            solution(rules, progress)
    with share_bar("Calculating") as progress:
        odds = odds_between(game, rules, entrants, progress, notice)
    if as_json:
        print(json.dumps({"win_rate": odds.win_rate, **dataclasses.asdict(odds)}))
    else:
        print(odds_text(game, entrants[0].name, entrants[1].name, odds))


def advise(
    name: GameName,
    fields: Annotated[
        list[str],
        Argument(metavar="FIELD=VALUE...", help="Such as score=41 best_rival=49 total=22."),
    ],
    rule: Rules = None,
    _: Unused = None,
    as_json: AsJson = False,
) -> None:
    """Show the best move in a position, and each choice's chance of winning."""
    from simulator.exact import advice
    from simulator.lineup import assignments, game_and_rules
    from simulator.output.exact import advice_text, share_bar

    rules = game_and_rules(name, rule or [])[1]
    with share_bar("Solving") as progress:
        choices = advice.advise(rules, assignments(fields, "score=41"), progress)
    answer = {"best": choices[0].move, "choices": [choice._asdict() for choice in choices]}
    print(json.dumps(answer) if as_json else advice_text(choices))
