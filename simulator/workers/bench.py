"""Where a worker does its jobs. It keeps bots and kernels from one job to the next."""

from collections.abc import Callable
from typing import Any

from simulator.bots.faults import BotFailed
from simulator.bots.survey import survey
from simulator.engine.watch import ENTRANT, IMPORTING, Watch, watching
from simulator.workers.jobs import Job, Play, Survey, Tell, Vet
from simulator.workers.playing import Playing
from simulator.workers.roster import Roster
from simulator.workers.telling import tell
from simulator.workers.vetting import vet


class Bench:
    def __init__(self, watch: Watch, on_compile: Callable[[], None]) -> None:
        self._watch = watch
        self._roster = Roster(watch, on_compile)
        self._playing = Playing(self._roster, watch, on_compile)

    def do(self, job: Job) -> Any:
        self._watch[ENTRANT] = 0
        match job:
            case Survey():
                try:
                    with watching(self._watch, IMPORTING):
                        return survey(job.source)
                except BotFailed as failure:
                    return failure.fault
            case Vet():
                return vet(job, self._roster, self._playing)
            case Play():
                return self._playing.play(job)
            case Tell():
                return tell(job, self._roster, self._watch)
