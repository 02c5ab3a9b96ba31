"""What an unfinished run keeps on disk in order to go on: its state, and its games' records."""

import os
import shutil
import zlib
from pathlib import Path

from simulator.common.files import whole_file, write_whole
from simulator.engine.counts import R_SCORES, TURN_COLUMNS
from simulator.planning.plan import Plan
from simulator.storage.files_read import keep_up
from simulator.storage.relative import with_relative_paths
from simulator.tournament.spans import Span
from simulator.tournament.state import State
from simulator.workers.jobs import Played


class Checkpoints:
    """Records go to a fixed place for each game, so playing a game again does no harm."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "unfinished"
        self._state = self.folder / "state.npz"

    def records_file(self, heat: int) -> Path:
        return self.folder / f"records{heat}.bin"

    def exists(self) -> bool:
        return self._state.exists()

    def load(self, plan: Plan, digest: str, seed: int) -> State | None:
        """`digest` is the one that the run was begun under."""
        if not self.exists():
            return None
        state = State.from_bytes(self._state.read_bytes(), plan, digest, seed)
        if not state or (plan.config.record_games and not self._has_records(state)):
            return None
        return None if plan.config.record_turns and not self._has_turns(state) else state

    def _has_records(self, state: State) -> bool:
        for number, heat in enumerate(state.schedule.heats):
            end = next((first for first, last in state.left if last == heat.last), heat.last)
            file = self.records_file(number)
            size = file.stat().st_size if file.exists() else 0
            if size < (end - heat.first) * 4 * (R_SCORES + heat.setting.players):
                return False
        return True

    def turn_parts(self, state: State) -> list[tuple[int, int, Path]]:
        """Each file of turns, with its span of games. Spans overlap where a run was resumed."""
        files = self._turns_folder(state).glob("[0-9]*.parquet")
        return sorted((*map(int, file.stem.split("-")), file) for file in files)  # type: ignore[misc]

    def _turns_folder(self, state: State) -> Path:
        """A disqualification starts the run over, with other games under the same numbers."""
        return self.folder / f"turns{zlib.crc32(repr(state.field).encode())}"

    def _has_turns(self, state: State) -> bool:
        reached = 0
        spans = [*state.left, *((first, last) for first, last, _ in self.turn_parts(state))]
        for first, last in sorted(spans):
            if first <= reached:
                reached = max(reached, last)
        return reached == state.schedule.games

    def record(self, state: State, spans: list[Span], played: Played) -> None:
        first = spans[0][0]
        if played.turns is not None:
            import polars as pl  # not at the start, while the first worker could be starting

            self._turns_folder(state).mkdir(parents=True, exist_ok=True)
            part = self._turns_folder(state) / f"{first}-{first + played.games}.parquet"
            with whole_file(part) as partial:
                turns = pl.DataFrame(played.turns, list(TURN_COLUMNS), orient="row")
                turns.write_parquet(partial, compression="lz4", statistics=False)
        if played.records is not None:
            number = state.schedule.heat_number(first)
            self.folder.mkdir(exist_ok=True)
            self.records_file(number).touch()
            with self.records_file(number).open("rb+") as file:
                rows = played.records
                for start, end in spans:
                    file.seek((start - state.schedule.heats[number].first) * rows[0].nbytes)
                    file.write(rows[: end - start].data)
                    rows = rows[end - start :]

    def checkpoint(self, state: State) -> None:
        keep_up(self.folder.parent, state.plan)
        self.folder.mkdir(exist_ok=True)
        for path in self.folder.glob("records*.bin"):
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        write_whole(self._state, with_relative_paths(state).to_bytes())

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
