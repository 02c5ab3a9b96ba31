"""Play a job's games, in such a way that the counts are those of fresh bots in every game."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from simulator.bots.cautions import hash_order
from simulator.bots.compiled import CompiledPlayer
from simulator.bots.faults import BotFailed, said_at
from simulator.bots.fresh import random_states
from simulator.bots.paces import after_failure, not_compiled, not_remembered, remembered_in_part
from simulator.bots.players import PYTHON, Pace, PythonPlayer
from simulator.bots.remembered import RememberedPlayer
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
        self._paces: dict[int, Pace] = {}

    def play(self, job: Play) -> Played | Failed:
        engine = self._engine_for(job)
        self._seated, self._paces = {}, dict(job.paces)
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
            return self.play(dataclasses.replace(job, paces=self._paces))
        if failure and entrant == NO_ONE:
            return self.play(dataclasses.replace(job, paces=self._paces, lanes=False))
        if failure:
            return failed
        self._note_warnings(job)
        records = np.concatenate(engine.records) if job.setting.record else None
        turns = np.concatenate(engine.turns) if job.setting.record_turns else None
        return Played(games, increase, records, engine.seconds, self._paces, turns=turns)

    def _note_warnings(self, job: Play) -> None:
        for (entrant, _, _), seated in self._seated.items():
            lines = hash_order(self._bots.prepared(job.setting, job.everyone[entrant]))
            if isinstance(seated.player, PythonPlayer):
                lines += seated.player.cautions.so_far()
            if lines:
                self._paces[entrant] = self._paces[entrant].merged(Pace(warnings="\n".join(lines)))

    def _explained(self, failed: Failed, answer: int) -> Failed:
        """Only in Python is a failure a fault. Any other player goes slower if it was none."""
        pace = self._paces[failed.entrant]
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
                return dataclasses.replace(failed, slower=after_failure(pace, fault))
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
            if player.doubt:
                player.purity.restore()
                self._bots.discard(seated)
                bot = self._bots.prepared(job.setting, job.everyone[entrant])
                pace = self._paces[entrant]
                if player.needs_python:
                    why = f"it {player.doubt.what}, so no two positions are alike"
                    slower = Pace(PYTHON, pace.why_not_compiled, said_at(player.doubt.place, why))
                    self._paces[entrant] = pace.merged(slower)
                else:
                    self._paces[entrant] = not_remembered(bot, pace, player.doubt)
            elif reason := player.why_slow():
                self._paces[entrant] = remembered_in_part(self._paces[entrant], reason)
        return any(player.doubt for player in players.values())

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
            pace = Pace(PYTHON) if in_python else self._paces.get(entrant, Pace())
            self._seated[key], pace = self._bots.seated(
                job.setting, job.everyone[entrant], pace, slot
            )
            if not in_python:
                self._paces[entrant] = pace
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
