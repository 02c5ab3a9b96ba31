"""See a job through: do it again after an accident, and pin any trouble on the right bot."""

import dataclasses
from collections import Counter
from collections.abc import Callable
from typing import Any

from simulator.bots.faults import Fault, innermost
from simulator.bots.recipe import Recipe
from simulator.engine.watch import IMPORTING, OWN_WORK, PLAYING, PREPARING
from simulator.errors import RunError
from simulator.workers.jobs import Failed, Job, Play, Survey, Tell, Vet, Vetted
from simulator.workers.supervisor import Incident

_ATTEMPTS = 12
_NO_ACCIDENT = 3  # deaths at the very same point
_TOO_LONG = {
    IMPORTING: "importing it took over {:g} s (`bot_timeout`)",
    PREPARING: "`prepare` took over {:g} s (`prepare_timeout`)",
    PLAYING: "one decision took over {:g} s (`bot_timeout`)",
}


def see_through(job: Job, do: Callable[[Job], Any]) -> Any:
    """The job's result, never an `Incident`. `do` gives either."""
    result = _despite_accidents(job, do)
    if isinstance(result, Incident):
        result = _blamed(job, result)
    if isinstance(job, Play) and isinstance(result, Failed) and result.entrant not in job.as_python:
        return _confirmed(job, result, do)
    return result


def _despite_accidents(job: Job, do: Callable[[Job], Any]) -> Any:
    deaths = Counter[Incident]()
    for _ in range(_ATTEMPTS):
        result = do(job)
        if not isinstance(result, Incident):
            return result
        deaths[result] += 1
        is_from_within = result.timeout or result.stack
        could_be_a_bot = result.activity != OWN_WORK or (isinstance(job, Vet) and result.stack)
        if could_be_a_bot and (is_from_within or deaths[result] == _NO_ACCIDENT):
            return result
    raise RunError(f"workers keep dying. Is there enough memory?\n{result.last_words}".rstrip())


def _blamed(job: Job, incident: Incident) -> Any:
    in_play = incident.activity == PLAYING
    match job:
        case Survey():
            return _fault(incident, str(job.source.path))
        case Vet() if incident.activity == PREPARING:
            return _fault(incident, _file_of(job.recipe))
        case Vet():
            return Vetted(False, "it hung or crashed in a trial game")
        case Play():
            game = incident.table * job.table_games + incident.game
        case Tell():
            game = job.game
    fault = _fault(incident, _file_of(job.recipes[incident.entrant]))
    return Failed(game, incident.entrant, fault, in_play)


def _fault(incident: Incident, file: str) -> Fault:
    place = innermost(incident.stack, (file, 1))
    if incident.timeout:
        return Fault("timeout", _TOO_LONG[incident.activity].format(incident.timeout), *place)
    if "exit_with_stack" in incident.last_words:
        return Fault("exit", "it called os._exit", *place)
    return Fault("crash", "it crashed its worker process", *place)


def _file_of(recipe: Recipe) -> str:
    return str(recipe.source.path) if recipe.source else recipe.call.name


def _confirmed(job: Play, failed: Failed, do: Callable[[Job], Any]) -> Failed:
    """Compiled code failed. Only if Python fails in that game too is it the bot's fault."""
    alone = {"first": failed.game, "last": failed.game + 1, "as_python": frozenset(job.recipes)}
    again = see_through(dataclasses.replace(job, **alone), do)  # type: ignore[arg-type]
    if isinstance(again, Failed) and again.entrant == failed.entrant:
        return again
    return dataclasses.replace(failed, fault=None)
