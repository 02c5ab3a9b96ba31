"""Is a bot legal and reproducible, how fast does it play, and how good is it?"""

import dataclasses
from collections.abc import Generator, Iterator
from itertools import pairwise
from math import inf
from typing import Any

from simulator.bots.faults import Fault
from simulator.bots.players import COMPILED, PYTHON, Pace
from simulator.checking.trials import (
    SECONDS,
    SIZES,
    edge_rules,
    measures_of,
    reference_of,
    same_counts,
    trial,
)
from simulator.config.entrants import Entrant
from simulator.config.house_rules import Rulebook
from simulator.engine.counts import UNFINISHED
from simulator.replaying import story_of
from simulator.workers.crew import Crew
from simulator.workers.jobs import PRINTED, Failed, Play, Played, Vet

_GAMES = 300  # in each position, as Python
_RATED_GAMES = 400_000
_STORY_LINES = 12
_AS_PYTHON = Pace(PYTHON)
_NOT_REPRODUCIBLE = (
    "no. The same games went differently in another process. Keep state on `self`, not in the "
    "module or class, and draw from `turn.random()`, not from a clock or an unseeded generator."
)
_DISAGREES = "no. Run it with `--no-compile`, which asks Python at every decision."


class BotCheck:
    def __init__(self, rulebook: Rulebook, bot: Entrant, crew: Crew, other_crew: Crew) -> None:
        self._rulebook, self._rules = rulebook, rulebook.rules({})
        self._bots = [bot, reference_of(rulebook.game)]
        self._crew, self._other_crew = crew, other_crew
        self._paces: dict[int, Pace] = {}  # by table size
        self._agrees = True

    def lines(self) -> Generator[str, None, bool]:
        """The findings as they come. Returns whether it has passed."""
        vet = Vet(self._job(2, 1).setting, self._bots[0].recipe, Pace())
        if isinstance(pace := self._do(vet), Fault):
            yield f"Legal: no. {pace}"
            return False
        self._paces = dict.fromkeys(SIZES, pace)
        for job in [*(self._job(size, _GAMES) for size in SIZES), self._job(2, _GAMES, alone=True)]:
            if isinstance(result := self._both_ways(job), Failed):
                return (yield from self._failure(job, result))
        rated = self._job(2, _RATED_GAMES, self._paces[2])
        if isinstance(result := self._do(rated), Failed):
            return (yield from self._failure(rated, result))
        self._paces[2] = result.paces[0]

        yield f"Legal: yes, at tables of {', '.join(map(str, SIZES[:-1]))} and {SIZES[-1]}."
        yield from self._under_house_rules()
        is_reproducible = self._is_reproducible()
        yield "Reproducible: " + ("yes." if is_reproducible else _NOT_REPRODUCIBLE)
        yield from self._speed()
        yield from self._rating(rated, result)
        yield from self._printed()
        return is_reproducible

    def _do(self, job: Any) -> Any:
        return self._crew.submit(job).result()

    def _job(
        self,
        players: int,
        games: int,
        pace: Pace = _AS_PYTHON,
        alone: bool = False,
        rules: Any = None,
    ) -> Play:
        bots = self._bots[:1] if alone else self._bots
        return trial(self._rulebook.game, rules or self._rules, players, bots, games, pace)

    def _both_ways(self, job: Play) -> Played | Failed:
        python: Played | Failed = self._do(job)
        players = job.setting.players
        if isinstance(python, Played) and self._paces[players].way != PYTHON:
            paces = {0: self._paces[players]}
            fast = self._do(dataclasses.replace(job, paces=paces, last=python.games, seconds=inf))
            self._paces[players] = fast.paces[0] if isinstance(fast, Played) else paces[0]
            self._agrees &= self._paces[players].way == PYTHON or same_counts(python, [fast])
        return python

    def _under_house_rules(self) -> Iterator[str]:
        """A fault here is only a warning: a bot need not be meant for these rules."""
        for name, rules in edge_rules(self._rulebook):
            job = dataclasses.replace(self._job(2, _GAMES // 3, rules=rules), seconds=SECONDS / 4)
            if isinstance(result := self._do(job), Failed):
                yield f"Warning: it fails under the house rule {name}. {result.fault}"

    def _is_reproducible(self) -> bool:
        """The same games, in another process and in another order."""
        job = self._job(2, _GAMES)
        if isinstance(whole := self._do(job), Failed):
            return False
        cuts = sorted({0, whole.games // 3, whole.games // 2, whole.games}, reverse=True)
        parts = [
            dataclasses.replace(job, seconds=inf, first=first, last=last)
            for last, first in pairwise(cuts)
        ]
        return same_counts(whole, self._other_crew.do_all(parts))

    def _speed(self) -> Iterator[str]:
        pace = self._paces[2]
        if pace.way == COMPILED:
            yield "Compiles: yes, so it plays at full speed."
        elif not pace.why_slow:
            yield "Compiles: no, and need not: it plays from remembered answers, at full speed."
        else:
            yield f"Compiles: no, so it {pace.how_slowly}, which is slower. {pace.why_slow}."
        for size, other in self._paces.items():
            if other.why_slow and not pace.why_slow:
                slowly = f"it {other.how_slowly}, which is slower. {other.why_slow}"
                yield f"At a table of {size} {slowly}."
                break
        if pace.way != PYTHON:
            verdict = "yes." if self._agrees else _DISAGREES
            yield f"{pace.way.capitalize()} and Python play agree: {verdict}"

    def _rating(self, job: Play, played: Played) -> Iterator[str]:
        measures = measures_of(job, played)
        rate = measures.win_rates[0]
        low, high = rate.rate_interval()
        verdict = "better" if low > 0.5 else "worse" if high < 0.5 else "too close to call"
        yield (
            f"Against {self._bots[1].name} it wins {rate.value:.2%} ({low:.2%} to {high:.2%}) "
            f"of {played.games:,} games: {verdict}."
        )
        if unfinished := measures.total(UNFINISHED):
            yield f"Warning: {unfinished:,} of those games were unfinished."

    def _story(self, job: Play, game: int) -> list[str]:
        seated = [(self._bots[number].name, self._bots[number].recipe) for number in job.tables[0]]
        return story_of(job.setting, seated, game, self._crew).splitlines()

    def _printed(self) -> Iterator[str]:
        if printed := [
            line for line in self._story(self._job(2, 1), 0) if line.startswith(PRINTED)
        ]:
            yield f"In one game it printed {len(printed):,} lines, which a run drops. They begin:"
            yield from printed[:5]

    def _failure(self, job: Play, failed: Failed) -> Generator[str, None, bool]:
        yield f"Legal: no. {failed.fault}"
        if failed.in_play:
            yield f"The end of that game, at a table of {job.setting.players}:"
            yield from (f"  {line}" for line in self._story(job, failed.game)[:-2][-_STORY_LINES:])
        return False
