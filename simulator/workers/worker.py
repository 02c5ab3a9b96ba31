"""What a worker does with its jobs. It keeps bots and kernels from one job to the next."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from simulator.bots.faults import BotFailed
from simulator.bots.loading.own_games import describe_game, tabulate_game
from simulator.bots.loading.survey import survey
from simulator.engine.heartbeat import (
    ACTIVITY,
    BEATS,
    ENTRANT,
    IMPORTING,
    OWN_WORK,
    SCORING,
    SPAN,
    THROW,
    Heartbeat,
    watching,
)
from simulator.games.dice import Throw
from simulator.workers.bot_cache import BotCache
from simulator.workers.jobs import (
    Calculation,
    Describe,
    Job,
    Play,
    Prepare,
    Replay,
    Survey,
    Tabulate,
)
from simulator.workers.playing import Playing

if TYPE_CHECKING:
    from simulator.workers.replay import Teller


class Worker:
    def __init__(self, heartbeat: Heartbeat, on_compile: Callable[[], None]) -> None:
        self._heartbeat = heartbeat
        self._bots = BotCache(heartbeat, on_compile)
        self._playing = Playing(self._bots, heartbeat, on_compile)

    def do(self, job: Job) -> Any:
        self._heartbeat[ENTRANT] = 0
        try:
            return self._do(job)
        except BotFailed as failure:
            return failure.fault

    def _do(self, job: Job) -> Any:
        match job:
            case Survey():
                with watching(self._heartbeat, IMPORTING):
                    return survey(job.source)
            case Describe():
                with watching(self._heartbeat, IMPORTING):
                    return describe_game(job.recipe)
            case Tabulate():
                with watching(self._heartbeat, IMPORTING):
                    return tabulate_game(job.recipe, job.values, self._before_scoring)
            case Prepare():
                self._bots.begin_job()
                return self._bots.seated(job.setting, job.recipe, job.mode, 0)[1]
            case Play():
                return self._playing.play(job)
            case Replay():
                return self._teller.tell(job)
            case _ if isinstance(job, Calculation):
                from simulator.workers.calculating import calculate  # tournaments start without it

                return calculate(job, self._heartbeat)

    @cached_property
    def _teller(self) -> "Teller":
        from simulator.workers.replay import Teller  # tournaments start without it

        return Teller(self._bots, self._heartbeat)

    def _before_scoring(self, throw: Throw | None) -> None:
        heartbeat = self._heartbeat
        heartbeat[BEATS] += 1
        heartbeat[ACTIVITY], heartbeat[SPAN] = OWN_WORK if throw is None else SCORING, 0
        if throw and not isinstance(throw[-1], str):  # names do not fit its words
            heartbeat[SPAN], heartbeat[THROW : THROW + len(throw)] = len(throw), throw
