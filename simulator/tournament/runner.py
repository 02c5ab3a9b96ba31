"""Play a plan to its end: vet the bots, play, and start over without any that fails.

It also starts over, at a slower pace, if an audit finds a difference.
"""

import time
from collections.abc import Iterator, Mapping
from typing import Protocol

from simulator.bots.faults import Fault
from simulator.bots.players.player import PYTHON, REMEMBERED, PlayMode
from simulator.common.observer import Observer
from simulator.common.words import shortened
from simulator.engine.pace import Disagreement, Pace
from simulator.errors import InputError, RunError
from simulator.games.board import REFEREES
from simulator.planning.plan import Plan
from simulator.tournament.dispatch import dispatch
from simulator.tournament.idle import Table, idle_handicaps
from simulator.tournament.spans import Span
from simulator.tournament.state import EntrantStatus, GameId, State
from simulator.workers.jobs import Failed, Played, Prepare
from simulator.workers.pool import Pool

TO_PLAY_ON = "To play on without bots that fail, add `on_fault: disqualify` to the config."
_CHECKPOINT_SECONDS = 2
_CHECKPOINT_SHARE = 0.02  # of the run's time, at most
_FROM_MEMORY = PlayMode(REMEMBERED).slowness


class Checkpointer(Protocol):
    def record(self, state: State, spans: list[Span], played: Played) -> None: ...

    def checkpoint(self, state: State) -> None: ...

    def remove(self) -> None: ...


def prepare_all(plan: Plan, pool: Pool, observer: Observer, compile: bool) -> EntrantStatus:
    """Prepare and seat each bot under every variant and table size."""
    status = EntrantStatus()
    status.faults = {n: (e.fault, None) for n, e in enumerate(plan.entrants) if e.fault}
    best = PlayMode() if compile else PlayMode(PYTHON)
    if not compile:
        status.modes |= dict.fromkeys(REFEREES, best)
    for setting in plan.unseeded_settings():
        for referee, recipe in setting.referees.items():
            if isinstance(fault := pool.submit(Prepare(setting, recipe, best)).result(), Fault):
                raise InputError(f"{setting.rules._title_of(referee)} failed: {fault}")
        sound = {n: e for n, e in enumerate(plan.entrants) if n not in status.faults}
        jobs = [Prepare(setting, e.recipe, status.modes.get(n, best)) for n, e in sound.items()]
        for number, verdict in zip(sound, pool.do_all(jobs), strict=True):
            if isinstance(verdict, Fault):
                _require_ranked(plan, number, verdict)
                status.faults[number] = verdict, None
            else:
                status.learn(number, verdict)
    return status


def _require_ranked(plan: Plan, number: int, fault: Fault) -> None:
    """Nobody can play without the field, so it cannot be disqualified."""
    if plan.is_field(number):
        raise RunError(f"{plan.entrants[number].name}, the bot of `against`, failed: {fault}")


def explain_slow_bots(plan: Plan, modes: Mapping[int, PlayMode], observer: Observer) -> None:
    alike: dict[tuple[str, PlayMode], list[str]] = {}
    for number, mode in sorted(modes.items()):
        name = REFEREES.get(number) or plan.entrants[number].name
        for warning in mode.warnings.splitlines():
            observer.notice(f"Warning: {name}: {warning}", about=warning)
        if mode.why_slow and number in REFEREES:
            alike[name, mode] = [name.capitalize()]
        elif mode.why_slow:
            alike.setdefault((plan.entrants[number].recipe.call.name, mode), []).append(name)
    for (bot, mode), (name, *others) in alike.items():
        also = f" (and {len(others)} more like it)" if others else ""
        text = f"{name}{also} {mode.how_slowly}, which is slower: {mode.why_slow}."
        observer.notice(text, about=(bot, mode.why_slow))


