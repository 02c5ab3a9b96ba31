"""Play a job's games, in such a way that the counts are those of fresh bots in every game."""

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from simulator.bots.faults import BotFailed
from simulator.bots.players.compiled import CompiledPlayer
from simulator.bots.players.hash_order import hash_order
from simulator.bots.players.player import PYTHON, PlayMode, PythonPlayer
from simulator.bots.players.remembered import RememberedPlayer
from simulator.bots.players.slowness import (
    after_failure,
    not_compiled,
    not_remembered,
    remembered_in_part,
    sharing_state,
)
from simulator.bots.purity.reset import drawn_since, random_states
from simulator.compiler.machine_code import processor
from simulator.engine.counts import Increase
from simulator.engine.engine import Engine, PlayerFailed
from simulator.engine.heartbeat import (
    ENTRANT,
    GAME,
    NO_ONE,
    PLAYING,
    SPAN,
    TABLE,
    Heartbeat,
)
from simulator.engine.pace import Disagreement, Pace
from simulator.engine.plain import PlainEngine
from simulator.engine.seated import Seated, Table
from simulator.engine.setting import Setting
from simulator.workers.audit import Allowance, Auditor, Differs
from simulator.workers.bot_cache import BotCache
from simulator.workers.jobs import Failed, Play, Played

_PLAINLY = "plain Python, with no machine code"


