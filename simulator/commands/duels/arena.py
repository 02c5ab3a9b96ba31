"""Where bots meet one rival, in each seat of every deal."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from simulator.bots.players.player import PlayMode
from simulator.commands.arguments import Match
from simulator.common.observer import Observer
from simulator.engine.counts import R_FINISHED, R_ORDER, R_PLACES
from simulator.engine.deals import slot_at
from simulator.engine.pace import Pace, at_a_sound_pace
from simulator.errors import RunError
from simulator.games.board import REFEREES
from simulator.planning.entrants import Entrant
from simulator.planning.schedule import table_against
from simulator.tournament.dispatch import JOB_SECONDS, Done, share_out
from simulator.tournament.runner import explain_slow_bots, prepare_all
from simulator.tournament.sample import sample_of_tables
from simulator.tournament.spans import Box
from simulator.workers.jobs import Failed, Play

T = TypeVar("T")


class Venue:
    """Plays a match's games outside a tournament, and keeps count of them."""

    def __init__(self, match: Match, observer: Observer, show: Callable[[str], None]) -> None:
        self._match, self._observer, self._show = match, observer, show
        self._setting = match.setting()
        self._modes: dict[object, PlayMode] = {}  # of all who are prepared, by recipe
        self._start_at(Pace.FASTEST)

    def audited(self, work: Callable[[], T]) -> T:
        """For work that plays here."""

        def from_the_start(pace: Pace) -> T:
            self._start_at(pace)
            return work()

        return at_a_sound_pace(from_the_start, self._observer.notice)

    def _start_at(self, pace: Pace) -> None:
        self._pace, self.games, self.unfinished = pace, 0, 0
        self._next_game = 0  # where no deal is to be played twice

    def _play_boxes(
        self, boxes: Sequence[Box], job_for: Callable[[Box], Play]
    ) -> Iterator[Done | Failed]:
        return share_out(
            boxes,
            sample_of_tables(sum(box.tables for box in boxes), boxes[0].each),
            lambda box: replace(job_for(box), pace=self._pace, is_bout=True),
            self._match.pool,
        )

    def warn_of_unfinished(self, counted_as: str) -> None:
        if self.unfinished:
            self._observer.notice(
                f"Warning: {self.unfinished:,} of {self.games:,} games were unfinished after "
                f"{self._setting.max_turns:,} turns. Each counts as {counted_as}."
            )

    def _ready(self, entrants: Sequence[Entrant]) -> None:
        if self._match.config.seed is None:
            self._observer.notice(f"The seed is {self._setting.seed}.")
        new = [entrant for entrant in entrants if entrant.recipe.identity not in self._modes]
        if not new:
            return
        status = prepare_all(self._match.plan(new), self._match.pool, Observer(), compile=True)
        for number, entrant in enumerate(new):
            if number in status.faults:
                raise RunError(f"{entrant.name} failed: {status.faults[number][0]}")
            self._learn(entrant, status.modes[number])

    def _mode(self, entrant: Entrant) -> PlayMode:
        return self._modes[entrant.recipe.identity]

    def _learn(self, entrant: Entrant, mode: PlayMode) -> None:
        known = self._modes.setdefault(entrant.recipe.identity, mode)
        self._modes[entrant.recipe.identity] = mode = known.merged(mode)
        explain_slow_bots(self._match.plan([entrant]), {0: mode}, self._observer)

    def _count(self, games: int, status: str) -> None:
        self.games += games
        self._show(f"{self.games:,} games: {status}")


class Arena(Venue):
    """No deal is played twice, so every call of `play` has fresh dice."""

    def __init__(
        self,
        match: Match,
        rival: Entrant,
        observer: Observer,
        show: Callable[[str], None] = lambda status: None,
    ) -> None:
        super().__init__(match, observer, show)
        self._setting = replace(self._setting, rotate=True, record=True)
        self.rival, self.players, self._entrants = rival, self._setting.players, 0
        self.unfinished_as = "half a win" if self.players == 2 else f"1/{self.players} of a win"

    def play(self, bots: Sequence[Entrant], deals: int, status: str) -> NDArray[np.int8]:
        """For each bot and deal, its lead: see `Evidence`. All meet the same dice."""
        self._ready([*bots, self.rival])
        players, each = self.players, self.players * deals
        outcomes = np.zeros((len(bots), each), np.int8)

        entrants = [self.rival, *bots]
        self._entrants = max(self._entrants, len(entrants))  # so that workers keep their engines

        def job_for(box: Box) -> Play:
            numbers = [1 + start // each for start in box.starts]
            recipes = {number: entrants[number].recipe for number in (0, *numbers)}
            modes = {number: self._mode(entrants[number]) for number in recipes}
            tables: Any = dict(enumerate(table_against(number, 0, players) for number in numbers))
            first = self._next_game + box.first % each
            games = first, first + box.each
            return Play(self._setting, self._entrants, recipes, modes, tables, *games, JOB_SECONDS)

        for event in self._play_boxes([Box(0, each, len(bots), each)], job_for):
            if isinstance(event, Failed):
                name = REFEREES.get(event.entrant) or entrants[event.entrant].name
                raise RunError(f"{name} failed: {event.fault}")
            spans, played = event
            assert played.records is not None
            found = _outcomes(played.records, players)
            for first, last in spans:
                outcomes.ravel()[first:last], found = found[: last - first], found[last - first :]
            for number in played.modes.keys() - REFEREES.keys():
                self._learn(entrants[number], played.modes[number])
            self._count(played.games, status)
        self._next_game += each
        self.unfinished += outcomes.size - int(np.count_nonzero(outcomes))
        return reduce(np.add, (outcomes[:, game::players] for game in range(players)))


def _outcomes(records: NDArray[Any], players: int) -> NDArray[Any]:
    """A winner takes 1 from each other player. This is what slot 0 gains: 0 if unfinished."""
    # A seat has four bits for its slot, and four for its place from 0. Both are 0 if slot 0 won.
    either: Any = records[:, R_ORDER] | records[:, R_PLACES]
    won = reduce(np.logical_or, (slot_at(either, seat) == 0 for seat in range(players)))
    outcomes: NDArray[Any] = records[:, R_FINISHED] * (players * won - 1)
    return outcomes
