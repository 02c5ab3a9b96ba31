"""Where bots meet one rival, in both seats of each deal."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.config.entrants import Entrant
from simulator.config.house_rules import BASE
from simulator.config.model import Config, seed_of
from simulator.engine.counts import R_FINISHED, R_ORDER, R_PLACES
from simulator.engine.setting import Setting
from simulator.errors import RunError
from simulator.tournament.dispatch import JOB_SECONDS, share_out
from simulator.tournament.observer import Observer
from simulator.tournament.plan import Plan
from simulator.tournament.runner import explain_slow_bots, vetted
from simulator.tournament.state import Standing
from simulator.workers.crew import Crew
from simulator.workers.jobs import DIFFERS, Failed, Play

SEATS = 2


class Arena:
    """No deal is played twice, so every call of `play` has fresh dice."""

    def __init__(
        self,
        config: Config,
        rival: Entrant,
        crew: Crew,
        observer: Observer,
        show: Callable[[str], None] = lambda status: None,
    ) -> None:
        self._config, self.rival, self._crew = config, rival, crew
        self._observer, self._show = observer, show
        rules, seed = config.compare[BASE], seed_of(config)
        self._setting = Setting(config.game, rules, SEATS, seed, True, config.max_turns, True)
        self._why_python: dict[object, str | None] = {}  # of all who are vetted, by recipe
        self._next_game = 0
        self.games = self.unfinished = 0

    def play(self, bots: Sequence[Entrant], deals: int, status: str) -> NDArray[np.int8]:
        """For each bot and deal, the bot's wins less the rival's. All meet the same dice."""
        if self._config.seed is None:
            self._observer.notice(f"The seed is {self._setting.seed}.")
        self._vet([*bots, self.rival])
        outcomes = np.zeros((len(bots), SEATS * deals), np.int8)
        while failure := self._fill(outcomes, bots, status):
            culprit = (bots[failure.game // (SEATS * deals)], self.rival)[failure.entrant]
            if failure.fault:
                raise RunError(f"{culprit.name} failed: {failure.fault}")
            self._leave_to_python(culprit, DIFFERS)
        self._next_game += SEATS * deals
        self.games += outcomes.size
        self.unfinished += outcomes.size - int(np.count_nonzero(outcomes))
        return outcomes[:, ::SEATS] + outcomes[:, 1::SEATS]

    def _fill(
        self, outcomes: NDArray[np.int8], bots: Sequence[Entrant], status: str
    ) -> Failed | None:
        each, games = outcomes.shape[1], self.games

        def job_for(first: int, stop: int) -> Play:
            bot, game = divmod(first, each)
            return self._job(bots[bot], self._next_game + game, stop - first)

        spans = [(first, first + each) for first in range(0, outcomes.size, each)]
        for event in share_out(spans, job_for, self._crew):
            if isinstance(event, Failed):
                return event
            first, played = event
            assert played.records is not None
            outcomes.ravel()[first : first + played.games] = _outcomes(played.records)
            games += played.games
            self._show(f"{games:,} games: {status}")
        return None

    def _job(self, bot: Entrant, first: int, games: int) -> Play:
        recipes = {0: bot.recipe, 1: self.rival.recipe}
        as_python = frozenset(n for n, r in recipes.items() if self._why_python[r.identity])
        last = first + games
        return Play(
            self._setting, SEATS, recipes, as_python, [(0, 1)], last, first, last, JOB_SECONDS
        )

    def _vet(self, entrants: Sequence[Entrant]) -> None:
        new = [entrant for entrant in entrants if entrant.recipe.identity not in self._why_python]
        standing = vetted(Plan(self._config, new), self._crew, Observer(), compile=True)
        for number, entrant in enumerate(new):
            if number in standing.faults:
                raise RunError(f"{entrant.name} failed: {standing.faults[number][0]}")
            self._why_python[entrant.recipe.identity] = None
        for number, reason in standing.as_python.items():
            self._leave_to_python(new[number], reason)

    def _leave_to_python(self, entrant: Entrant, reason: str) -> None:
        if reason not in self._why_python.values():  # once, not for each candidate of a search
            plan = Plan(self._config, [entrant])
            explain_slow_bots(plan, Standing(as_python={0: reason}), self._observer)
        self._why_python[entrant.recipe.identity] = reason


def _outcomes(records: NDArray[Any]) -> NDArray[Any]:
    """1 where slot 0 won, -1 where it lost, and 0 where the game was unfinished."""
    # With two players, seat 1's slot and its place from 0 are one bit each.
    lost = (records[:, R_ORDER] ^ records[:, R_PLACES]) & 1
    outcomes: NDArray[Any] = records[:, R_FINISHED] * (1 - 2 * lost)
    return outcomes
