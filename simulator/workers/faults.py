"""See a job through: do it again after an accident, and pin any trouble on the right bot."""

import dataclasses
from collections import Counter
from collections.abc import Callable
from typing import Any

from simulator.bots.faults import Fault, innermost
from simulator.bots.loading.own_games import arising
from simulator.bots.players.player import PYTHON, PlayMode
from simulator.bots.players.slowness import after_failure
from simulator.engine.heartbeat import (
    AUDITING,
    IMPORTING,
    OWN_WORK,
    PLAYING,
    PREPARING,
    SCORING,
)
from simulator.errors import RunError
from simulator.exact.phrases import failure_of, key_fields, referee_name
from simulator.games.board import HANDICAP, REFEREES
from simulator.games.playable import where
from simulator.workers.jobs import (
    Calculation,
    Compare,
    Describe,
    Failed,
    Job,
    OneTurn,
    Play,
    Played,
    Prepare,
    Replay,
    Survey,
    Tabulate,
)
from simulator.workers.messages import Incident, OutOfMemory, memory_fault

_ATTEMPTS = 12
_NO_ACCIDENT = 3  # deaths at the very same point
_TRIAL_SECONDS = 10  # for a bot to fill a worker. A slower leak only has its workers replaced
_TOO_LONG = {
    IMPORTING: (
        "importing it took over {:g} s (`bot_timeout`). "
        'Put trials under `if __name__ == "__main__":`, and slow work in `prepare`'
    ),
    PREPARING: "`prepare` took over {:g} s (`prepare_timeout`)",
    PLAYING: "one decision took over {:g} s (`bot_timeout`)",
    AUDITING: "one decision took over {:g} s as Python (`prepare_timeout`)",
    SCORING: "`score` took over {:g} s (`bot_timeout`)",
}
_NO_MEMORY = "a worker ran out of memory, and no one bot is to blame. Free some, or allow more."
Do = Callable[[Job], Any]


def result_or_fault(job: Job, do: Do) -> Any:
    """The job's result, never an `Incident` or `OutOfMemory`. `do` gives any of them."""
    result = _despite_accidents(job, do)
    if isinstance(result, OutOfMemory) and isinstance(job, Play):
        result = _with_many_suspects(job, result.result, do)
    elif isinstance(result, OutOfMemory):
        result = _with_one_suspect(job, do)
    if isinstance(result, Incident):
        result = _blamed(job, result)
    if isinstance(job, Play) and isinstance(result, Failed) and result.slower:
        return _confirmed(job, result, result.slower, do)
    return result


def _despite_accidents(job: Job, do: Do) -> Any:
    """A crash may be an earlier job's doing, so it has to happen again in a fresh worker."""
    deaths = Counter[Incident]()
    for _ in range(_ATTEMPTS):
        result = do(job)
        if not isinstance(result, Incident):
            return result
        is_from_within = result.timeout or _is_exit(result) or (result.stack and deaths)
        deaths[result] += 1
        if result.activity != OWN_WORK and (is_from_within or deaths[result] == _NO_ACCIDENT):
            return result
    raise RunError(f"workers keep dying. Is there enough memory?\n{result.last_words}".rstrip())


def _with_room(job: Job, do: Do) -> Any:
    """Gives `OutOfMemory` only if that happens in a fresh worker."""
    result = _despite_accidents(job, do)
    return _despite_accidents(job, do) if isinstance(result, OutOfMemory) else result


def _with_one_suspect(job: Job, do: Do) -> Any:
    """Do a job again that ran out of memory, in the fresh worker that followed."""
    again = _despite_accidents(job, do)
    if not isinstance(again, OutOfMemory):
        return again
    if memory_fault(again.result):
        return again.result
    if isinstance(job, Survey | Prepare):
        return _hoarding(str(job.source.path) if isinstance(job, Survey) else job.recipe.file)
    raise RunError(_NO_MEMORY)


