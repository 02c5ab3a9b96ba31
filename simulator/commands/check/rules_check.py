"""Can a user's game, or a handicap, be played, and what is it like?"""

from typing import Any

import numpy as np

from simulator.commands.check.config_check import rules_line
from simulator.commands.check.findings import Findings
from simulator.commands.check.trials import (
    BY_THE_CLOCK,
    MAX_TURNS,
    Pacer,
    Trials,
    measures_of,
    reference_of,
)
from simulator.common.words import counted, shortened
from simulator.config.model import Config
from simulator.engine.counts import TURNS, UNFINISHED
from simulator.errors import InputError
from simulator.games.states import as_text
from simulator.games.throws import Throws
from simulator.planning.house_rules import BASE
from simulator.planning.plan import Plan
from simulator.tournament.idle import idle_handicaps, idle_rules
from simulator.workers.jobs import Failed
from simulator.workers.pool import Pool

_GAMES = 120_000
_ENDINGS = {"finish", "catch_up", "catch", "ties", "rounds"}  # not all go together, in any game


def check_game(trials: Trials, pool: Pool, findings: Findings) -> None:
    game, rules, throws = trials.game, trials.rules, trials.rules._throws
    every = np.diff(throws.first_throw)[throws.in_play].sum()
    states = f", in {counted(len(throws.in_play), 'state')}" if throws.has_state else ""
    findings.note(f"Legal: yes, for all {every:,} throws{states}.")
    findings.note(rules_line(rules))
    findings.note(_opening(throws))
    for warning in idle_rules(Plan(Config(game.name), game, {BASE: rules}, [])):
        findings.warn(warning)
    for name, change in trials.edge_changes():
        if change.keys() <= _ENDINGS - game.read:
            continue
        try:
            trials.rulebook.rules({} if "dice" in change else change)  # few games suit any number
        except InputError as error:
            findings.warn(f"it is refused under the house rule {name}: {error}")
    _play(trials, rules, pool, findings)


def _opening(throws: Throws) -> str:
    if question := throws.question[throws.start]:
        answers = shortened(", ".join(map(as_text, throws.answers[question])))
        return f"A turn begins with a choice of {answers}."
    busts, wipes = throws.fails[throws.start]
    wiping = f", and wipes {wipes:.1%}" if wipes else ""
    return f"A first throw busts {busts:.1%} of the time{wiping}."


def check_handicap(trials: Trials, name: str, pool: Pool, findings: Findings) -> None:
    _play(trials, trials.rulebook.rules({"handicap": name}, trials.rules), pool, findings)
    if findings.passed:
        findings.note(f"Legal: yes, in {trials.game.title}.")


def _play(trials: Trials, rules: Any, pool: Pool, findings: Findings) -> None:
    bot, pacer = reference_of(trials.game), Pacer(pool)
    # All first, so that no figure is shown if an audit fails.
    trials_played = [pacer.whole(trials.job(rules, n, [bot], _GAMES)) for n in trials.sizes]
    for players, (job, played) in zip(trials.sizes, trials_played, strict=True):
        if isinstance(played, Failed):
            findings.fail("Legal: no.", played.fault or "")
            return
        measures = measures_of(job, played)
        first = measures.seat_win_rates[0]
        low, high = first.rate_interval()
        findings.note(
            f"{players} players of {bot.name} take {measures.per_game(TURNS).value:.1f} turns, and "
            f"the first seat wins {first.value:.1%} ({low:.1%} to {high:.1%})."
        )
        if unfinished := measures.total(UNFINISHED):
            share = f"{unfinished:,} of {played.games:,}"
            findings.warn(f"{share} were unfinished after {MAX_TURNS:,} turns.")
    if pacer.clocked:
        findings.note(BY_THE_CLOCK)
    tables = [(job.setting, [bot] * job.setting.players, _GAMES) for job, _ in trials_played]
    for warning in idle_handicaps(tables, pool):
        findings.warn(warning)
