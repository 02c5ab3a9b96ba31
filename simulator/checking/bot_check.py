"""Is a bot legal and reproducible, does it compile, and how good is it?"""

import dataclasses
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, get_args, get_type_hints

import numpy as np

from simulator.analysis.measures import Measures
from simulator.bots.faults import Fault
from simulator.config.entrants import Entrant
from simulator.config.house_rules import as_typed
from simulator.engine.counts import UNFINISHED, Counts
from simulator.engine.setting import Setting
from simulator.games import Game
from simulator.games.table import MAX_PLAYERS
from simulator.replaying import story_of
from simulator.tournament.schedule import Heat
from simulator.workers.crew import Crew
from simulator.workers.jobs import DIFFERS, PRINTED, Failed, Play, Played, Vet

_MAX_TURNS = 2_000
_GAMES = 300  # in each position, as Python
_RATED_GAMES = 400_000
_SECONDS = 2  # for any one trial
_STORY_LINES = 12


class BotCheck:
    """`lines()` gives the findings as they come. `passed` is known once they have all come."""

    def __init__(self, game: Game, bot: Entrant, reference: Entrant, crews: tuple[Crew, Crew]):
        self._game, self._bot, self._reference = game, bot, reference
        self._crew, self._other_crew = crews
        self._usual = self._setting(game.rules(), 2)
        self.passed = False

    def lines(self) -> Iterator[str]:
        vetted = self._crew.submit(Vet(self._usual, self._bot.recipe, compile=True)).result()
        if isinstance(vetted, Fault):
            yield f"Legal: no. {vetted}"
            return
        self._compiled = vetted.compiled
        self._agrees = vetted.why_not != DIFFERS
        tables = [(2, True), (2, False), (3, True), (MAX_PLAYERS, True)]
        for players, against_reference in tables:
            job = self._job(self._setting(self._usual.rules, players), against_reference, _GAMES)
            if failed := self._both_ways(job):
                yield from self._failure(job, failed)
                return
        rated = self._job(self._usual, True, _RATED_GAMES, in_python=not self._compiled)
        result = self._crew.submit(rated).result()
        if isinstance(result, Failed) and not result.fault:
            self._agrees, rated = False, dataclasses.replace(rated, as_python=frozenset([0]))
            result = self._crew.submit(rated).result()
        if isinstance(result, Failed):
            yield from self._failure(rated, result)
            return

        yield f"Legal: yes, at tables of 2, 3 and {MAX_PLAYERS}."
        yield from self._under_house_rules()
        self.passed = self._is_reproducible()
        yield "Reproducible: " + ("yes." if self.passed else _NOT_REPRODUCIBLE)
        if vetted.compiled or not self._agrees:
            lanes = ", and plays many games side by side" * vetted.side_by_side
            yield f"Compiles: yes{lanes}."
            yield "Compiled and Python play agree: " + ("yes." if self._agrees else _DISAGREES)
        else:
            yield f"Compiles: no, so it runs as Python, which is slower. {vetted.why_not}."
        yield from self._rating(result)
        yield from self._printed()

    def _setting(self, rules: Any, players: int) -> Setting:
        return Setting(self._game.name, rules, players, seed=0, rotate=True, max_turns=_MAX_TURNS)

    def _job(
        self, setting: Setting, against_reference: bool, games: int, in_python: bool = True
    ) -> Play:
        table = [0] + [int(against_reference)] * (setting.players - 1)
        recipes = {0: self._bot.recipe, 1: self._reference.recipe}
        as_python = frozenset([0] * in_python)
        return Play(setting, 2, recipes, as_python, [table], games, 0, games, _SECONDS, lanes=False)

    def _both_ways(self, job: Play, compiled: bool = True) -> Failed | None:
        python = self._crew.submit(job).result()
        if isinstance(python, Failed):
            return python
        if self._compiled and compiled:
            same_games = dataclasses.replace(job, as_python=frozenset(), last=python.games)
            self._agrees &= _same_counts([python], [self._crew.submit(same_games).result()])
        return None

    def _under_house_rules(self) -> Iterator[str]:
        """A fault here is only a warning: a bot need not be meant for these rules."""
        for name, rules in _edge_rules(self._game):
            job = self._job(self._setting(rules, 2), True, _GAMES // 3)
            if failed := self._both_ways(dataclasses.replace(job, seconds=_SECONDS / 4), False):
                yield f"Warning: it fails under the house rule {name}. {failed.fault}"

    def _is_reproducible(self) -> bool:
        """The same games, in another process and in another order."""
        job = self._job(self._usual, True, _GAMES)
        whole = self._crew.submit(job).result()
        if isinstance(whole, Failed):
            return False
        cuts = sorted({0, whole.games // 3, whole.games // 2, whole.games}, reverse=True)
        spans = ({"first": first, "last": last} for last, first in pairwise(cuts))
        parts = [dataclasses.replace(job, seconds=np.inf, **span) for span in spans]  # type: ignore[arg-type]
        return _same_counts([whole], self._other_crew.do_all(parts))

    def _rating(self, played: Played) -> Iterator[str]:
        heat = Heat("", self._usual, [(0, 1)], max(played.games, 2), 0)
        measures = Measures(heat, _added([played]), [self._bot.name, self._reference.name])
        rate = measures.win_rates[0]
        low, high = rate.rate_interval()
        verdict = "better" if low > 0.5 else "worse" if high < 0.5 else "too close to call"
        yield (
            f"Against {self._reference.name} it wins {rate.value:.2%} ({low:.2%} to {high:.2%}) "
            f"of {played.games:,} games: {verdict}."
        )
        if unfinished := measures.total(UNFINISHED):
            yield f"Warning: {unfinished:,} of those games were unfinished."

    def _story(self, job: Play, game: int) -> list[str]:
        seated = [
            (e.name, e.recipe) for e in ((self._bot, self._reference)[n] for n in job.tables[0])
        ]
        return story_of(job.setting, seated, game, self._crew).splitlines()

    def _printed(self) -> Iterator[str]:
        story = self._story(self._job(self._usual, True, 1), 0)
        if printed := [line for line in story if line.startswith(PRINTED)]:
            yield f"In one game it printed {len(printed):,} lines, which a run drops. They begin:"
            yield from printed[:5]

    def _failure(self, job: Play, failed: Failed) -> Iterator[str]:
        yield f"Legal: no. {failed.fault}"
        if failed.in_play:
            yield f"The end of that game, at a table of {job.setting.players}:"
            yield from (f"  {line}" for line in self._story(job, failed.game)[:-2][-_STORY_LINES:])


_NOT_REPRODUCIBLE = (
    "no. The same games went differently in another process. Keep state on `self`, not in the "
    "module or class, and draw from `turn.random()`, not from a clock or an unseeded generator."
)
_DISAGREES = (
    "no. Do its integers pass 64 bits? A run that meets the difference in its trial games, or as "
    "an overflow, plays it as Python; `--no-compile` makes sure of that."
)


def _added(results: list[Played]) -> Counts:
    counts = Counts(2, _MAX_TURNS)
    for played in results:
        counts.add(played.increase)
    return counts


def _same_counts(expected: list[Played], found: list[Any]) -> bool:
    is_played = all(isinstance(result, Played) for result in found)
    return is_played and np.array_equal(_added(expected).all, _added(found).all)


def _edge_rules(game: Game) -> Iterator[tuple[str, Any]]:
    """Each rule in turn at each of its other choices, or at its least and at twice its default."""
    usual = game.rules()
    for name, kind in get_type_hints(game.rules, include_extras=True).items():
        default = getattr(usual, name)
        if limits := getattr(kind, "__metadata__", None):
            choices: Any = limits[0].least, min(2 * default, limits[0].most)
        else:
            choices = (True, False) if kind is bool else get_args(kind)
        for value in (value for value in choices if value != default):
            yield f"{name}={as_typed(value)}", dataclasses.replace(usual, **{name: value})
