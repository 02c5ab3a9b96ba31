"""Play a plan to its end: vet the bots, play, and start over without any that fails."""

import itertools
import time
from collections.abc import Mapping
from typing import Protocol

from simulator.bots.faults import Fault
from simulator.bots.players import PYTHON, REMEMBERED, Pace
from simulator.engine.heartbeat import HANDICAP
from simulator.engine.setting import Setting
from simulator.errors import InputError, RunError
from simulator.tournament.dispatch import dispatch
from simulator.tournament.observer import Observer
from simulator.tournament.plan import Plan
from simulator.tournament.state import Sitting, Standing, State
from simulator.words import shortened
from simulator.workers.crew import Crew
from simulator.workers.jobs import Failed, Played, Vet

TO_PLAY_ON = "To play on without bots that fail, add `on_fault: disqualify` to the config."
_CHECKPOINT_SECONDS = 2
_CHECKPOINT_SHARE = 0.02  # of the run's time, at most
_FROM_MEMORY = Pace(REMEMBERED).slowness


class Keeper(Protocol):
    def record(self, state: State, first: int, played: Played) -> None: ...

    def checkpoint(self, state: State) -> None: ...


def vetted(plan: Plan, crew: Crew, observer: Observer, compile: bool) -> Standing:
    """Prepare and seat each bot under every variant and table size."""
    config, standing = plan.config, Standing()
    standing.faults = {n: (e.fault, None) for n, e in enumerate(plan.entrants) if e.fault}
    best = Pace() if compile else Pace(PYTHON)
    if not compile:
        standing.paces[HANDICAP] = best
    for rules, players in itertools.product(plan.variants.values(), config.players):
        setting = Setting(plan.game, rules, players, 0, False, config.max_turns)
        if setting.handicap and isinstance(
            fault := crew.submit(Vet(setting, setting.handicap, best)).result(), Fault
        ):
            raise InputError(f"the handicap `{rules.handicap}` failed: {fault}")
        sound = {n: e for n, e in enumerate(plan.entrants) if n not in standing.faults}
        jobs = [Vet(setting, e.recipe, standing.paces.get(n, best)) for n, e in sound.items()]
        for number, verdict in zip(sound, crew.do_all(jobs), strict=True):
            if isinstance(verdict, Fault):
                _require_ranked(plan, number, verdict)
                standing.faults[number] = verdict, None
            else:
                standing.learn(number, verdict)
    return standing


def _require_ranked(plan: Plan, number: int, fault: Fault) -> None:
    """Nobody can play without the field, so it cannot be disqualified."""
    if plan.is_field(number):
        raise RunError(f"{plan.entrants[number].name}, the bot of `against`, failed: {fault}")


def explain_slow_bots(plan: Plan, paces: Mapping[int, Pace], observer: Observer) -> None:
    alike: dict[tuple[str, Pace], list[str]] = {}
    for number, pace in sorted(paces.items()):
        for warning in pace.warnings.splitlines() if number != HANDICAP else ():
            observer.notice(f"Warning: {plan.entrants[number].name}: {warning}", about=warning)
        if pace.why_slow and number != HANDICAP:
            entrant = plan.entrants[number]
            alike.setdefault((entrant.recipe.call.name, pace), []).append(entrant.name)
    for (bot, pace), (name, *others) in alike.items():
        also = f" (and {len(others)} more like it)" if others else ""
        text = f"{name}{also} {pace.how_slowly}, which is slower: {pace.why_slow}."
        observer.notice(text, about=(bot, pace.why_slow))


def tell_paces(plan: Plan, standing: Standing, observer: Observer) -> None:
    """One line for all the fast bots that are not compiled."""
    paces = {n: pace for n, pace in standing.paces.items() if n not in standing.faults}
    names = [plan.entrants[n].name for n in sorted(paces) if paces[n].slowness == _FROM_MEMORY]
    if names:
        listed = shortened(", ".join(names), 200)
        observer.notice(f"Played from remembered answers: {listed}.")


def played_out(state: State, crew: Crew, observer: Observer, keeper: Keeper | None) -> State:
    """The final state. Under `on_fault: stop` it has games left if there was a fault."""
    explain_slow_bots(state.plan, state.standing.paces, observer)
    while failure := _play(state, crew, observer, keeper):
        assert failure.fault
        heat, table, game = state.schedule.locate(failure.game)
        if failure.entrant == HANDICAP:
            raise RunError(f"the handicap `{heat.setting.rules.handicap}` failed: {failure.fault}")
        standing, number = state.standing, state.field[failure.entrant]
        _require_ranked(state.plan, number, failure.fault)
        listed = [state.field[entrant] for entrant in table]
        sitting = Sitting(heat.variant, listed, heat.setting.rotate, game)
        standing.faults[number] = failure.fault, sitting if failure.in_play else None
        if state.plan.config.on_fault == "stop":
            break
        observer.notice(f"{state.plan.entrants[number].name} is disqualified: {failure.fault}")
        # Counts are summed over tables, so one bot's games cannot be taken out of them.
        state = State(state.plan, state.seed, standing)
        if keeper:
            keeper.checkpoint(state)
    return state


def _play(state: State, crew: Crew, observer: Observer, keeper: Keeper | None) -> Failed | None:
    observer.progress(state.done, state.schedule.games)
    due, is_whole = time.monotonic() + _CHECKPOINT_SECONDS, True
    try:
        for event in dispatch(state, crew):
            if isinstance(event, Failed):
                return event
            first, played = event
            is_whole = False
            if keeper:
                keeper.record(state, first, played)
            state.add(first, played.games, played.increase)
            is_whole = True
            paces = {state.field[e]: pace for e, pace in played.paces.items() if e != HANDICAP}
            news = {n: pace for n, pace in paces.items() if state.standing.learn(n, pace)}
            explain_slow_bots(state.plan, news, observer)
            observer.progress(state.done, state.schedule.games)
            if keeper and (began := time.monotonic()) > due:
                keeper.checkpoint(state)
                now = time.monotonic()
                due = now + max(_CHECKPOINT_SECONDS, (now - began) / _CHECKPOINT_SHARE)
    except KeyboardInterrupt:
        if keeper and is_whole:
            keeper.checkpoint(state)
        raise
    return None
