"""Can a user's game, or a handicap, be played, and what is it like?"""

from typing import Any

from simulator.commands.check.findings import Findings
from simulator.commands.check.trials import (
    MAX_TURNS,
    Trials,
    edge_changes,
    measures_of,
    played_whole,
    reference_of,
)
from simulator.engine.counts import TURNS, UNFINISHED
from simulator.errors import InputError
from simulator.games.rules import flattened
from simulator.games.throws import BUSTS, WIPES
from simulator.planning.house_rules import as_typed
from simulator.workers.jobs import Failed
from simulator.workers.pool import Pool

_GAMES = 120_000


def check_game(trials: Trials, pool: Pool, findings: Findings) -> None:
    rules = trials.rules
    throws = rules._throws
    ways = throws.ways(rules.dice)
    busts, wipes = (ways[offer] / ways.total() for offer in (BUSTS, WIPES))
    every = sum(len(throws.offer_of[n]) for n in throws.in_play)
    values = (f"{name}={as_typed(value)}" for name, value in flattened(rules).items())
    wiping = f", and wipes {wipes:.1%}" * bool(wipes)
    findings.note(f"Legal: yes, for all {every:,} throws.")
    findings.note(f"Rules: {', '.join(values)}")
    findings.note(f"A first throw busts {busts:.1%} of the time{wiping}.")
    for name, change in edge_changes(trials.game):
        try:
            trials.rulebook.rules({} if "dice" in change else change)  # few games suit any number
        except InputError as error:
            findings.warn(f"it is refused under the house rule {name}: {error}")
    _play(trials, rules, pool, findings)


def check_handicap(trials: Trials, name: str, pool: Pool, findings: Findings) -> None:
    _play(trials, trials.rulebook.rules({"handicap": name}, trials.rules), pool, findings)
    if findings.passed:
        findings.note(f"Legal: yes, in {trials.game.title}.")


def _play(trials: Trials, rules: Any, pool: Pool, findings: Findings) -> None:
    bot = reference_of(trials.game)
    # All first, so that no figure is shown if an audit fails.
    trials_played = [played_whole(trials.job(rules, n, [bot], _GAMES), pool) for n in trials.sizes]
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
