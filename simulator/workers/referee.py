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
from simulator.workers.messages import Incident, OutOfMemory, memory_fault

_ATTEMPTS = 12
_NO_ACCIDENT = 3  # deaths at the very same point
_TOO_LONG = {
    IMPORTING: "importing it took over {:g} s (`bot_timeout`)",
    PREPARING: "`prepare` took over {:g} s (`prepare_timeout`)",
    PLAYING: "one decision took over {:g} s (`bot_timeout`)",
    SCORING: "`score` took over {:g} s (`bot_timeout`)",
}
_NO_MEMORY = "a worker ran out of memory, and no one bot is to blame. Free some, or allow more."
Do = Callable[[Job], Any]


def see_through(job: Job, do: Do) -> Any:
    """The job's result, never an `Incident` or `OutOfMemory`. `do` gives any of them."""
    result = _despite_accidents(job, do)
    if isinstance(result, OutOfMemory):
        result = _short_of_memory(job, result.result, do)
    if isinstance(result, Incident):
        result = _blamed(job, result)
    if isinstance(job, Play) and isinstance(result, Failed) and result.slower:
        return _confirmed(job, result, result.slower, do)
    return result


def _despite_accidents(job: Job, do: Do) -> Any:
    """A crash or a lack of memory may be an earlier job's doing, so it has to happen again."""
    deaths = Counter[Incident]()
    for is_fresh in map(bool, range(_ATTEMPTS)):
        result = do(job)
        if isinstance(result, OutOfMemory) and not is_fresh:
            continue
        if not isinstance(result, Incident):
            return result
        deaths[result] += 1
        is_from_within = result.timeout or _is_exit(result) or (result.stack and is_fresh)
        if result.activity != OWN_WORK and (is_from_within or deaths[result] == _NO_ACCIDENT):
            return result
    raise RunError(f"workers keep dying. Is there enough memory?\n{result.last_words}".rstrip())


def _short_of_memory(job: Job, result: Any, do: Do) -> Any:
    """Even a fresh worker ran out. The bot that met the shortage need not be the one to blame."""
    if not isinstance(job, Play):
        if isinstance(result, Exception):
            raise result
        if memory_fault(result):
            return result
        if isinstance(job, Survey | Vet):
            return _hoarding(str(job.source.path) if isinstance(job, Survey) else job.recipe.file)
        raise RunError(_NO_MEMORY)
    failed = result if isinstance(result, Failed) and memory_fault(result) else None
    hoarder = _hoarder(job, do)
    if failed and (not hoarder or hoarder.entrant == failed.entrant):
        one_game = dataclasses.replace(job, first=failed.game, last=failed.game + 1)
        again = _despite_accidents(one_game, do)
        if isinstance(again, OutOfMemory) and memory_fault(again.result):
            return again.result  # which a replay of that game shows
    if hoarder:
        return hoarder
    if job.last - job.first > 1:  # whoever handed the job out will hand out the rest
        return see_through(dataclasses.replace(job, last=(job.first + job.last) // 2), do)
    raise RunError(_NO_MEMORY)


def _hoarder(job: Play, do: Do) -> Failed | None:
    """The first bot that runs out of memory in these games with every seat to itself."""
    unexplained = []
    for entrant, recipe in job.recipes.items():
        alone = dataclasses.replace(
            job,
            recipes={entrant: recipe},
            paces=job.paces | {entrant: Pace(PYTHON)},
            tables=[[entrant] * len(table) for table in job.tables],
        )
        if isinstance(outcome := _despite_accidents(alone, do), OutOfMemory):
            if memory_fault(outcome.result):
                return dataclasses.replace(outcome.result, game=job.first, in_play=False)
            unexplained.append(Failed(job.first, entrant, _hoarding(recipe.file), in_play=False))
    # If nobody can play, it is the machine that is short.
    return unexplained[0] if 0 < len(unexplained) < len(job.recipes) else None


def _hoarding(file: str) -> Fault:
    return Fault("error", "MemoryError: it used up the memory of a worker by itself", file, 1)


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
    if _is_exit(incident):
        return Fault("exit", "it called os._exit", *place)
    return Fault("crash", "it crashed its worker process", *place)


def _is_exit(incident: Incident) -> bool:
    return "exit_with_stack" in incident.last_words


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
