"""Is a bot legal and reproducible, how fast does it play, and how good is it?"""

import dataclasses
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from simulator.bots.faults import Fault
from simulator.bots.players.player import COMPILED, PYTHON, PlayMode
from simulator.commands.check.findings import Findings
from simulator.commands.check.trials import (
    BY_THE_CLOCK,
    FEWER,
    Pacer,
    Trials,
    measures_of,
    reference_of,
    same_counts,
)
from simulator.commands.replay import story_of
from simulator.common.words import counted, listed
from simulator.engine.counts import UNFINISHED, WINS
from simulator.errors import RunError
from simulator.games.race import BANKED
from simulator.planning.entrants import Entrant
from simulator.planning.house_rules import require_fit
from simulator.workers.jobs import PRINTED, Failed, Play, Played, Prepare
from simulator.workers.pool import Pool

_GAMES = 300  # in each position, as Python
_SECONDS = 2  # for any one trial
_RATED_GAMES = 400_000
_HOPELESS = 0.02  # of an even share of the wins
_STORY_LINES = 12
_AS_PYTHON = PlayMode(PYTHON)
_NOT_REPRODUCIBLE = (
    "The same games went differently in another process. Keep state on `self`, not in the "
    "module or class, and draw from `turn.random()`, not from a clock or an unseeded generator."
)
_NEVER_BANKS = (
    "it never banks, so it cannot win. "
    "Have `should_roll` return False once `turn.total` is worth keeping."
)
DISAGREES = "Fast and Python play agree: no."
_OTHER_GAMES = (
    "The same games went differently when Python was asked at every decision. "
    "Run it with `--no-compile`, and please report this."
)


