"""From two entrants to their exact chances."""

from collections.abc import Callable, Sequence
from typing import Any

from simulator.bots.faults import BotFailed
from simulator.bots.muting import muted
from simulator.config.entrants import Entrant
from simulator.errors import RunError
from simulator.exact.odds import Odds, exact_odds
from simulator.exact.progress import Progress
from simulator.exact.watchdog import watched
from simulator.exact.witness import Witness
from simulator.games.game import Game
from simulator.places import SHIPPED_BOTS
from simulator.workers.jobs import Timeouts

LISTED_MISTAKES = 10


def is_optimal(game: Game, entrant: Entrant) -> bool:
    source = entrant.recipe.source
    return source is not None and source.path == SHIPPED_BOTS / f"optimal_{game.name}.py"


def odds_between(
    game: Game,
    rules: Any,
    entrants: Sequence[Entrant],
    progress: Progress,
    notice: Callable[[str], None],
) -> Odds:
    """The first entrant's chances, and against `optimal` its costliest choices."""
    lists_mistakes = [is_optimal(game, entrant) for entrant in entrants] == [False, True]
    with muted():
        bot, rival = witnesses = [_witness(game, rules, entrant) for entrant in entrants]
        for witness in witnesses:
            if witness.why_slow:
                notice(f"`{witness.name}` runs as Python, which is slower: {witness.why_slow}.")
        mistakes = LISTED_MISTAKES * lists_mistakes
        return watched(
            lambda: exact_odds(rules, bot, rival, mistakes, progress), witnesses, Timeouts().bot
        )


def _witness(game: Game, rules: Any, entrant: Entrant) -> Witness:
    try:
        return Witness(game, entrant.name, entrant.recipe.prepared(rules, 2), rules)
    except BotFailed as failure:
        if isinstance(failure.__cause__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise RunError(f"`{entrant.name}` failed: {failure.fault}") from None
