"""Warnings of house rules and handicaps that have no effect."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from simulator.bots.loading.recipe import Recipe
from simulator.common.observer import Observer
from simulator.engine.setting import Setting
from simulator.games import GAMES, Game
from simulator.games.board import SETTLE
from simulator.games.race_game import RaceGame
from simulator.planning.entrants import Entrant
from simulator.planning.house_rules import as_typed
from simulator.planning.plan import Plan
from simulator.workers.jobs import WatchHandicap
from simulator.workers.pool import Pool

_SHIPPED_RULES = {name for game in GAMES.values() for name in game.house_rules}
_READS_ANY = r"\b(getattr|vars|__dict__|attrgetter|asdict|astuple|eval)\b"
_MOST_WATCHED, _FEWEST_WATCHED = 2_000, 100  # games
_WATCH_SECONDS = 10

Table = tuple[Setting, list[Entrant], int]  # with how many games it plays


def warn_of_idle_rules(plan: Plan, observer: Observer) -> None:
    for warning in idle_rules(plan):
        observer.notice(f"Warning: {warning}")


def idle_rules(plan: Plan) -> Iterator[str]:
    """Those that cannot matter in any variant that sets them, whatever the dice and the bots do."""
    game, variants = plan.game, plan.variants.values()
    if not game.is_race:
        return
    reasons = [(rules, _reasons(rules)) for rules in variants]
    for name in (name for name in game.house_rules if name not in game.read):
        # A shipped game's own defaults are nobody's slip.
        usual = getattr(RaceGame if isinstance(game.scorer, Recipe) else game.scorer, name, None)
        found = [(rules, why.get(name)) for rules, why in reasons if getattr(rules, name) != usual]
        if _is_added(game, name):
            said = f"nothing in the game reads the house rule `{name}`. Use it, or remove it."
        elif found and all(why for _, why in found) and name not in game.own_names:
            said = f"`{name}: {as_typed(getattr(found[0][0], name))}` has no effect {found[0][1]}."
        else:
            continue
        if not any(_may_read(recipe, name) for recipe in plan.recipes):
            yield said


def _reasons(rules: Any) -> dict[str, str]:
    """For each rule of every race that the others leave nothing to do."""
    race, settles = rules._race, SETTLE in rules._throws.rulings
    may_fall = (race.bust_limit and race.bust_penalty) or rules._handicap or settles
    cases = [
        ("bust_limit", not (race.bust_penalty or rules._referees), "without a `bust_penalty`"),
        ("bust_penalty", not race.bust_limit, "without a `bust_limit`"),
        ("lowest_score", not may_fall, "where nothing takes points away"),
        ("entry", 0 < rules.entry <= rules.least_bank, "where `least_bank` is as high"),
        ("catch ties", rules.catch_up == "none" and not settles, "under `catch_up: none`"),
        ("target finish catch ties", race.rounds, "under `rounds`"),
    ]
    return {name: why for names, is_idle, why in cases if is_idle for name in names.split()}


def _is_added(game: Game, name: str) -> bool:
    return name in game.own_names or name not in _SHIPPED_RULES


def _may_read(recipe: Recipe, name: str) -> bool:
    if not recipe.source:
        return name.encode() in recipe.pickled
    use = re.compile(rf"(\.|__init__\([^)]*\b){name}\b|{_READS_ANY}".encode())
    return any(map(use.search, recipe.source.files.values()))


def idle_handicaps(tables: Iterable[Table], pool: Pool) -> Iterator[str]:
    """The first games at these tables are played again, until the handicap changes a score."""
    by_handicap: dict[str, list[Table]] = {}
    for table in tables:
        if table[0].game.is_race and table[0].rules._handicap:
            by_handicap.setdefault(table[0].rules.handicap, []).append(table)
    for name, its in by_handicap.items():
        if (games := _games_unchanged(its, pool)) >= _FEWEST_WATCHED:
            yield (
                f"the handicap `{name}` changed no score in a sample of {games:,} games. "
                "Either its case does not come up, or it would change a bank that crosses the "
                "line or catches up, which always stands."
            )


def _games_unchanged(tables: list[Table], pool: Pool) -> int:
    """0 as soon as one is changed."""
    sample, unchanged = tables[:: math.ceil(len(tables) / _FEWEST_WATCHED)], 0
    for setting, bots, games in sample:
        recipes, names = [bot.recipe for bot in bots], [bot.name for bot in bots]
        games, seconds = min(games, _MOST_WATCHED // len(sample)), _WATCH_SECONDS / len(sample)
        job = WatchHandicap(setting, recipes, names, 0, games=games, seconds=seconds)
        if not isinstance(found := pool.submit(job).result(), int) or not found:
            return 0
        unchanged += found
    return unchanged