class BotCheck:
    def __init__(
        self, trials: Trials, bots: list[Entrant], pool: Pool, other_crew: Pool, findings: Findings
    ) -> None:
        """`bots` has the bot, then its rival. All but the rating is against the reference bot."""
        self._trials, self._findings = trials, findings
        self._bot, self._rival = bots
        self._reference, self._players = reference_of(trials.game), trials.terms.players
        self._pacer, self._seconds = Pacer(pool), _SECONDS / (4 if trials.terms.is_brief else 1)
        self._pool, self._other_crew = pool, other_crew
        self._modes: dict[int, PlayMode] = {}  # by table size
        self._warnings: dict[str, None] = {}
        self._agrees = True

    def run(self) -> None:
        findings, sizes, players = self._findings, self._trials.sizes, self._players
        require_fit(self._trials.rules, [players])
        vet = Prepare(self._job(players, 1).setting, self._bot.recipe, PlayMode())
        if isinstance(mode := self._do(vet), Fault):
            return findings.fail("Legal: no.", mode)
        self._modes = dict.fromkeys(sizes, mode)
        alone = self._trials.job(self._trials.rules, players, [self._bot], _GAMES, _AS_PYTHON)
        for job in [*(self._job(size, _GAMES) for size in sizes), alone]:
            if isinstance(result := self._both_ways(job), Failed):
                return self._failure(job, result, self._reference)
        if not self._agrees:
            return findings.fail(DISAGREES, _OTHER_GAMES)
        rated, result = self._rated()
        if isinstance(result, Failed):
            return self._failure(rated, result, self._rival)
        self._heard(result)
        self._modes[players] = result.modes[0]

        findings.note(f"Legal: yes, at tables of {listed(map(str, sizes))}.")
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
        if self._pacer.clocked:
            findings.note(BY_THE_CLOCK)
        for line in self._printed():
            findings.note(line)
        return None

    def _do(self, job: Any, seconds: float = 0) -> Any:
        """With `seconds`, only the games that there is time for."""
        result = self._pacer.trial(job, seconds) if seconds else self._pool.submit(job).result()
        if isinstance(result, Played):
            self._heard(result)
        return result

    def _heard(self, played: Played) -> None:
        self._warnings |= dict.fromkeys(played.modes[0].warnings.splitlines())

    def _rated(self) -> tuple[Play, Played | Failed]:
        mode, trials = self._modes[self._players], self._trials
        games = _RATED_GAMES // FEWER if mode.why_slow else _RATED_GAMES
        job = trials.job(trials.rules, self._players, [self._bot, self._rival], games, mode)
        return self._pacer.whole(job)

    def _job(self, players: int, games: int, rules: Any = None) -> Play:
        bots = [self._bot, self._reference]
        return self._trials.job(rules or self._trials.rules, players, bots, games, _AS_PYTHON)

    def _both_ways(self, job: Play) -> Played | Failed:
        python: Played | Failed = self._do(job, self._seconds)
        players = job.setting.players
        if isinstance(python, Played) and self._modes[players].way != PYTHON:
            modes = {0: self._modes[players]}
            fast = self._do(dataclasses.replace(job, modes=modes, last=python.games))
            self._modes[players] = fast.modes[0] if isinstance(fast, Played) else modes[0]
            self._agrees &= self._modes[players].way == PYTHON or same_counts(python, [fast])
        return python

    def _under_house_rules(self) -> None:
        """A fault here is only a warning: a bot need not be meant for these rules."""
        for name, rules in self._trials.edge_rules():
            job = self._job(self._players, _GAMES // 3, rules)
            if isinstance(result := self._do(job, self._seconds / 4), Failed):
                self._findings.warn(f"it fails under the house rule {name}. {result.fault}")

    def _is_reproducible(self) -> bool:
        """The same games, in another process and in another order."""
        job = self._job(self._players, _GAMES)
        if isinstance(whole := self._do(job, self._seconds), Failed):
            return False
        cuts = sorted({0, whole.games // 3, whole.games // 2, whole.games}, reverse=True)
        parts = [dataclasses.replace(job, first=first, last=last) for last, first in pairwise(cuts)]
        return same_counts(whole, self._other_crew.do_all(parts))

    def _speed(self) -> Iterator[str]:
        mode = self._modes[self._players]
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
        found.plays, found.against = self._modes[self._players].way, self._rival.name
        found.games, even = played.games, 1 / self._players
        found.win_rate, found.low, found.high = float(rate.value), float(low), float(high)
        verdict = "too close to call"
        if low > even or high < even:
            verdict = "better" if low > even else "worse"
        if self._players > 2:
            found.note(f"At a table of {self._players}, an even share of the wins is {even:.2%}.")
        found.note(
            f"Against {found.against} it wins {rate.value:.2%} ({low:.2%} to {high:.2%}) "
            f"of {played.games:,} games: {verdict}."
        )
        wins, turns = measures.counts.results[0, :, WINS].sum(), measures.counts.turn_lengths[0]
        if job.setting.game.is_race and not wins and not turns[BANKED].any():
            found.warn(_NEVER_BANKS)
        elif high < _HOPELESS * even:
            found.warn(f"it can hardly win: it won {counted(wins, 'game')} of {played.games:,}.")
        if unfinished := measures.total(UNFINISHED):
            found.warn(f"{unfinished:,} of its {played.games:,} games were unfinished.")

    def _story(self, job: Play, game: int, rival: Entrant) -> list[str]:
        bots = [rival if number else self._bot for number in job.tables[0]]
        seated = [(bot.name, bot.recipe) for bot in bots]
        return story_of(job.setting, seated, game, self._pool)[0].splitlines()

    def _printed(self) -> Iterator[str]:
        job = self._job(self._players, 1)
        story = [] if self._trials.terms.is_brief else self._story(job, 0, self._reference)
        if printed := [line for line in story if line.startswith(PRINTED)]:
            yield f"In one game it printed {len(printed):,} lines, which a run drops. They begin:"
            yield from printed[:5]

    def _failure(self, job: Play, failed: Failed, rival: Entrant) -> None:
        if failed.entrant > 0 and rival != self._reference:
            raise RunError(f"{rival.name}, the bot to play against, failed: {failed.fault}")
        self._findings.fail("Legal: no.", failed.fault or "")
        if failed.in_play and not self._trials.terms.is_brief:
            self._findings.note(f"The end of that game, at a table of {job.setting.players}:")
            for line in self._story(job, failed.game, rival)[:-2][-_STORY_LINES:]:
                self._findings.note(f"  {line}")
