"""Short runs of a bot against the game's reference bot, or against itself."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from simulator.analysis.measures import Measures
from simulator.bots.loading.naming import Call
from simulator.bots.loading.recipe import Recipe
from simulator.bots.loading.sources import read_source
from simulator.bots.players.player import PYTHON, PlayMode
from simulator.common.places import SHIPPED_BOTS
from simulator.engine.counts import Counts
from simulator.engine.setting import Setting
from simulator.errors import InputError
from simulator.games import Game
from simulator.games.board import MAX_PLAYERS
from simulator.games.house_ruling import graph_rules
from simulator.games.rules import BILLION
from simulator.planning.entrants import Entrant
from simulator.planning.house_rules import Rulebook, as_typed
from simulator.planning.schedule import Heat, table_against
from simulator.tournament.sample import sample_of_tables
from simulator.workers.jobs import Failed, Play, Played, Weigh
from simulator.workers.pool import Pool

MAX_TURNS = 2_000
_SIZES = 2, 3, MAX_PLAYERS
_PARTNERS: list[dict[str, Any]] = [{}, {"catch_up": "none"}, {"catch": "beat"}]  # some rules need
_MANY_THROWS = 50_000
_PATIENCE = 8  # seconds, for the games that give a figure
_LINE_SECONDS = 1e-7  # roughly, as Python
_FAST = 100  # times as quick
_SLACK = 5  # a clock stops games that take so many times the seconds that they were given
FEWER = 40  # times as few games are played, where all would take too long
BY_THE_CLOCK = "It is so slow that a clock cut its games short, so a seed may not give this again."


def shipped_bot(file: str, name: str) -> Entrant:
    """The shipped one, whatever a folder of the user's may hide it with."""
    source = read_source(SHIPPED_BOTS / f"{file}.py")
    return Entrant(name, Recipe(Call(source.class_names[0]), source))


def reference_of(game: Game) -> Entrant:
    return shipped_bot(game.reference_bot, game.reference_bot)


class Terms(NamedTuple):
    rules: Mapping[str, Any]  # as they were given
    seed: int
    is_brief: bool  # one file of many, so there is no time for the story of a game
    players: int = 2
    against: str | None = None


class Trials:
    def __init__(self, rulebook: Rulebook, terms: Terms) -> None:
        self.rulebook, self.game, self.terms = rulebook, rulebook.game, terms
        self.rules = rulebook.rules(terms.rules)
        is_race = self.game.is_race
        sizes = sorted({*_SIZES, terms.players})
        self.sizes = [n for n in sizes if not is_race or len(self.rules._starts(n)) == n]

    def job(
        self,
        rules: Any,
        players: int,
        bots: list[Entrant],
        games: int,
        mode: PlayMode | None = None,
    ) -> Play:
        """The first bot in this mode, and the last in all the other seats."""
        setting = Setting(self.game, rules, players, self.terms.seed, True, MAX_TURNS)
        recipes = dict(enumerate(bot.recipe for bot in bots))
        table = table_against(0, len(bots) - 1, players)
        return Play(setting, 2, recipes, {0: mode or PlayMode()}, {0: table}, 0, games)

    def edge_rules(self) -> Iterator[tuple[str, Any]]:
        """Those that can be played."""
        for name, change in self.edge_changes():
            for partner in (one for one in _PARTNERS if self._is_quick(one)):
                with suppress(InputError):
                    rules = self.rulebook.rules(partner | change, self.rules)
                    yield name + "".join(f" with {k}={v}" for k, v in partner.items()), rules
                    break

    def edge_changes(self) -> Iterator[tuple[str, dict[str, Any]]]:
        return (edge for edge in _edge_changes(self.game) if self._is_quick(edge[1]))

    def _is_quick(self, change: dict[str, Any]) -> bool:
        """A large graph takes seconds to find again for each rule that bears on it."""
        throws = self.rules._throws if self.game.is_race else None
        is_large = throws and throws.has_state and throws.first_throw[-1] > _MANY_THROWS
        return not is_large or graph_rules(change, self.game.read) == graph_rules({})


