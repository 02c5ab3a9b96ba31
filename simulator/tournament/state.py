"""How far a run has got: who is still in, which games are left, and the counts so far."""

import dataclasses
import io
import json
import zipfile
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simulator.bots.faults import Fault
from simulator.engine.counts import Counts, Increase
from simulator.tournament.plan import Plan
from simulator.tournament.schedule import Schedule, schedule_of


@dataclass(frozen=True)
class Sitting:
    """One game, described so that it can be told without the schedule that it was part of."""

    variant: str
    entrants: list[int]  # by their place in the plan
    rotate: bool
    game: int


@dataclass
class Standing:
    """What has been learnt of the entrants, by their place in the plan."""

    faults: dict[int, tuple[Fault, Sitting | None]] = field(default_factory=dict)
    as_python: dict[int, str] = field(default_factory=dict)  # with the reason


class State:
    """Faulty entrants are left out altogether, as if they had never been listed."""

    def __init__(self, plan: Plan, seed: int, standing: Standing) -> None:
        self.plan, self.seed, self.standing = plan, seed, standing
        self.field = [n for n in range(len(plan.entrants)) if n not in standing.faults]
        self.schedule: Schedule = schedule_of(plan.config, seed, len(self.field))
        self.counts = [Counts(len(self.field), plan.config.max_turns) for _ in self.schedule.heats]
        self.left = [(heat.first, heat.last) for heat in self.schedule.heats]

    @property
    def done(self) -> int:
        return self.schedule.games - sum(last - first for first, last in self.left)

    def add(self, first: int, games: int, increase: Increase) -> None:
        self.counts[self.schedule.heat_number(first)].add(increase)
        pieces = (
            piece
            for start, end in self.left
            for piece in ((start, min(end, first)), (max(start, first + games), end))
        )
        self.left = [(start, end) for start, end in pieces if start < end]

    def to_bytes(self) -> bytes:
        faults = [
            (n, dataclasses.asdict(fault), sitting and dataclasses.asdict(sitting))
            for n, (fault, sitting) in self.standing.faults.items()
        ]
        facts = [
            self.plan.digest,
            self.seed,
            self.left,
            faults,
            list(self.standing.as_python.items()),
        ]
        arrays: dict[str, Any] = {f"heat{n}": counts.all for n, counts in enumerate(self.counts)}
        content = io.BytesIO()
        np.savez(content, facts=json.dumps(facts), **arrays)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, plan: Plan, seed: int) -> "State | None":
        """None if the checkpoint is damaged, which the archive's checksums show, or another's."""
        try:
            with np.load(io.BytesIO(content)) as archive:
                digest, its_seed, left, faults, as_python = json.loads(archive["facts"].item())
                if (digest, its_seed) != (plan.digest, seed):
                    return None
                faults = {
                    n: (Fault(**f), sitting and Sitting(**sitting)) for n, f, sitting in faults
                }
                state = cls(plan, seed, Standing(faults, dict(as_python)))
                state.left = list(map(tuple, left))
                for number, counts in enumerate(state.counts):
                    counts.all[:] = archive[f"heat{number}"]
        except (zipfile.BadZipFile, ValueError, KeyError, EOFError, OSError, NotImplementedError):
            return None
        return state
