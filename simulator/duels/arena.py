"""Where bots meet one rival, in both seats of each deal."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.arguments import Match
from simulator.bots.players import Pace
from simulator.config.entrants import Entrant
from simulator.config.model import seed_of
from simulator.engine.counts import R_FINISHED, R_ORDER, R_PLACES
from simulator.engine.heartbeat import HANDICAP
from simulator.engine.setting import Setting
from simulator.errors import RunError
from simulator.tournament.dispatch import JOB_SECONDS, share_out
from simulator.tournament.observer import Observer
from simulator.tournament.runner import explain_slow_bots, vetted
from simulator.workers.jobs import Failed, Play

SEATS = 2


class Arena:
    """No deal is played twice, so every call of `play` has fresh dice."""

    def __init__(
        self,
        match: Match,
        rival: Entrant,
        observer: Observer,
        show: Callable[[str], None] = lambda status: None,
    ) -> None:
        self._match, self.rival, self._observer, self._show = match, rival, observer, show
        seed, max_turns = seed_of(match.config), match.config.max_turns
        self._setting = Setting(match.game, match.rules, SEATS, seed, True, max_turns, True)
        self._paces: dict[object, Pace] = {}  # of all who are vetted, by recipe
        self._next_game = 0
        self.games = self.unfinished = 0

    def play(self, bots: Sequence[Entrant], deals: int, status: str) -> NDArray[np.int8]:
        """For each bot and deal, the bot's wins less the rival's. All meet the same dice."""
        if self._match.config.seed is None:
            self._observer.notice(f"The seed is {self._setting.seed}.")
        self._vet([*bots, self.rival])
        outcomes, each = np.zeros((len(bots), SEATS * deals), np.int8), SEATS * deals

        def job_for(first: int, stop: int) -> Play:
            bot, game = divmod(first, each)
            return self._job(bots[bot], self._next_game + game, stop - first)

        spans = [(first, first + each) for first in range(0, outcomes.size, each)]
        for event in share_out(spans, job_for, self._match.crew):
            if isinstance(event, Failed):
                names = {
                    0: bots[event.game // each].name,
                    1: self.rival.name,
                    HANDICAP: "the handicap",
                }
                raise RunError(f"{names[event.entrant]} failed: {event.fault}")
            first, played = event
            assert played.records is not None
            outcomes.ravel()[first : first + played.games] = _outcomes(played.records)
            for number, entrant in enumerate((bots[first // each], self.rival)):
                self._learn(entrant, played.paces[number])
            self.games += played.games
            self._show(f"{self.games:,} games: {status}")
        self._next_game += each
        self.unfinished += outcomes.size - int(np.count_nonzero(outcomes))
        return outcomes[:, ::SEATS] + outcomes[:, 1::SEATS]

    def warn_of_unfinished(self) -> None:
        if self.unfinished:
            self._observer.notice(
                f"Warning: {self.unfinished:,} of {self.games:,} games were unfinished after "
                f"{self._setting.max_turns:,} turns. Each counts as half a win."
            )

    def _job(self, bot: Entrant, first: int, games: int) -> Play:
        recipes, last = {0: bot.recipe, 1: self.rival.recipe}, first + games
        paces = {number: self._paces[recipe.identity] for number, recipe in recipes.items()}
        return Play(self._setting, SEATS, recipes, paces, [(0, 1)], last, first, last, JOB_SECONDS)

    def _vet(self, entrants: Sequence[Entrant]) -> None:
        if new := [entrant for entrant in entrants if entrant.recipe.identity not in self._paces]:
            standing = vetted(self._match.plan(new), self._match.crew, Observer(), compile=True)
        for number, entrant in enumerate(new):
            if number in standing.faults:
                raise RunError(f"{entrant.name} failed: {standing.faults[number][0]}")
            self._learn(entrant, standing.paces[number])

    def _learn(self, entrant: Entrant, pace: Pace) -> None:
        known = self._paces.setdefault(entrant.recipe.identity, pace)
        self._paces[entrant.recipe.identity] = pace = max(known, pace, key=lambda p: p.slowness)
        explain_slow_bots(self._match.plan([entrant]), {0: pace}, self._observer)


def _outcomes(records: NDArray[Any]) -> NDArray[Any]:
    """1 where slot 0 won, -1 where it lost, and 0 where the game was unfinished."""
    # With two players, seat 1's slot and its place from 0 are one bit each.
    lost = (records[:, R_ORDER] ^ records[:, R_PLACES]) & 1
    outcomes: NDArray[Any] = records[:, R_FINISHED] * (1 - 2 * lost)
    return outcomes
