"""What the exact commands answer. A worker does the work, since users' code is asked."""

from collections.abc import Callable
from concurrent.futures import wait
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simulator.bots.loading.naming import Call
from simulator.bots.loading.recipe import Recipe
from simulator.bots.loading.sources import read_source
from simulator.commands.arguments import Match
from simulator.common.places import SHIPPED_BOTS
from simulator.errors import RunError
from simulator.exact.progress import WHOLE, Progress, unwatched
from simulator.planning.entrants import Entrant
from simulator.workers.jobs import Advise, Calculation, Compare, OneTurn, Solve
from simulator.workers.pool import Pool

if TYPE_CHECKING:
    from simulator.exact.advice import Choice
    from simulator.exact.odds import Odds
    from simulator.exact.one_turn import TurnResults

Bar = Callable[[str], AbstractContextManager[Progress]]  # takes a title


def no_bar(title: str) -> AbstractContextManager[Progress]:
    return nullcontext(unwatched)


def first_player_wins(match: Match, bar: Bar = no_bar) -> float:
    return float(result_of(match.pool, Solve(match.rules), bar("Solving")))


def choices_in(match: Match, fields: dict[str, str], bar: Bar = no_bar) -> "list[Choice]":
    return list(result_of(match.pool, Advise(match.rules, fields), bar("Solving")))


def odds_between(match: Match, bot: Entrant, rival: Entrant, bar: Bar = no_bar) -> "Odds":
    """The bot's chances, and against `optimal` its costliest choices."""
    are_optimal = [_is_optimal(match, entrant) for entrant in (bot, rival)]
    if any(are_optimal):
        first_player_wins(match, bar)  # here it has a bar, and no time limit as in `prepare`
    bots = [(entrant.name, entrant.recipe) for entrant in (bot, rival)]
    job = Compare(match.rules, bots, are_optimal)
    odds: Odds = result_of(match.pool, job, bar("Calculating"))
    return odds


def turn_of(match: Match, bot: Entrant, fields: dict[str, str], bar: Bar) -> "TurnResults":
    if _is_optimal(match, bot):
        first_player_wins(match, bar)
    job = OneTurn(match.rules, [(bot.name, bot.recipe)], fields)
    results: TurnResults = result_of(match.pool, job, bar("Calculating"))
    return results


def contender(match: Match, given: Any) -> Entrant:
    """The shipped `optimal` is known by its file, also where it is given as its class."""
    bot, cls = match.sound_bot(given), given if isinstance(given, type) else type(given)
    for file in _optimal_files(match):
        if cls.__module__ == f"simulator.strategies.{file.stem}":
            return Entrant(bot.name, Recipe(Call(cls.__name__), read_source(file)))
    return bot


def _is_optimal(match: Match, entrant: Entrant) -> bool:
    source = entrant.recipe.source
    return source is not None and source.path in _optimal_files(match)


def _optimal_files(match: Match) -> list[Path]:
    return [SHIPPED_BOTS / f"optimal_{family}.py" for family in (match.game.families[0], "race")]


def result_of(pool: Pool, job: Calculation, bar: AbstractContextManager[Progress]) -> Any:
    with bar as show:
        future = pool.submit(job)
        while not wait([future], 0.1).done:
            if done := pool.progress:
                show(done / WHOLE)
        if isinstance(result := future.result(), RunError):
            raise result
    return result
