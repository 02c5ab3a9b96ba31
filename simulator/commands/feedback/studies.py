"""Play each bot again, for two, to see how it plays and what its choices cost."""

from collections.abc import Mapping
from concurrent.futures import Future, as_completed
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from simulator.bots.loading.recipe import Recipe
from simulator.commands.check.trials import reference_of, shipped_bot
from simulator.commands.coach import coaching_for
from simulator.commands.replay import Rerun
from simulator.commands.solve import Bar
from simulator.engine.setting import Setting
from simulator.errors import InputError, RunError, SimulatorFault
from simulator.exact.odds import Odds
from simulator.exact.race_model import RaceModel
from simulator.planning.entrants import Entrant
from simulator.planning.house_rules import BASE
from simulator.workers.jobs import Compare, Failed, Habits, Study

# `exact` takes about a second for each bot within these limits, and far longer beyond them.
_SHORT_RACE = 60  # steps to the finish line
_FEW_SLOW_CHOICES = 0.05  # as a share: a busy machine holds up a few of any bot's
_MOST_JUDGED = 2_000_000  # choices times a turn's states, which all are solved to judge one


@dataclass(frozen=True)
class Studied:
    rival: str
    why_unjudged: str  # nothing, where the rival is best play
    seen: Habits | Failed | str  # or why it could not be played
    odds: Odds | None = None
    setting: Setting | None = None

    @cached_property
    def choices(self) -> pl.DataFrame:
        """See `Habits.stops`."""
        rows = self.seen.stops if isinstance(self.seen, Habits) else []
        return pl.DataFrame(rows, schema_overrides={"gain": pl.Float64} if rows else None)

    @property
    def is_slow(self) -> bool:
        return isinstance(seen := self.seen, Habits) and (
            seen.seconds > Study.seconds or seen.slow_choices > _FEW_SLOW_CHOICES * seen.choices
        )

    @property
    def obstacle(self) -> str:
        """What kept it from being studied, unless that was a fault of its own."""
        if isinstance(self.seen, Failed):
            return str(self.seen.fault) if self.seen.entrant else ""
        return self.seen if isinstance(self.seen, str) else ""


def studies_of(rerun: Rerun, bots: Mapping[str, Recipe], bar: Bar) -> dict[str, Studied]:
    try:
        if files := rerun.changed_files:
            raise InputError(f"the rules name `{files[0]}`, which is gone or has changed.")
        setting = rerun.setting(BASE, players=2, rotate=True)
    except (InputError, RunError) as error:
        return dict.fromkeys(bots, Studied("", "", str(error)))
    is_solved, note = coaching_for(setting, rerun.pool, bar)
    rival = _best_play(setting) if is_solved else reference_of(setting.game)
    states = len(setting.rules._throws.states) if is_solved and setting.game.is_race else 1
    terms: Any = {"coach": is_solved, "choices": min(Study.choices, _MOST_JUDGED // states)}
    samples = {
        name: Study(setting, [bot, rival.recipe], [name, rival.name], 0, **terms)
        for name, bot in bots.items()
    }
    studies = {
        name: Studied(rival.name, "" if is_solved else note, seen, setting=setting)
        for name, seen in _results(rerun, samples, bar("Playing")).items()
    }
    pairs = {
        name: [(name, bots[name]), (rival.name, rival.recipe)]
        for name, study in studies.items()
        if is_solved and _is_quick_to_calculate(setting, study)
    }
    jobs = {n: Compare(setting.rules, p, [False, True]) for n, p in pairs.items()}
    for name, odds in _results(rerun, jobs, bar("Calculating")).items():
        if isinstance(odds, Odds):  # `exact` refuses a bot with state, for one
            studies[name] = replace(studies[name], odds=odds)
    return studies


def _best_play(setting: Setting) -> Entrant:
    file = "optimal_race" if setting.game.is_race else "optimal_basic_dice"
    return shipped_bot(file, "best play")


def _is_quick_to_calculate(setting: Setting, study: Studied) -> bool:
    if not isinstance(study.seen, Habits) or study.is_slow:
        return False
    if not setting.game.is_race:
        return True
    model = RaceModel(setting.rules)
    return (
        model.line <= _SHORT_RACE
        and len(model.throws.in_play) == 1
        and not setting.rules._goes_beyond()
    )


def _results(rerun: Rerun, jobs: Mapping[str, Any], bar: Any) -> dict[str, Any]:
    """A job that cannot be done gives the reason, and stops no other. A wrong figure stops all."""
    futures: dict[Future[Any], str] = {rerun.pool.submit(job): name for name, job in jobs.items()}
    with bar as show:
        for done, future in enumerate(as_completed(futures), start=1):
            if isinstance(fault := future.exception() or future.result(), SimulatorFault):
                raise fault
            show(done / len(futures))
    return {name: str(f.exception() or "") or f.result() for f, name in futures.items()}
