"""Decide whether a bot may run compiled. Python is its meaning, so it is tried both ways."""

import dataclasses

import numpy as np

from simulator.bots.faults import BotFailed, Fault, is_users
from simulator.engine.setting import Setting
from simulator.native.reach import Uncompilable
from simulator.workers.jobs import DIFFERS, Failed, Play, Played, Vet, Vetted
from simulator.workers.playing import Playing
from simulator.workers.roster import Roster

_TRIAL_GAMES, _TRIAL_SECONDS = 32, 0.25
_TRIAL_TURNS = 100  # for each player


def vet(job: Vet, roster: Roster, playing: Playing) -> Vetted | Fault:
    try:
        roster.prepared(job.setting, job.recipe)
        if not job.compile:
            return Vetted(compiled=False)
        compiled = roster.compiled(job.setting, job.recipe)
    except BotFailed as failure:
        return failure.fault
    except Uncompilable as refusal:
        is_placed = refusal.line and is_users(refusal.file)
        place = f"{refusal.file}, line {refusal.line}: " if is_placed else ""
        return Vetted(False, place + refusal.reason)
    if not _plays_alike(job, playing):
        return Vetted(False, DIFFERS)
    return Vetted(True, side_by_side=compiled.suits_lanes)


def _plays_alike(job: Vet, playing: Playing) -> bool:
    """Against itself, and be it only by failing in the same game."""
    game, rules, players = job.setting.game_name, job.setting.rules, job.setting.players
    setting = Setting(game, rules, players, seed=0, rotate=False, max_turns=_TRIAL_TURNS * players)
    trial = Play(
        setting, 1, {0: job.recipe}, frozenset(), [[0] * players], _TRIAL_GAMES, 0, _TRIAL_GAMES
    )
    python = playing.play(
        dataclasses.replace(trial, as_python=frozenset([0]), seconds=_TRIAL_SECONDS)
    )
    games = python.games if isinstance(python, Played) else python.game + 1
    compiled = playing.play(dataclasses.replace(trial, last=games, lanes=False))
    match python, compiled:
        case Played(increase=expected), Played(increase=found):
            return all(map(np.array_equal, expected, found))
        case Failed(game=expected_game), Failed(game=found_game):
            return expected_game == found_game
    return False