def _with_many_suspects(job: Play, result: Any, do: Do) -> Any:
    """Games ran out of memory. The bot that met the shortage need not be the one that made it."""
    hoarder = _hoarder(job, do)
    if memory_fault(result) and (not hoarder or hoarder.entrant == result.entrant):
        one_game = _with_room(job.part([result.table], result.game, result.game + 1), do)
        if isinstance(one_game, OutOfMemory) and memory_fault(one_game.result):
            return one_game.result  # which a replay of that game shows
    if hoarder:
        return hoarder
    while isinstance(again := _with_room(job, do), OutOfMemory):
        # Whoever handed the job out will hand out the rest.
        if half := list(job.tables)[: len(job.tables) // 2]:
            job = dataclasses.replace(job, tables={table: job.tables[table] for table in half})
        elif job.last - job.first > 1:
            job = dataclasses.replace(job, last=(job.first + job.last) // 2)
        else:
            raise RunError(_NO_MEMORY)
    return again


def _hoarder(job: Play, do: Do) -> Failed | None:
    """The first bot that runs out of memory at a table with every seat to itself."""
    unexplained, table = [], min(job.tables)
    for entrant, recipe in job.recipes.items():
        may_keep_things = job.modes.get(entrant, PlayMode()).way == PYTHON
        alone = dataclasses.replace(
            job,
            recipes={entrant: recipe},
            modes=job.modes | {entrant: PlayMode(PYTHON)},
            tables={table: [entrant] * job.setting.players},
            first=0,
            last=job.last * len(job.tables) if may_keep_things else 1,
            seconds=_TRIAL_SECONDS,
            sample={},
        )
        if isinstance(outcome := _with_room(alone, do), OutOfMemory):
            if memory_fault(outcome.result):
                failed: Failed = outcome.result
                return dataclasses.replace(failed, game=job.first, in_play=False)
            fault = _hoarding(recipe.file)
            unexplained.append(Failed(job.first, entrant, fault, in_play=False, table=table))
    # If nobody can play, it is the machine that is short.
    return unexplained[0] if 0 < len(unexplained) < len(job.recipes) else None


def _hoarding(file: str) -> Fault:
    return Fault("error", "MemoryError: it used up the memory of a worker by itself", file, 1)


def _blamed(job: Job, incident: Incident) -> Any:
    in_play = incident.activity in (PLAYING, AUDITING)
    match job:
        case Survey():
            return _fault(incident, str(job.source.path))
        case Tabulate() if incident.activity == SCORING:
            return arising(_fault(incident, job.recipe.file), where(incident.throw))
        case Prepare() | Describe() | Tabulate():
            return _fault(incident, job.recipe.file)
        case _ if isinstance(job, Calculation):
            return _failed_calculation(job, incident)
        case Replay():
            fault = _fault(incident, job.everyone[incident.entrant].file)
            return Failed(job.game, incident.entrant, fault, in_play)
    fault = _fault(incident, job.everyone[incident.entrant].file)
    failed = Failed(incident.game, incident.entrant, fault, in_play, table=incident.table)
    mode = job.modes.get(incident.entrant, PlayMode())
    if not in_play:
        return dataclasses.replace(failed, game=job.first, table=min(job.tables))
    if mode.way == PYTHON:
        return failed
    return dataclasses.replace(failed, span=incident.span, slower=after_failure(mode, fault))


def _failed_calculation(job: Calculation, incident: Incident) -> RunError:
    if isinstance(job, Compare | OneTurn) and incident.entrant not in REFEREES:
        name, recipe = job.bots[incident.entrant]
    else:
        referee = incident.entrant if incident.entrant in REFEREES else HANDICAP
        name, recipe = referee_name(job.rules, referee), job.rules._referees.get(referee)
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


def _confirmed(job: Play, failed: Failed, slower: PlayMode, do: Do) -> Played | Failed:
    """A fast player failed. Only if Python fails in those games too is it the bot's fault.

    If not, the job goes on with that bot at a slower mode, which can happen only twice.
    """
    in_python = job.modes | {failed.entrant: PlayMode(PYTHON)}
    games = job.part([failed.table], failed.game, failed.game + failed.span, modes=in_python)
    again: Played | Failed = result_or_fault(games, do)
    if isinstance(again, Played):
        again = result_or_fault(
            dataclasses.replace(job, modes=job.modes | {failed.entrant: slower}), do
        )
    return again
