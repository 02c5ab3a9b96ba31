"""Play a plan to its end: vet the bots, play, and start over without any that fails."""

import itertools
import time
from typing import Protocol

from simulator.bots.faults import Fault
from simulator.engine.setting import Setting
from simulator.tournament.dispatch import dispatch
from simulator.tournament.observer import Observer
from simulator.tournament.plan import Plan
from simulator.tournament.state import Sitting, Standing, State
from simulator.workers.crew import Crew
from simulator.workers.jobs import DIFFERS, Failed, Played, Vet

TO_PLAY_ON = "To play on without bots that fail, add `on_fault: disqualify` to the config."
_CHECKPOINT_SECONDS = 2
_CHECKPOINT_SHARE = 0.02  # of the run's time, at most


class Keeper(Protocol):
    def record(self, state: State, first: int, played: Played) -> None: ...

    def checkpoint(self, state: State) -> None: ...


def vetted(plan: Plan, crew: Crew, observer: Observer, compile: bool) -> Standing:
    """Prepare and try each bot under every variant and table size."""
    config, standing = plan.config, Standing()
    standing.faults = {n: (e.fault, None) for n, e in enumerate(plan.entrants) if e.fault}
    for rules, players in itertools.product(config.compare.values(), config.players):
        setting = Setting(config.game, rules, players, 0, False, config.max_turns)
        sound = {n: e for n, e in enumerate(plan.entrants) if n not in standing.faults}
        jobs = [
            Vet(setting, e.recipe, compile and n not in standing.as_python)
            for n, e in sound.items()
        ]
        for number, verdict in zip(sound, crew.do_all(jobs), strict=True):
            if isinstance(verdict, Fault):
                standing.faults[number] = verdict, None
            elif not verdict.compiled:
                standing.as_python.setdefault(number, verdict.why_not)
    explain_slow_bots(plan, standing, observer)
    return standing


def explain_slow_bots(plan: Plan, standing: Standing, observer: Observer) -> None:
    by_reason: dict[tuple[str, str], list[str]] = {}
    for number, reason in sorted(standing.as_python.items()):
        entrant = plan.entrants[number]
        if reason:
            by_reason.setdefault((entrant.recipe.call.name, reason), []).append(entrant.name)
    for (_, reason), (name, *others) in by_reason.items():
        also = f" (and {len(others)} more like it)" if others else ""
        observer.notice(f"{name}{also} runs as Python, which is slower: {reason}.")


def played_out(state: State, crew: Crew, observer: Observer, keeper: Keeper | None) -> State:
    """The final state. Under `on_fault: stop` it has games left if there was a fault."""
    while failure := _play(state, crew, observer, keeper):
        standing, number = state.standing, state.field[failure.entrant]
        if failure.fault:
            heat, table, game = state.schedule.locate(failure.game)
            listed = [state.field[entrant] for entrant in table]
            sitting = Sitting(heat.variant, listed, heat.setting.rotate, game)
            standing.faults[number] = failure.fault, sitting if failure.in_play else None
            if state.plan.config.on_fault == "stop":
                break
            observer.notice(f"{state.plan.entrants[number].name} is disqualified: {failure.fault}")
        else:
            standing.as_python[number] = DIFFERS
            explain_slow_bots(state.plan, standing, observer)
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
