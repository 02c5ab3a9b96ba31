"""What `solve`, `exact` and `advise` answer. A worker does the work, since users' code is asked."""

from collections.abc import Callable
from concurrent.futures import wait
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from simulator.arguments import Match
from simulator.config.entrants import Entrant
from simulator.errors import RunError
from simulator.exact.progress import WHOLE, Progress, unwatched
from simulator.places import SHIPPED_BOTS
from simulator.workers.jobs import Advise, Calculation, Compare, Solve

if TYPE_CHECKING:
    from simulator.exact.advice import Choice
    from simulator.exact.odds import Odds

LISTED_MISTAKES = 10
Bar = Callable[[str], AbstractContextManager[Progress]]  # takes a title


def _no_bar(title: str) -> AbstractContextManager[Progress]:
    return nullcontext(unwatched)


def first_player_wins(match: Match, bar: Bar = _no_bar) -> float:
    return float(_result(match, Solve(match.rules), bar("Solving")))


def choices_in(match: Match, fields: dict[str, str], bar: Bar = _no_bar) -> "list[Choice]":
    return list(_result(match, Advise(match.rules, fields), bar("Solving")))


def odds_between(match: Match, bot: Entrant, rival: Entrant, bar: Bar = _no_bar) -> "Odds":
    """The bot's chances, and against `optimal` its costliest choices."""
    are_optimal = [_is_optimal(match, entrant) for entrant in (bot, rival)]
    if any(are_optimal):
        first_player_wins(match, bar)  # here it has a bar, and no time limit as in `prepare`
    bots = [(entrant.name, entrant.recipe) for entrant in (bot, rival)]
    job = Compare(match.rules, bots, are_optimal, LISTED_MISTAKES)
    odds: Odds = _result(match, job, bar("Calculating"))
    return odds


def _is_optimal(match: Match, entrant: Entrant) -> bool:
    files = (SHIPPED_BOTS / f"optimal_{family}.py" for family in (match.game.families[0], "race"))
    return entrant.recipe.source is not None and entrant.recipe.source.path in files


def _result(match: Match, job: Calculation, bar: AbstractContextManager[Progress]) -> Any:
    with bar as show:
        future = match.crew.submit(job)
        while not wait([future], 0.1).done:
            if done := match.crew.progress:
                show(done / WHOLE)
        if isinstance(result := future.result(), RunError):
            raise result
    return result
