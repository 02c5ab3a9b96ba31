"""Play a job's games, in such a way that the counts are those of fresh bots in every game."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from simulator.bots.faults import BotFailed, said_at
from simulator.bots.players.compiled import CompiledPlayer
from simulator.bots.players.player import PYTHON, PlayMode, PythonPlayer
from simulator.bots.players.remembered import RememberedPlayer
from simulator.bots.players.slowness import (
    after_failure,
    not_compiled,
    not_remembered,
    remembered_in_part,
)
from simulator.bots.players.warnings import hash_order
from simulator.bots.purity.reset import random_states
from simulator.engine.engine import Engine, PlayerFailed, Seated
from simulator.engine.heartbeat import ENTRANT, GAME, HANDICAP, NO_ONE, SPAN, TABLE, Heartbeat
from simulator.engine.setting import Setting
from simulator.workers.bot_cache import BotCache
from simulator.workers.jobs import Failed, Play, Played


class Playing:
    def __init__(
        self, bots: BotCache, heartbeat: Heartbeat, on_compile: Callable[[], None]
    ) -> None:
        self._bots, self._heartbeat, self._on_compile = bots, heartbeat, on_compile
        self._engine: tuple[tuple[Setting, int], Engine] | None = None
        self._seated: dict[tuple[int, int, bool], Seated] = {}  # by entrant, slot and `in_python`
        self._table: list[tuple[int, Seated]] = []
        self._modes: dict[int, PlayMode] = {}

    def play(self, job: Play) -> Played | Failed:
        engine = self._engine_for(job)
        self._seated, self._modes = {}, dict(job.modes)
        engine.begin_job()
        before = random_states()
        failure = None
        try:
            games = self._play_tables(job, engine)
        except (PlayerFailed, BotFailed) as error:
            failure = error
        increase = engine.counts.take()
        table, game, span, entrant = self._heartbeat[[TABLE, GAME, SPAN, ENTRANT]].tolist()
        failed = Failed(table * job.table_games + game, entrant, None, span=span)
        if isinstance(failure, BotFailed):
            return Failed(job.first, entrant, failure.fault, in_play=False)
        if failure and entrant != NO_ONE:
            failed = self._explained(failed, failure.answer)

        after = random_states()
        drew = before[0] != after[0], before[1] != after[1]
        in_python = (seated.player for seated in self._seated.values())
        leaks = [player.leaked(drew) for player in in_python if isinstance(player, PythonPlayer)]
        if self._drop_impure(job) | any(leaks):
            return self.play(dataclasses.replace(job, modes=self._modes))
        if failure and entrant == NO_ONE:
            return self.play(dataclasses.replace(job, modes=self._modes, lanes=False))
        if failure:
            return failed
        self._note_warnings(job)
        records = np.concatenate(engine.records) if job.setting.record else None
        turns = np.concatenate(engine.turns) if job.setting.record_turns else None
        return Played(games, increase, records, engine.seconds, self._modes, turns=turns)

    def _note_warnings(self, job: Play) -> None:
        for (entrant, _, _), seated in self._seated.items():
            lines = hash_order(self._bots.prepared(job.setting, job.everyone[entrant]))
            if isinstance(seated.player, PythonPlayer):
                lines += seated.player.bot_warnings.so_far()
            if lines:
                self._modes[entrant] = self._modes[entrant].merged(
                    PlayMode(warnings="\n".join(lines))
                )

    def _explained(self, failed: Failed, answer: int) -> Failed:
        """Only in Python is a failure a fault. Any other player goes slower if it was none."""
        mode = self._modes[failed.entrant]
        for player in (
            seated.player for entrant, seated in self._table if entrant == failed.entrant
        ):
            if isinstance(player, PythonPlayer) and player.error:
                return dataclasses.replace(failed, fault=player.fault())
            if isinstance(player, CompiledPlayer):
                return dataclasses.replace(
                    failed, slower=not_compiled(player.bot.why_failed(answer))
                )
            if isinstance(player, RememberedPlayer) and player.error:
                fault, player.error = player.fault(), None
                return dataclasses.replace(failed, slower=after_failure(mode, fault))
        return failed

    def _drop_impure(self, job: Play) -> bool:
        """Whether any remembered bot has proved impure. Earlier jobs were audited, and stand."""
        players = {
            (entrant, seated): seated.player
            for (entrant, _, _), seated in self._seated.items()
            if isinstance(seated.player, RememberedPlayer)
        }
        for player in players.values():
            player.audit()
        for (entrant, seated), player in players.items():
            if player.impurity:
                player.purity.restore()
                self._bots.discard(seated)
                bot = self._bots.prepared(job.setting, job.everyone[entrant])
                mode = self._modes[entrant]
                if player.needs_python:
                    why = f"it {player.impurity.what}, so no two positions are alike"
                    slower = PlayMode(
                        PYTHON, mode.why_not_compiled, said_at(player.impurity.place, why)
                    )
                    self._modes[entrant] = mode.merged(slower)
                else:
                    self._modes[entrant] = not_remembered(bot, mode, player.impurity)
            elif reason := player.why_slow():
                self._modes[entrant] = remembered_in_part(self._modes[entrant], reason)
        return any(player.impurity for player in players.values())

    def _play_tables(self, job: Play, engine: Engine) -> int:
        self._bots.begin_job()
        for entrant, recipe in job.everyone.items():  # all first, since they may share a module
            self._heartbeat[ENTRANT] = entrant
            self._bots.prepared(job.setting, recipe)
        game = job.first
        while game < job.last and engine.has_room(job.seconds):
            table, first = divmod(game, job.table_games)
            self._heartbeat[TABLE], self._heartbeat[GAME] = table, first
            entrants = job.tables[table]
            self._table = self._seat_all(job, entrants)
            if job.setting.handicap:
                self._table.append((HANDICAP, self._seat(job, HANDICAP, 0, False)))
            engine.seat([seated for _, seated in self._table], entrants, job.lanes)
            last = min(job.table_games, first + job.last - game)
            game += engine.play(first, last, job.seconds) - first
        return game - job.first

    def _seat_all(self, job: Play, entrants: Sequence[int]) -> list[tuple[int, Seated]]:
        """A bot in Python may change its module, so others from that file are asked afresh too."""
        table = [(e, self._seat(job, e, slot, False)) for slot, e in enumerate(entrants)]
        files = [job.recipes[e].source for e, seated in table if seated.player.way == PYTHON]
        if not any(files):
            return table
        return [
            (
                e,
                self._seat(
                    job,
                    e,
                    slot,
                    job.recipes[e].source in [*filter(None, files)] and seated.player.way != PYTHON,
                ),
            )
            for slot, (e, seated) in enumerate(table)
        ]

    def _seat(self, job: Play, entrant: int, slot: int, in_python: bool) -> Seated:
        if (key := (entrant, slot, in_python)) not in self._seated:
            self._heartbeat[ENTRANT] = entrant
            mode = PlayMode(PYTHON) if in_python else self._modes.get(entrant, PlayMode())
            self._seated[key], mode = self._bots.seated(
                job.setting, job.everyone[entrant], mode, slot
            )
            if not in_python:
                self._modes[entrant] = mode
        return self._seated[key]

    def _engine_for(self, job: Play) -> Engine:
        key = job.setting, job.entrants
        if self._engine is None or self._engine[0] != key:
            position, budget = self._bots.position(job.setting), self._bots.budget
            engine = Engine(
                job.setting, position, job.entrants, self._heartbeat, budget, self._on_compile
            )
            self._engine = key, engine
        return self._engine[1]
