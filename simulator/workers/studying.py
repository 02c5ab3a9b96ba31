"""Watch a bot through a sample of games for two, and count what it does."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from simulator.bots.players.player import NEW_GAME, PythonPlayer
from simulator.bots.purity.reset import drawn_since, random_states
from simulator.engine.heartbeat import Heartbeat
from simulator.engine.narrator import Narrator
from simulator.exact.coach import Coach
from simulator.exact.phrases import traits
from simulator.games.basic_dice_hands import KEEP_ALL
from simulator.games.board import SHOULD_ROLL
from simulator.workers.jobs import Habits, Study

_SLOW = 0.0003  # seconds
_OF_A_RACE = "total", "score", "best_rival", "chasing", "would_lead"
_OF_A_ROUND = "count", "is_lead", "beats_best"


def habits_of(
    job: Study,
    players: Mapping[int, PythonPlayer],
    heartbeat: Heartbeat,
    coach: Coach,
    position: Any,
) -> Habits | None:
    """None if a bot failed.

    As in a run, the players are trusted to leave large tables alone, and play again if they do not.
    To copy those for each game would use up the job's seconds, and leave its figures to the clock.
    """
    while True:
        before = random_states()
        habits = _Examiner(job, players, heartbeat, coach).study(position)
        drew = drawn_since(before)
        leaks = [player.fresh.leaked(drew, player.error) for player in players.values()]
        if not any(leaks):
            return habits


class _Examiner(Narrator):
    def __init__(
        self, job: Study, players: Mapping[int, PythonPlayer], heartbeat: Heartbeat, coach: Coach
    ) -> None:
        super().__init__(job.setting, players, job.names, heartbeat, len)
        self._job, self._coach, self._habits = job, coach, Habits()
        self._is_race = job.setting.game.is_race
        self._traits = traits(job.setting.rules._throws) if self._is_race else {}

    def study(self, position: Any) -> Habits | None:
        job, habits = self._job, self._habits
        with suppress(TimeoutError):
            for game in range(job.game, job.game + job.games):
                if not self.narrate(game, position):
                    return None
                habits.games += 1
                habits.unfinished += not self.place_of(0)
                is_enough = habits.choices >= job.choices and habits.games % 2 == 0
                if is_enough or habits.seconds > job.seconds:
                    break
        return habits

    def tell(self, event: str, *values: int) -> None:
        pass

    def _ask(self, slot: int, question: int) -> int:
        habits = self._habits
        if habits.seconds > self._job.seconds and not habits.games:
            raise TimeoutError  # later games are played out, so that figures for a game are right
        began = time.perf_counter()
        answer = super()._ask(slot, question)
        if slot == 0:
            habits.seconds += (took := time.perf_counter() - began)
            habits.slow_choices += took > _SLOW and question != NEW_GAME
        return answer

    def chose(self, seat: int, question: int, move: int) -> None:
        habits, turn, is_own = self._habits, self._turn, not self._deals.slot(seat)
        habits.choices += is_own
        decision = self._coach(turn, question, self._faces) if is_own and self._job.coach else None
        losses = {one: decision.loss(one) for one in decision.chances} if decision else {}
        if self._is_race and question != SHOULD_ROLL:
            if losses:
                habits.losses.setdefault(question, []).append(losses[move])
            return
        stop = 0 if self._is_race else KEEP_ALL
        row = {name: getattr(turn, name) for name in (_OF_A_RACE if self._is_race else _OF_A_ROUND)}
        held = {name: values[turn._node] for name, values in self._traits.items()}
        row |= {name: value for name, value in held.items() if type(value) is int}
        gain = None
        if losses:
            rolling = min(loss for one, loss in losses.items() if one != stop)
            gain = losses[stop] - rolling
            if not self._is_race and move != stop:
                habits.losses.setdefault(question, []).append(losses[move] - rolling)
        habits.stops.append(row | {"is_own": is_own, "rolled": move != stop, "gain": gain})