class Pacer:
    """Fits a job's games to a time. It goes by the lines that they run, so that a seed repeats.

    Time that is spent in a library or asleep runs no lines, and only then does a clock decide.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool, self._lines = pool, dict[Any, int]()
        self.clocked = 0.0  # seconds for a game, once a clock has stopped any
        self._quickest = math.inf  # seconds for a game, in any trial

    def trial(self, job: Play, seconds: float) -> Played | Failed:
        """As many of its games as Python has time for."""
        if isinstance(each := self._seconds_each(job, is_slow=True), Failed):
            return each
        games = max(2, int(seconds / each)) if job.last * each > seconds else job.last
        result = self._play(replace(job, last=games, seconds=_SLACK * max(seconds, 1)))
        if isinstance(result, Played):
            self._quickest = min(self._quickest, result.seconds / result.games)
        return result

    def whole(self, job: Play) -> tuple[Play, Played | Failed]:
        """All its games, or else all of far fewer, in whole deals."""
        players, games = job.setting.players, job.last
        if isinstance(first := self._play(replace(job, last=players)), Failed):
            return job, first
        if job.modes[0].way == PYTHON and self._quickest * games > _SLACK * _PATIENCE:
            self.clocked = max(self.clocked, self._quickest)  # no need to wait for the clock
        is_slow = any(mode.why_slow for mode in first.modes.values())
        if isinstance(each := self._seconds_each(job, is_slow), Failed):
            return job, each
        while games >= 2 * FEWER and games * each > _PATIENCE:
            games //= FEWER
        games += -games % players
        seconds = _SLACK * _PATIENCE if games >= 2 * FEWER else math.inf
        job = replace(job, last=games, seconds=seconds, sample={0: sample_of_tables(1, games)})
        if isinstance(result := self._play(job), Played) and result.games < games:
            return self.whole(replace(job, last=games // FEWER))
        return job, result

    def _play(self, job: Play) -> Played | Failed:
        result: Played | Failed = self._pool.submit(job).result()
        if isinstance(result, Played) and result.games < job.last:
            self.clocked = result.seconds / result.games
        return result

    def _seconds_each(self, job: Play, is_slow: bool) -> float | Failed:
        recipes = tuple(job.recipes[entrant] for entrant in job.tables[0])
        if (table := tuple(recipe.identity for recipe in recipes)) not in self._lines:
            lines = self._pool.submit(Weigh(job.setting, recipes, [""] * len(recipes), 0)).result()
            if isinstance(lines, Failed):
                return lines
            self._lines[table] = lines
        as_python = self._lines[table] * _LINE_SECONDS
        return max(as_python, self.clocked) if is_slow else as_python / _FAST


def measures_of(job: Play, played: Played) -> Measures:
    heat = Heat("", job.setting, [tuple(job.tables[0])], max(played.games, job.setting.players), 0)
    return Measures(heat, _added([played]), ["", ""])


def _added(results: list[Played]) -> Counts:
    counts = Counts(2, MAX_TURNS)
    for played in results:
        counts.add(played.increase)
    return counts


def same_counts(expected: Played, found: list[Any]) -> bool:
    is_played = all(isinstance(result, Played) for result in found)
    return is_played and np.array_equal(_added([expected]).all, _added(found).all)


def _edge_changes(game: Game) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each rule in turn at each of its other choices, or at its least and at twice its default."""
    for name, rule in game.house_rules.items():
        choices: Any = (True, False) if rule.kind == "switch" else rule.choices
        if rule.kind == "whole":
            least = 0 if rule.limits.least == -BILLION else rule.limits.least
            usual = least if rule.default is None else rule.default
            choices = least, min(2 * usual, rule.limits.most)
        for value in choices:
            if value != rule.default:
                yield f"{name}={as_typed(value)}", {name: value}
