"""How far a run has got: who is still in, which games are left, and the counts so far."""

import dataclasses
import io
import json
import zipfile
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simulator.bots.faults import Fault
from simulator.bots.players import Pace
from simulator.engine.counts import Counts, Increase
from simulator.tournament.plan import Plan
from simulator.tournament.schedule import Schedule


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
    paces: dict[int, Pace] = field(default_factory=dict)  # the slowest that each has needed

    def learn(self, number: int, pace: Pace) -> bool:
        """Whether this is news."""
        known = self.paces.get(number)
        self.paces[number] = known.merged(pace) if known else pace
        return self.paces[number] != known


class State:
    """Faulty entrants are left out altogether, as if they had never been listed."""

    def __init__(self, plan: Plan, seed: int, standing: Standing) -> None:
        self.plan, self.seed, self.standing = plan, seed, standing
        self.field = [n for n in range(len(plan.entrants)) if n not in standing.faults]
        self.schedule: Schedule = plan.schedule(seed, len(self.field))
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
            [(n, dataclasses.asdict(pace)) for n, pace in self.standing.paces.items()],
        ]
        arrays: dict[str, Any] = {f"heat{n}": counts.all for n, counts in enumerate(self.counts)}
        content = io.BytesIO()
        np.savez(content, facts=json.dumps(facts), **arrays)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, plan: Plan, digest: str, seed: int) -> "State | None":
        """None if the checkpoint is damaged, which the archive's checksums show, or another's."""
        try:
            with np.load(io.BytesIO(content)) as archive:
                its_digest, its_seed, left, faults, paces = json.loads(archive["facts"].item())
                if (its_digest, its_seed) not in ((digest, seed), (plan.digest, seed)):
                    return None
                faults = {
                    n: (Fault(**f), sitting and Sitting(**sitting)) for n, f, sitting in faults
                }
                paces = {n: Pace(**pace) for n, pace in paces if isinstance(pace, dict)}
                state = cls(plan, seed, Standing(faults, paces))
                state.left = list(map(tuple, left))
                for number, counts in enumerate(state.counts):
                    stored = archive[f"heat{number}"]
                    counts.all[: len(stored)] = stored
        except (zipfile.BadZipFile, ValueError, KeyError, EOFError, OSError, NotImplementedError):
            return None
        return state