def list_remembered(plan: Plan, status: EntrantStatus, observer: Observer) -> None:
    """One line for all the fast bots that are not compiled."""
    modes = {n: mode for n, mode in status.modes.items() if n not in (*REFEREES, *status.faults)}
    names = [plan.entrants[n].name for n in sorted(modes) if modes[n].slowness == _FROM_MEMORY]
    if names:
        listed = shortened(", ".join(names), 200)
        observer.notice(f"Played from remembered answers: {listed}.")


def played_out(
    state: State, pool: Pool, observer: Observer, checkpointer: Checkpointer | None
) -> State:
    """The final state. Under `on_fault: stop` it has games left if there was a fault."""
    explain_slow_bots(state.plan, state.status.modes, observer)
    while failure := _play(state, pool, observer, checkpointer):
        if isinstance(failure, Disagreement):
            observer.notice(failure.starting_over)
            # A fault in play may have come of a position that the rules do not lead to.
            faults = state.status.faults
            state.status.faults = {n: found for n, found in faults.items() if not found[1]}
            state = _started_over(state, failure.pace, checkpointer)
            continue
        name = _note_fault(state, failure)
        if state.plan.config.on_fault == "stop":
            break
        observer.notice(f"{name} is disqualified: {failure.fault}")
        # Counts are summed over tables, so one bot's games cannot be taken out of them.
        state = _started_over(state, state.audit.pace, checkpointer)
    if state.plan.handicaps and not state.left:
        for warning in idle_handicaps(_tables_of(state), pool):
            observer.notice(f"Warning: {warning}")
    return state


def _note_fault(state: State, failure: Failed) -> str:
    """Returns the bot's name."""
    assert failure.fault
    heat, table, game = state.schedule.locate(failure.game)
    if failure.entrant in REFEREES:
        raise RunError(f"{heat.setting.rules._title_of(failure.entrant)} failed: {failure.fault}")
    number = state.field[failure.entrant]
    _require_ranked(state.plan, number, failure.fault)
    listed = [state.field[entrant] for entrant in table]
    game_id = GameId(heat.variant, listed, heat.setting.rotate, game)
    state.status.faults[number] = failure.fault, game_id if failure.in_play else None
    return state.plan.entrants[number].name


def _tables_of(state: State) -> Iterator[Table]:
    for heat in state.schedule.heats:
        for table in heat.tables:
            bots = [state.plan.entrants[state.field[entrant]] for entrant in table]
            yield heat.setting, bots, heat.table_games


def _started_over(state: State, pace: Pace, checkpointer: Checkpointer | None) -> State:
    state = State(state.plan, state.seed, state.status, pace)
    if checkpointer:
        checkpointer.remove()
        checkpointer.checkpoint(state)
    return state


def _play(
    state: State, pool: Pool, observer: Observer, checkpointer: Checkpointer | None
) -> Failed | Disagreement | None:
    observer.progress(state.done, state.schedule.games)
    due, is_whole = time.monotonic() + _CHECKPOINT_SECONDS, True
    try:
        for event in dispatch(state, pool):
            if isinstance(event, Failed):
                return event
            spans, played = event
            is_whole = False
            if checkpointer:
                checkpointer.record(state, spans, played)
            state.add(spans, played)
            is_whole = True
            modes = {state.field[e]: mode for e, mode in played.modes.items() if e not in REFEREES}
            news = {n: mode for n, mode in modes.items() if state.status.learn(n, mode)}
            news |= {e: mode for e, mode in played.modes.items() if e in REFEREES}
            explain_slow_bots(state.plan, news, observer)
            observer.progress(state.done, state.schedule.games)
            if checkpointer and (began := time.monotonic()) > due:
                checkpointer.checkpoint(state)
                now = time.monotonic()
                due = now + max(_CHECKPOINT_SECONDS, (now - began) / _CHECKPOINT_SHARE)
    except Disagreement as disagreement:
        return disagreement
    except KeyboardInterrupt:
        if checkpointer and is_whole:
            checkpointer.checkpoint(state)
        raise
    return None
