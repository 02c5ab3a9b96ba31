"""Is a bot legal and reproducible, how fast does it play, and how good is it?"""

import dataclasses
from collections.abc import Iterator
from itertools import pairwise
from math import inf
from typing import Any

from simulator.bots.faults import Fault
from simulator.bots.players.player import COMPILED, PYTHON, PlayMode
from simulator.commands.check.findings import Findings
from simulator.commands.check.trials import (
    FEWER,
    Trials,
    measures_of,
    played_whole,
    reference_of,
    same_counts,
)
from simulator.commands.replay import story_of
from simulator.engine.counts import UNFINISHED
from simulator.planning.entrants import Entrant
from simulator.planning.house_rules import require_fit
from simulator.workers.jobs import PRINTED, Failed, Play, Played, Prepare
from simulator.workers.pool import Pool

_GAMES = 300  # in each position, as Python
_RATED_GAMES = 400_000
_STORY_LINES = 12
_AS_PYTHON = PlayMode(PYTHON)
_NOT_REPRODUCIBLE = (
    "The same games went differently in another process. Keep state on `self`, not in the "
    "module or class, and draw from `turn.random()`, not from a clock or an unseeded generator."
)
DISAGREES = "Fast and Python play agree: no."
_OTHER_GAMES = (
    "The same games went differently when Python was asked at every decision. "
    "Run it with `--no-compile`, and please report this."
)


class BotCheck:
    def __init__(
        self, trials: Trials, bot: Entrant, pool: Pool, other_crew: Pool, findings: Findings
    ) -> None:
        self._trials, self._findings = trials, findings
        self._bots = [bot, reference_of(trials.game)]
        self._pool, self._other_crew = pool, other_crew
        self._modes: dict[int, PlayMode] = {}  # by table size
        self._warnings: dict[str, None] = {}
        self._agrees = True
        self._python_seconds = inf  # for a game, at the least

    def run(self) -> None:
        findings, sizes = self._findings, self._trials.sizes
        require_fit(self._trials.rules, [2])
        vet = Prepare(self._job(2, 1).setting, self._bots[0].recipe, PlayMode())
        if isinstance(mode := self._do(vet), Fault):
            return findings.fail("Legal: no.", mode)
        self._modes = dict.fromkeys(sizes, mode)
        for job in [*(self._job(size, _GAMES) for size in sizes), self._job(2, _GAMES, alone=True)]:
            if isinstance(result := self._both_ways(job), Failed):
                return self._failure(job, result)
        if not self._agrees:
            return findings.fail(DISAGREES, _OTHER_GAMES)
        rated, result = self._rated()
        if isinstance(result, Failed):
            return self._failure(rated, result)
        self._heard(result)
        self._modes[2] = result.modes[0]

        listed = " and ".join(", ".join(map(str, sizes)).rsplit(", ", 1))
        findings.note(f"Legal: yes, at tables of {listed}.")
        self._under_house_rules()
        for warning in self._warnings:
            findings.warn(warning)
        if self._is_reproducible():
            findings.note("Reproducible: yes.")
        else:
            findings.fail("Reproducible: no.", _NOT_REPRODUCIBLE)
        for line in self._speed():
            findings.note(line)
        self._rate(rated, result)
        for line in self._printed():
            findings.note(line)
        return None

    def _do(self, job: Any) -> Any:
        result = self._pool.submit(job).result()
        if isinstance(result, Played):
            self._heard(result)
        return result

    def _heard(self, played: Played) -> None:
        self._warnings |= dict.fromkeys(played.modes[0].warnings.splitlines())

    def _rated(self) -> tuple[Play, Played | Failed]:
        mode = self._modes[2]
        games = _RATED_GAMES // FEWER if mode.why_slow else _RATED_GAMES
        seconds_each = self._python_seconds if mode.way == PYTHON else 0
        return played_whole(self._job(2, games, mode), self._pool, seconds_each)

    def _job(
        self,
        players: int,
        games: int,
        mode: PlayMode = _AS_PYTHON,
        alone: bool = False,
        rules: Any = None,
    ) -> Play:
        bots = self._bots[:1] if alone else self._bots
        return self._trials.job(rules or self._trials.rules, players, bots, games, mode)

    def _both_ways(self, job: Play) -> Played | Failed:
        python: Played | Failed = self._do(job)
        players = job.setting.players
        if isinstance(python, Played):
            self._python_seconds = min(self._python_seconds, python.seconds / python.games)
        if isinstance(python, Played) and self._modes[players].way != PYTHON:
            modes = {0: self._modes[players]}
            fast = self._do(dataclasses.replace(job, modes=modes, last=python.games, seconds=inf))
            self._modes[players] = fast.modes[0] if isinstance(fast, Played) else modes[0]
            self._agrees &= self._modes[players].way == PYTHON or same_counts(python, [fast])
        return python

    def _under_house_rules(self) -> None:
        """A fault here is only a warning: a bot need not be meant for these rules."""
        for name, rules in self._trials.edge_rules():
            job = self._job(2, _GAMES // 3, rules=rules)
            job = dataclasses.replace(job, seconds=job.seconds / 4)
            if isinstance(result := self._do(job), Failed):
                self._findings.warn(f"it fails under the house rule {name}. {result.fault}")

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
        mode = self._modes[2]
        if mode.way == COMPILED:
            yield "Compiles: yes, so it plays at full speed."
        elif not mode.why_slow:
            yield "Compiles: no, and need not: it plays from remembered answers, at full speed."
        else:
            yield f"Compiles: no, so it {mode.how_slowly}, which is slower. {mode.why_slow}."
        for size, other in self._modes.items():
            if other.why_slow and not mode.why_slow:
                slowly = f"it {other.how_slowly}, which is slower. {other.why_slow}"
                yield f"At a table of {size} {slowly}."
                break
        if mode.way != PYTHON:
            yield f"{mode.way.capitalize()} and Python play agree: yes."

    def _rate(self, job: Play, played: Played) -> None:
        found, measures = self._findings, measures_of(job, played)
        rate = measures.win_rates[0]
        low, high = rate.rate_interval()
        found.plays, found.against, found.games = (
            self._modes[2].way,
            self._bots[1].name,
            played.games,
        )
        found.win_rate, found.low, found.high = float(rate.value), float(low), float(high)
        verdict = "better" if low > 0.5 else "worse" if high < 0.5 else "too close to call"
        found.note(
            f"Against {found.against} it wins {rate.value:.2%} ({low:.2%} to {high:.2%}) "
            f"of {played.games:,} games: {verdict}."
        )
        if unfinished := measures.total(UNFINISHED):
            found.warn(f"{unfinished:,} of its {played.games:,} games were unfinished.")

    def _story(self, job: Play, game: int) -> list[str]:
        seated = [(self._bots[number].name, self._bots[number].recipe) for number in job.tables[0]]
        return story_of(job.setting, seated, game, self._pool)[0].splitlines()

    def _printed(self) -> Iterator[str]:
        story = [] if self._trials.terms.is_brief else self._story(self._job(2, 1), 0)
        if printed := [line for line in story if line.startswith(PRINTED)]:
            yield f"In one game it printed {len(printed):,} lines, which a run drops. They begin:"
            yield from printed[:5]

    def _failure(self, job: Play, failed: Failed) -> None:
        self._findings.fail("Legal: no.", failed.fault or "")
        if failed.in_play and not self._trials.terms.is_brief:
            self._findings.note(f"The end of that game, at a table of {job.setting.players}:")
            for line in self._story(job, failed.game)[:-2][-_STORY_LINES:]:
                self._findings.note(f"  {line}")
