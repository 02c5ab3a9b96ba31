"""Can a user's game, or a handicap, be played, and what is it like?"""

from collections.abc import Generator
from typing import Any

from simulator.checking.trials import (
    MAX_TURNS,
    SIZES,
    edge_changes,
    measures_of,
    reference_of,
    trial,
)
from simulator.config.house_rules import Rulebook, as_typed
from simulator.engine.counts import TURNS, UNFINISHED
from simulator.errors import InputError
from simulator.games.rules import flattened
from simulator.games.throws import BUSTS, WIPES
from simulator.workers.crew import Crew
from simulator.workers.jobs import Failed

_GAMES = 120_000


def game_lines(rulebook: Rulebook, crew: Crew) -> Generator[str, None, bool]:
    """The findings as they come. Returns whether it has passed."""
    rules = rulebook.rules({})
    throws = rules._throws
    ways = throws.ways(rules.dice)
    busts, wipes = (ways[offer] / ways.total() for offer in (BUSTS, WIPES))
    yield f"Legal: yes, for all {sum(len(throws.offer_of[n]) for n in throws.in_play):,} throws."
    yield "Rules: " + ", ".join(
        f"{name}={as_typed(value)}" for name, value in flattened(rules).items()
    )
    yield (
        f"A first throw busts {busts:.1%} of the time"
        + f", and wipes {wipes:.1%}" * bool(wipes)
        + "."
    )
    for name, change in edge_changes(rulebook.game):
        try:
            rulebook.rules({} if "dice" in change else change)  # few games suit any number
        except InputError as error:
            yield f"Warning: it is refused under the house rule {name}: {error}"
    return (yield from _in_play(rulebook, rules, crew))


def handicap_lines(rulebook: Rulebook, name: str, crew: Crew) -> Generator[str, None, bool]:
    passed = yield from _in_play(rulebook, rulebook.rules({"handicap": name}), crew)
    if passed:
        yield f"Legal: yes, in {rulebook.game.title}."
    return passed


def _in_play(rulebook: Rulebook, rules: Any, crew: Crew) -> Generator[str, None, bool]:
    bot = reference_of(rulebook.game)
    for players in (size for size in SIZES if len(rules._starts(size)) == size):
        job = trial(rulebook.game, rules, players, [bot], _GAMES)
        if isinstance(played := crew.submit(job).result(), Failed):
            yield f"Legal: no. {played.fault}"
            return False
        measures = measures_of(job, played)
        first = measures.seat_win_rates[0]
        low, high = first.rate_interval()
        yield (
            f"{players} players of {bot.name} take {measures.per_game(TURNS).value:.1f} turns, and "
            f"the first seat wins {first.value:.1%} ({low:.1%} to {high:.1%})."
        )
        if unfinished := measures.total(UNFINISHED):
            share = f"{unfinished:,} of {played.games:,}"
            yield f"Warning: {share} were unfinished after {MAX_TURNS:,} turns."
    return True