class Playing:
    def __init__(
        self, bots: BotCache, heartbeat: Heartbeat, on_compile: Callable[[], None]
    ) -> None:
        self._bots, self._heartbeat, self._on_compile = bots, heartbeat, on_compile
        self._engine: tuple[tuple[Setting, int, bool], Engine] | None = None
        self._allowance = Allowance()
        self._seated: dict[tuple[int, int, bool], Seated] = {}  # by entrant, slot and `in_python`
        self._tables: dict[int, Table] = {}  # by number
        self._modes: dict[int, PlayMode] = {}

    def play(self, job: Play) -> Played | Failed:
        engine = self._engine_for(job)
        self._seated, self._modes = {}, dict(job.modes)
        engine.begin_job(lanes=job.pace == Pace.FASTEST)
        before = random_states()
        auditor = Auditor(job, engine, self._bots, self._heartbeat, self._allowance)
        failure = None
        try:
            self._play_tables(job, engine, auditor)
        except (PlayerFailed, BotFailed, Differs) as error:
            failure = error
        increase = engine.counts.take()
        table, game, span, entrant = self._heartbeat[[TABLE, GAME, SPAN, ENTRANT]].tolist()
        if isinstance(failure, BotFailed):
            return Failed(job.first, entrant, failure.fault, in_play=False, table=min(job.tables))
        failed = Failed(game, entrant, None, span=span, table=table)
        if isinstance(failure, PlayerFailed) and entrant != NO_ONE:
            failed = self._explained(failed, failure.answer)

        drew = drawn_since(before)
        in_python = (seated.player for seated in self._seated.values())
        leaks = [player.leaked(drew) for player in in_python if isinstance(player, PythonPlayer)]
        if self._drop_impure(job) or any(leaks):
            return self.play(replace(job, modes=self._modes))
        if isinstance(failure, Differs):
            return self._after_difference(job, engine, failure)
        if failure and entrant == NO_ONE:
            return self.play(replace(job, modes=self._modes, pace=Pace.ONE_BY_ONE))
        if failure:
            return failed
        self._note_warnings(job)
        return self._played(job, engine, auditor, increase)

    def _played(self, job: Play, engine: Engine, auditor: Auditor, increase: Increase) -> Played:
        each = {table: reached - job.first for table, reached in auditor.reached.items()}
        parts = [part for table in job.tables for part in engine.records[table]]
        records = np.concatenate(parts) if job.setting.record else None
        turns = np.concatenate(engine.turns) if job.setting.record_turns else None
        is_plain = job.pace == Pace.PLAIN
        audit = (sum(each.values()), _PLAINLY) if is_plain else (auditor.games, processor())
        return Played(each, increase, records, engine.seconds, self._modes, turns, *audit)

    def _after_difference(self, job: Play, engine: Engine, found: Differs) -> Played | Failed:
        """Raises `Disagreement`, with the next pace at which those very games agree."""
        seats = (seat for t in found.tables for seat in zip(t.entrants, t.seats, strict=True))
        fast = {entrant for entrant, seated in seats if seated.player.way != PYTHON}
        # It is no fault of the engine if a bot reads what another keeps changing.
        if moved := [e for e in fast if self._bots.reaches_state(job.setting, job.everyone[e])]:
            modes = {e: sharing_state(self._modes[e], job.everyone[e].file) for e in moved}
            return self.play(replace(job, modes=self._modes | modes))
        if not (engine.way.uses_lanes or fast):
            raise Disagreement(processor(), Pace.PLAIN)
        slower = Pace.ONE_BY_ONE if engine.way.uses_lanes else Pace.BOTS_IN_PYTHON
        sample = {table.number: [found.stretch] for table in found.tables}
        first, last, _ = found.stretch
        self.play(job.part(sample, first, last, pace=slower, sample=sample))  # it may raise too
        raise Disagreement(processor(), slower)

    def _note_warnings(self, job: Play) -> None:
        for (entrant, _, _), seated in self._seated.items():
            lines = hash_order(self._bots.prepared(job.setting, job.everyone[entrant]))
            if isinstance(seated.player, PythonPlayer) and seated.player.warnings:
                lines += seated.player.warnings.so_far()
            if lines:
                warned = PlayMode(warnings="\n".join(lines))
                self._modes[entrant] = self._modes[entrant].merged(warned)

    def _explained(self, failed: Failed, answer: int) -> Failed:
        """Only in Python is a failure a fault. Any other player goes slower if it was none."""
        mode = self._modes[failed.entrant]
        _, entrants, seats = self._tables[failed.table]
        its_players = [
            s.player for e, s in zip(entrants, seats, strict=True) if e == failed.entrant
        ]
        for player in its_players:
            if isinstance(player, PythonPlayer) and player.error:
                return replace(failed, fault=player.fault())
            if isinstance(player, CompiledPlayer):
                refusal = player.bot.why_failed(answer)
                return replace(failed, slower=not_compiled(refusal))
            if isinstance(player, RememberedPlayer) and player.error:
                fault, player.error = player.fault(), None
                return replace(failed, slower=after_failure(mode, fault))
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
            mode = self._modes[entrant]
            if impurity := player.impurity:
                player.purity.restore()
                self._bots.discard(seated)
                bot = self._bots.prepared(job.setting, job.everyone[entrant])
                self._modes[entrant] = not_remembered(bot, mode, impurity)
            elif reason := player.why_slow():
                self._modes[entrant] = remembered_in_part(mode, reason)
        return any(player.impurity for player in players.values())

    def _play_tables(self, job: Play, engine: Engine, auditor: Auditor) -> None:
        self._bots.begin_job()
        for entrant, recipe in job.everyone.items():  # all first, since they may share a module
            self._heartbeat[ENTRANT] = entrant
            self._bots.prepared(job.setting, recipe)
        self._tables = {number: self._table(job, number) for number in job.tables}
        tables = list(self._tables.values())
        # A bot in Python may keep state, so it meets the run's games in their order.
        if all(seated.player.way != PYTHON for seated in self._seated.values()):
            together = [tables]
        elif job.has_gaps:
            together = [tables[:1]]
        else:
            together = [[table] for table in tables]
        for tables, stripe in itertools.product(together, engine.stripes(job.first, job.last)):
            if engine.has_room(job.seconds):
                for group, is_shared in engine.groups(tables, stripe):
                    auditor.play(group, is_shared, stripe.stop)

    def _table(self, job: Play, number: int) -> Table:
        """A bot in Python may change its module, so others from that file are asked afresh too."""
        entrants, referees = job.tables[number], job.setting.referees
        seats = [self._seat(job, entrant, slot, False) for slot, entrant in enumerate(entrants)]
        files = [job.recipes[entrant].source for entrant in entrants]
        changing = [f for f, s in zip(files, seats, strict=True) if f and s.player.way == PYTHON]
        for slot, file in enumerate(files):
            if file in changing and seats[slot].player.way != PYTHON:
                seats[slot] = self._seat(job, entrants[slot], slot, True)
        seats += [self._seat(job, referee, 0, False) for referee in referees]
        return Table(number, (*entrants, *referees), tuple(seats))

    def _seat(self, job: Play, entrant: int, slot: int, in_python: bool) -> Seated:
        if (key := (entrant, slot, in_python)) not in self._seated:
            self._heartbeat[ENTRANT] = entrant
            mode = PlayMode(PYTHON) if in_python else self._modes.get(entrant, PlayMode())
            if job.pace >= Pace.BOTS_IN_PYTHON:
                mode = mode.merged(PlayMode(PYTHON))
            self._seated[key], mode = self._bots.seated(
                job.setting, job.everyone[entrant], mode, slot
            )
            if not in_python:
                self._modes[entrant] = mode
        return self._seated[key]

    def _engine_for(self, job: Play) -> Engine:
        key = job.setting, job.entrants, job.pace == Pace.PLAIN
        if self._engine is None or self._engine[0] != key:
            needs = job.setting, self._bots.position(job.setting), job.entrants, self._heartbeat
            if job.pace == Pace.PLAIN:
                self._engine = key, PlainEngine(*needs, PLAYING)
            else:
                self._engine = key, Engine(*needs, self._bots.budget, self._on_compile)
        return self._engine[1]
