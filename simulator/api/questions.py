"""The questions that need no tournament, as Python functions. Their commands only print them.

A game, a bot or a handicap is a name, a class or an instance. `rules` has the house rules, and
`load` the files or folders in which names are looked up. `workers=0` does everything in this
process, and `quiet` leaves out progress and notices. All raise `InputError` for bad input, and
`RunError` if a bot fails.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from simulator.api.answers import (
    Advice,
    Chances,
    Choice,
    HeadStart,
    HeadStarts,
    Result,
    RulesOfThumb,
    Solution,
    Tuning,
    TurnPoints,
    Verdict,
)
from simulator.commands import solve as calculations
from simulator.commands.arguments import Paths, match_of
from simulator.commands.card import make_card
from simulator.commands.duels import MARGIN, SIZES
from simulator.commands.duels.arena import Arena
from simulator.commands.duels.balance import Balanced
from simulator.commands.duels.balance import balance as find_fairest
from simulator.commands.duels.duel import duel as play_duel
from simulator.commands.duels.evidence import margin_of
from simulator.commands.duels.seats import Seats
from simulator.commands.duels.space import Space
from simulator.commands.duels.text import balance_text, duel_text, status_line, tune_text
from simulator.commands.duels.tune import tune as find_best
from simulator.commands.progress import observer_for
from simulator.commands.solve_text import (
    advice_text,
    odds_text,
    share_bar,
    solution_text,
    typed_fields,
)
from simulator.commands.turn_text import turn_text
from simulator.config.values import shown
from simulator.errors import InputError

Rules = Mapping[str, Any] | None
Whole = int | str | None


def duel(
    game: Any,
    a: Any,
    b: Any,
    *,
    players: Whole = 2,
    margin: float | str = MARGIN,
    rules: Rules = None,
    load: Paths = None,
    seed: Whole = None,
    workers: Whole = None,
    quiet: bool = False,
) -> Verdict:
    """Is `a` better than `b`? Play until that is known, or they are even to within `margin`."""
    gap, observer = margin_of(margin), observer_for(quiet)
    keys = {"players": _one_size(players), "seed": seed, "workers": workers}
    with status_line(quiet) as show, match_of(game, rules, load, observer, **keys) as match:
        arena, bot = Arena(match, match.sound_bot(b), observer, show), match.sound_bot(a)
        found = arena.audited(lambda: play_duel(arena, bot, gap))
    arena.warn_of_unfinished(arena.unfinished_as)
    text = duel_text(bot.name, arena.rival.name, found, gap, arena.players)
    return Verdict(text, found.verdict, found.games, **asdict(found.rate))


def tune(
    game: Any,
    bot: Any,
    against: Any,
    params: Mapping[str, Any] | None = None,
    *,
    players: Whole = 2,
    margin: float | str = MARGIN,
    rules: Rules = None,
    load: Paths = None,
    seed: Whole = None,
    workers: Whole = None,
    quiet: bool = False,
) -> Tuning:
    """Find the parameters with which `bot` wins most against one rival.

    `params` has the values to try for each: a range, a list, or text such as `"10..40:5"`.
    """
    gap, observer = margin_of(margin), observer_for(quiet)
    keys = {"players": _one_size(players), "seed": seed, "workers": workers}
    with status_line(quiet) as show, match_of(game, rules, load, observer, **keys) as match:
        arena = Arena(match, match.sound_bot(against), observer, show)
        space = Space(match.lookup, bot, params)
        found = arena.audited(lambda: find_best(arena, space, gap))
    arena.warn_of_unfinished(arena.unfinished_as)
    text = tune_text(found, arena.rival.name, space.size, arena.players)
    return Tuning(text, found.best, **asdict(found.rate))


def balance(
    game: Any,
    *,
    players: int | str | Iterable[int] = SIZES,
    bot: Any = None,
    margin: float | str = MARGIN,
    rules: Rules = None,
    load: Paths = None,
    seed: Whole = None,
    workers: Whole = None,
    quiet: bool = False,
) -> HeadStarts:
    """Find the starting scores that make a race's seats fairest: one answer for each table size.

    `bot` plays every seat, and is by default the game's reference bot.
    """
    gap, observer = margin_of(margin), observer_for(quiet)
    keys = {"players": _sizes(players), "seed": seed, "workers": workers}
    with status_line(quiet) as show, match_of(game, rules, load, observer, **keys) as match:
        if not match.game.is_race:
            raise InputError(
                f"{match.game.title} has no scores, so there is no head start to find. Nor does it "
                "need one: the dice choose who leads each round, so no seat has an edge."
            )
        player = match.sound_bot(match.game.reference_bot if bot is None else bot)
        seats = Seats(match, player, observer, show)
        sizes = match.config.players
        found = seats.audited(lambda: [find_fairest(seats, match.rules, n, gap) for n in sizes])
    seats.warn_of_unfinished("no seat's win")

    def answer(one: Balanced) -> HeadStart:
        text = balance_text(match.game, match.rules, player.name, [one])
        return HeadStart(text, len(one.starts), list(one.starts), one.before.value, *one.after)

    return HeadStarts(balance_text(match.game, match.rules, player.name, found), map(answer, found))


def _one_size(players: Whole) -> list[Any] | None:
    """A config would take a list of sizes. Within another list, it is refused."""
    return None if players is None else [players]


def _sizes(players: Any) -> Any:
    if isinstance(players, str):
        return [size for size in re.split(r"[,\s]+", players.strip("[] ")) if size]
    return list(players) if isinstance(players, Iterable) else players


def solve(
    game: Any, *, rules: Rules = None, load: Paths = None, workers: Whole = 1, quiet: bool = False
) -> Solution:
    """Find best play for two, which the `optimal` bot then plays."""
    with match_of(game, rules, load, observer_for(quiet), workers=workers) as match:
        wins = calculations.first_player_wins(match, _bar(quiet))
    return Solution(solution_text(match.game, wins), wins)


def odds(
    game: Any,
    a: Any,
    b: Any,
    *,
    rules: Rules = None,
    load: Paths = None,
    workers: Whole = 1,
    quiet: bool = False,
) -> Chances:
    """Calculate the chance that `a` beats `b`, and against `optimal` its habits and mistakes."""
    with match_of(game, rules, load, observer_for(quiet), workers=workers) as match:
        bot, rival = (calculations.contender(match, given) for given in (a, b))
        found = calculations.odds_between(match, bot, rival, _bar(quiet))
    text = odds_text(match.game, bot.name, rival.name, found)
    return Chances(
        text, found.win_rate, found.as_first, found.as_second, found.mistakes, found.habits
    )


def advise(
    game: Any,
    position: Mapping[str, Any] | None = None,
    *,
    rules: Rules = None,
    load: Paths = None,
    workers: Whole = 1,
    quiet: bool = False,
    **fields: Any,
) -> Advice:
    """The best move in a position, and each choice's chance of winning.

    Give the position's fields as keywords, as in `score=41, best_rival=49, total=22`, or as a dict.
    """
    typed = _typed(position, fields)
    with match_of(game, rules, load, observer_for(quiet), workers=workers) as match:
        choices = calculations.choices_in(match, typed, _bar(quiet))
    listed = [Choice(choice.move, choice.win_rate) for choice in choices]
    return Advice(advice_text(choices), choices[0].move, listed)


def turn(
    game: Any,
    bot: Any,
    position: Mapping[str, Any] | None = None,
    *,
    rules: Rules = None,
    load: Paths = None,
    workers: Whole = 1,
    quiet: bool = False,
    **fields: Any,
) -> TurnPoints:
    """The chance of each number of points that one turn of `bot` adds to its score.

    The turn is the game's first, unless a position is given as for `advise`.
    """
    typed = _typed(position, fields)
    with match_of(game, rules, load, observer_for(quiet), workers=workers) as match:
        if not match.game.is_race:
            raise InputError(
                f"a turn of {match.game.title} ends in a hand, not in points. "
                "`simulate advise` shows what each move in it is worth."
            )
        player = calculations.contender(match, bot)
        found = calculations.turn_of(match, player, typed, _bar(quiet))
    results = [Result(*result) for result in found.chances.items()]
    return TurnPoints(turn_text(player.name, typed, found), results, found.mean)


def card(
    game: Any,
    *,
    save: str | Path | None = None,
    page: str | Path | None = None,
    rules: Rules = None,
    load: Paths = None,
    workers: Whole = 1,
    quiet: bool = False,
) -> RulesOfThumb:
    """Find rules of thumb for a race, and exactly how often they beat `optimal`.

    `save` is a file in which to write them as a bot, and `page` one for a page to print.
    """
    with match_of(game, rules, load, observer_for(quiet), workers=workers) as match:
        return RulesOfThumb(*make_card(match, rules or {}, save, page, _bar(quiet)))


def _typed(position: Any, fields: Mapping[str, Any]) -> dict[str, str]:
    if not isinstance(position, Mapping | None):
        raise InputError(f"give the position as fields, such as `score=41`, not {shown(position)}.")
    return typed_fields({**(position or {}), **fields})


def _bar(quiet: bool) -> calculations.Bar:
    return calculations.no_bar if quiet else share_bar
