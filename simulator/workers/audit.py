"""Play some of a job's own games again with no machine code, and compare all that is counted."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from simulator.bots.players.player import PythonPlayer
from simulator.bots.players.tape import Tape
from simulator.bots.purity.reset import own_random_states
from simulator.engine.deals import BLOCKS
from simulator.engine.engine import Engine, PlayerFailed
from simulator.engine.heartbeat import AUDITING, ENTRANT, GAME, Heartbeat
from simulator.engine.pace import Pace
from simulator.engine.plain import PlainEngine
from simulator.engine.seated import Seated, Table
from simulator.workers.bot_cache import BotCache
from simulator.workers.jobs import Play, Stretch, part_of

_FREE_SECONDS, _SHARE_OF_WORK = 0.25, 0.015
_FREE_IN_BOUTS = 0.35  # of those seconds, since a duel has no report to write, and is soon over
_FIRST_LOOK = 8  # games
_THIN_BLOCK = 0


class Differs(Exception):
    def __init__(self, tables: Sequence[Table], stretch: Stretch) -> None:
        self.tables, self.stretch = tables, stretch


class Allowance:
    """The CPU time that a worker may spend on audits. Beyond it, a stretch is cut to one game."""

    def __init__(self) -> None:
        self._began, self.spent = time.process_time(), 0.0
        self.free = _FREE_SECONDS

    def seconds_left(self, job: Play) -> float:
        free = self.free * _FREE_IN_BOUTS if job.is_bout else self.free
        return free + _SHARE_OF_WORK * (time.process_time() - self._began) - self.spent


class Auditor:
    """Plays one job's games, which go by their number at the table. Raises `Differs`."""

    def __init__(
        self, job: Play, engine: Engine, bots: BotCache, heartbeat: Heartbeat, allowance: Allowance
    ) -> None:
        self._job, self._engine, self._bots = job, engine, bots
        self._heartbeat, self._allowance = heartbeat, allowance
        self._plain: PlainEngine | None = None
        self.games = 0  # of the job's sample, that have agreed
        self._owes_batch = False  # of tables together, since one table's was audited alone
        self.reached = dict.fromkeys(job.tables, job.first)  # by table

    def play(self, group: Sequence[Table], is_shared: bool, last: int) -> None:
        """While there is room. A table plays a stretch of the sample without the others."""
        reached = self.reached
        while self._engine.has_room(self._job.seconds):
            if (first := min(reached[table.number] for table in group)) == last:
                return
            behind = [table for table in group if reached[table.number] == first]
            coming = [(part, table) for table in behind for part in self._due(table, first, last)]
            due, alone = next((one for one in coming if one[0].first == first), (None, None))
            stops = [reached[table.number] for table in group] + [part.first for part, _ in coming]
            stop = min((game for game in stops if first < game < last), default=last)
            tables = [alone] if alone else behind
            self._engine.seat(tables, is_shared)
            played_to = self._play_on(tables, first, stop, due)
            reached.update({table.number: played_to for table in tables})

    def _due(self, table: Table, first: int, last: int) -> list[Stretch]:
        return part_of(self._job.sample.get(table.number, ()), first, last, first)

    def _play_on(self, tables: Sequence[Table], first: int, stop: int, due: Stretch | None) -> int:
        """Through the stretch that is due, or else to `stop`. Returns the first not played."""
        engine, job = self._engine, self._job
        if job.pace == Pace.PLAIN:
            return engine.play(first, due.last if due else stop, job.seconds)
        is_new = any(engine.way not in seated.audited for seated in engine.everyone)
        if due:
            if job.is_bout and not is_new and self._allowance.seconds_left(job) <= 0:
                return engine.play(first, due.last, job.seconds)
            first, agreed = self._play_audited(tables, due)
            self._owes_batch |= due.is_thin
            self.games += agreed
            return first
        if is_new:  # whatever the sample, this worker's code and tables are its own
            into_second_deal = job.setting.rotations + 1
            games = _FIRST_LOOK if len(tables) == 1 else into_second_deal
            look = Stretch(first, min(first + games, stop))
            return self._play_audited(tables, look)[0]
        if self._owes_batch and len(tables) > 1:
            self._owes_batch = False
            look = Stretch(first, min(first + BLOCKS * job.setting.rotations, stop), is_thin=True)
            return self._play_audited(tables, look)[0]
        return engine.play(first, stop, job.seconds)

    def _play_audited(self, tables: Sequence[Table], stretch: Stretch) -> tuple[int, int]:
        """Returns the first game not played, and how many were compared."""
        allowance, rotations = self._allowance, self._job.setting.rotations
        games = [
            game
            for game in range(stretch.first, stretch.last)
            if not stretch.is_thin or game // rotations % BLOCKS == _THIN_BLOCK
        ]
        for table in tables:
            self._find_twins(table)
        spent = allowance.spent
        reached = self._compare(tables, stretch, games[:1])
        affordable = allowance.seconds_left(self._job) / max(allowance.spent - spent, 1e-6)
        games = games[: max(1, int(min(affordable, len(games))))]
        reached = self._compare(tables, stretch._replace(first=reached), games[1:])
        compared = sum(game < reached for game in games)
        return self._engine.play(reached, stretch.last, self._job.seconds), compared

    def _compare(self, tables: Sequence[Table], stretch: Stretch, games: list[int]) -> int:
        """Play the stretch as far as the last of these games. Returns the first not played."""
        engine, first = self._engine, stretch.first
        if not games:
            return first
        ledger = _Ledger(engine, tables, stretch.is_thin)
        with self._taping(set(games)) as tapes:
            reached = engine.play(first, games[-1] + 1, self._job.seconds)
        if games := [game for game in games if game < reached]:
            with self._charged():
                found = ledger.since([game - first for game in games])
                expected = self._replay(tables, tapes, games, stretch.is_thin)
            if expected is None or not all(map(np.array_equal, found, expected)):
                self._allowance.free = math.inf  # the search for a way that agrees is not cut
                raise Differs(tables, stretch._replace(last=reached))
            for seated in engine.everyone:
                seated.audited.add(engine.way)
        return reached

    def _replay(
        self, tables: Sequence[Table], tapes: dict[Seated, Tape], games: list[int], is_thin: bool
    ) -> list[Any] | None:
        """None if a bot fails, or is asked other questions than it was."""
        job, position = self._job, self._bots.position(self._job.setting)
        self._plain = plain = self._plain or PlainEngine(
            job.setting, position, job.entrants, self._heartbeat, AUDITING
        )
        plain.begin_job(lanes=False)
        ledger = _Ledger(plain, tables, is_thin)
        try:
            with own_random_states():
                for table in tables:
                    players = (tapes.get(seated) or seated.twin for seated in table.seats)
                    seats = tuple(Seated(player) for player in players if player)
                    plain.seat([table._replace(seats=seats)])
                    for game in games:
                        plain.play(game, game + 1, math.inf)
        except PlayerFailed:
            for twin in (seated.twin for seated in self._engine.everyone):
                if twin and isinstance(twin.error, KeyboardInterrupt | MemoryError):
                    raise twin.error from None  # which are nobody's answer
            return None
        return None if any(t.unheard for t in tapes.values()) else ledger.since(range(len(games)))

    def _find_twins(self, table: Table) -> None:
        """Give each fast player its bot as Python."""
        for entrant, seated in zip(table.entrants, table.seats, strict=True):
            if not seated.twin and not isinstance(seated.player, PythonPlayer):
                self._heartbeat[ENTRANT] = entrant
                recipe, is_pure = self._job.everyone[entrant], seated.player.first_state is None
                with self._charged():
                    seated.twin = self._bots.in_python(
                        self._job.setting, recipe, is_pure, warns=False
                    )

    @contextmanager
    def _taping(self, games: set[int]) -> Iterator[dict[Seated, Tape]]:
        position, heartbeat = self._bots.position(self._job.setting), self._heartbeat
        everyone = self._engine.everyone
        players = {s: s.player for s in everyone if isinstance(s.player, PythonPlayer)}
        tapes = {s: Tape(p, position, lambda: heartbeat[GAME] in games) for s, p in players.items()}
        for seated, player in players.items():
            player.listener = tapes[seated].take_down
        try:
            yield tapes
        finally:
            for player in players.values():
                player.listener = None

    @contextmanager
    def _charged(self) -> Iterator[None]:
        began = time.process_time()
        yield
        self._allowance.spent += time.process_time() - began


class _Ledger:
    """What an engine counts and records at some tables from now on.

    In a thin stretch that is only what belongs to its block.
    """

    def __init__(self, engine: Engine, tables: Sequence[Table], is_thin: bool) -> None:
        self._engine, self._is_thin = engine, is_thin
        self._entrants = sorted({e for table in tables for e in table.entrants if e >= 0})
        self._records = {table.number: len(engine.records[table.number]) for table in tables}
        self._before, self._turns = self._counts(), len(engine.turns)

    def _counts(self) -> Any:
        return self._engine.counts.of(self._entrants, _THIN_BLOCK if self._is_thin else None)

    def since(self, rows: Sequence[int]) -> list[Any]:
        """With the records of these games, counted from the first that has been played."""
        records = (self._engine.records[table][old:] for table, old in self._records.items())
        turns = self._engine.turns[self._turns :]
        return [
            self._counts() - self._before,
            [np.concatenate(new)[rows] for new in records if new],
            np.concatenate(turns) if turns and not self._is_thin else (),
        ]
