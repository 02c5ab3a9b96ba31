"""Play a job's games, in such a way that the counts are those of fresh bots in every game."""

import dataclasses
from collections.abc import Callable

import numpy as np

from simulator.bots.faults import BotFailed
from simulator.bots.fresh import random_states
from simulator.bots.players import Player, PythonPlayer
from simulator.engine.engine import Engine, PlayerFailed
from simulator.engine.setting import Setting
from simulator.engine.watch import ENTRANT, GAME, TABLE, Watch
from simulator.native.reach import Uncompilable
from simulator.workers.jobs import Failed, Play, Played
from simulator.workers.roster import Roster


class Playing:
    def __init__(self, roster: Roster, watch: Watch, on_compile: Callable[[], None]) -> None:
        self._roster, self._watch, self._on_compile = roster, watch, on_compile
        self._engine: tuple[tuple[Setting, int], Engine] | None = None
        self._seated: dict[tuple[int, int], Player] = {}

    def play(self, job: Play) -> Played | Failed:
        engine = self._engine_for(job)
        self._seated, engine.records, engine.seconds = {}, [], 0.0
        before = random_states()
        failure = None
        try:
            games = self._play_tables(job, engine)
        except (PlayerFailed, BotFailed, Uncompilable) as error:
            failure = error
        increase = engine.counts.take()

        in_python = [p for p in self._seated.values() if isinstance(p, PythonPlayer)]
        fault = next((player.fault() for player in in_python if player.error), None)
        after = random_states()
        drew = before[0] != after[0], before[1] != after[1]
        leaks = [player.leaked(drew) for player in in_python]
        if any(leaks):
            return self.play(job)
        if failure is None:
            records = np.concatenate(engine.records) if job.setting.record else None
            return Played(games, increase, records, engine.seconds)
        if isinstance(failure, PlayerFailed) and failure.side_by_side:
            return self.play(dataclasses.replace(job, lanes=False))
        game = int(self._watch[TABLE] * job.table_games + self._watch[GAME])
        fault = failure.fault if isinstance(failure, BotFailed) else fault
        return Failed(game, int(self._watch[ENTRANT]), fault, isinstance(failure, PlayerFailed))

    def _play_tables(self, job: Play, engine: Engine) -> int:
        game = job.first
        while game < job.last and engine.seconds < job.seconds:
            table, first = divmod(game, job.table_games)
            self._watch[TABLE], self._watch[GAME] = table, first
            entrants = job.tables[table]
            players = [self._player(job, *seat) for seat in enumerate(entrants)]
            engine.seat(players, entrants, job.lanes)
            last = min(job.table_games, first + job.last - game)
            game += engine.play(first, last, job.seconds) - first
        return game - job.first

    def _player(self, job: Play, slot: int, entrant: int) -> Player:
        if (slot, entrant) not in self._seated:
            self._watch[ENTRANT] = entrant
            recipe, as_python = job.recipes[entrant], entrant in job.as_python
            self._seated[slot, entrant] = self._roster.player(job.setting, recipe, as_python, slot)
        return self._seated[slot, entrant]

    def _engine_for(self, job: Play) -> Engine:
        key = job.setting, job.entrants
        if self._engine is None or self._engine[0] != key:
            position = self._roster.position(job.setting)
            engine = Engine(job.setting, position, job.entrants, self._watch, self._on_compile)
            self._engine = key, engine
        return self._engine[1]
