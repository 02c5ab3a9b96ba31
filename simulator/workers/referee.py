"""See a job through: do it again after an accident, and pin any trouble on the right bot."""

import dataclasses
from collections import Counter
from collections.abc import Callable
from typing import Any

from simulator.bots.faults import Fault, innermost
from simulator.bots.own_games import for_throw
from simulator.bots.paces import after_failure
from simulator.bots.players import PYTHON, Pace
from simulator.engine.heartbeat import HANDICAP, IMPORTING, OWN_WORK, PLAYING, PREPARING, SCORING
from simulator.errors import RunError
from simulator.exact.phrases import failure_of, key_fields
from simulator.workers.jobs import (
    Advise,
    Calculation,
    Compare,
    Describe,
    Failed,
    Job,
    Play,
    Played,
    Solve,
    Survey,
    Tabulate,
    Tell,
    Vet,
)
from simulator.workers.supervisor import Incident

_ATTEMPTS = 12
_NO_ACCIDENT = 3  # deaths at the very same point
_TOO_LONG = {
    IMPORTING: "importing it took over {:g} s (`bot_timeout`)",
    PREPARING: "`prepare` took over {:g} s (`prepare_timeout`)",
    PLAYING: "one decision took over {:g} s (`bot_timeout`)",
    SCORING: "`score` took over {:g} s (`bot_timeout`)",
}
Do = Callable[[Job], Any]


def see_through(job: Job, do: Do) -> Any:
    """The job's result, never an `Incident`. `do` gives either."""
    result = _despite_accidents(job, do)
    if isinstance(result, Incident):
        result = _blamed(job, result)
    if isinstance(job, Play) and isinstance(result, Failed) and result.slower:
        return _confirmed(job, result, result.slower, do)
    return result


def _despite_accidents(job: Job, do: Do) -> Any:
    deaths = Counter[Incident]()
    for _ in range(_ATTEMPTS):
        result = do(job)
        if not isinstance(result, Incident):
            return result
        deaths[result] += 1
        is_from_within = result.timeout or result.stack
        if result.activity != OWN_WORK and (is_from_within or deaths[result] == _NO_ACCIDENT):
            return result
    raise RunError(f"workers keep dying. Is there enough memory?\n{result.last_words}".rstrip())


def _blamed(job: Job, incident: Incident) -> Any:
    in_play = incident.activity == PLAYING
    match job:
        case Survey():
            return _fault(incident, str(job.source.path))
        case Tabulate() if incident.activity == SCORING:
            return for_throw(_fault(incident, job.recipe.file), incident.throw)
        case Vet() | Describe() | Tabulate():
            return _fault(incident, job.recipe.file)
        case Solve() | Advise() | Compare():
            return _failed_calculation(job, incident)
        case Tell():
            fault = _fault(incident, job.everyone[incident.entrant].file)
            return Failed(job.game, incident.entrant, fault, in_play)
    fault = _fault(incident, job.everyone[incident.entrant].file)
    failed = Failed(
        incident.table * job.table_games + incident.game, incident.entrant, fault, in_play
    )
    pace = job.paces.get(incident.entrant, Pace())
    if not in_play:
        return dataclasses.replace(failed, game=job.first)
    if pace.way == PYTHON:
        return failed
    return dataclasses.replace(failed, span=incident.span, slower=after_failure(pace, fault))


def _failed_calculation(job: Calculation, incident: Incident) -> RunError:
    if isinstance(job, Compare) and incident.entrant != HANDICAP:
        name, recipe = job.bots[incident.entrant]
    else:
        name, recipe = job.rules.handicap, job.rules._handicap
    known = incident.throw if incident.activity == PLAYING else ()
    position = dict(zip(key_fields(job.rules), known, strict=False))
    return RunError(failure_of(name, _fault(incident, recipe.file), position))


def _fault(incident: Incident, file: str) -> Fault:
    place = innermost(incident.stack, (file, 1))
    if incident.timeout:
        return Fault("timeout", _TOO_LONG[incident.activity].format(incident.timeout), *place)
    if "exit_with_stack" in incident.last_words:
        return Fault("exit", "it called os._exit", *place)
    return Fault("crash", "it crashed its worker process", *place)


def _confirmed(job: Play, failed: Failed, slower: Pace, do: Do) -> Played | Failed:
    """A fast player failed. Only if Python fails in those games too is it the bot's fault.

    If not, the job goes on with that bot at a slower pace, which can happen only twice.
    """
    in_python = job.paces | {failed.entrant: Pace(PYTHON)}
    games = {"first": failed.game, "last": failed.game + failed.span, "seconds": float("inf")}
    again: Played | Failed = see_through(dataclasses.replace(job, paces=in_python, **games), do)  # type: ignore[arg-type]
    if isinstance(again, Played):
        again = see_through(
            dataclasses.replace(job, paces=job.paces | {failed.entrant: slower}), do
        )
    return again
