"""How far a run has got: who is still in, which games are left, and the counts so far."""

import dataclasses
import io
import json
import zipfile
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simulator.bots.faults import Fault
from simulator.bots.players.player import PlayMode
from simulator.engine.counts import Counts
from simulator.engine.pace import Pace
from simulator.planning.plan import Plan
from simulator.planning.schedule import Schedule
from simulator.tournament.spans import Span, without
from simulator.workers.jobs import Played


@dataclass(frozen=True)
class GameId:
    """One game, described so that it can be told without the schedule that it was part of."""

    variant: str
    entrants: list[int]  # by their place in the plan
    rotate: bool
    game: int


@dataclass
class EntrantStatus:
    """What has been learnt of the entrants, by their place in the plan."""

    faults: dict[int, tuple[Fault, GameId | None]] = field(default_factory=dict)
    modes: dict[int, PlayMode] = field(default_factory=dict)  # the slowest that each has needed

    def learn(self, number: int, mode: PlayMode) -> bool:
        """Whether this is news."""
        known = self.modes.get(number)
        self.modes[number] = known.merged(mode) if known else mode
        return self.modes[number] != known


@dataclass
class Audit:
    """Of the games that count."""

    pace: Pace = Pace.FASTEST  # or a slower, once that has disagreed with plain Python
    games: int = 0
    processors: list[str] = field(default_factory=list)


class State:
    """Faulty entrants are left out altogether, as if they had never been listed."""

    def __init__(
        self, plan: Plan, seed: int, status: EntrantStatus, pace: Pace = Pace.FASTEST
    ) -> None:
        self.plan, self.seed, self.status, self.audit = plan, seed, status, Audit(pace)
        self.field = [n for n in range(len(plan.entrants)) if n not in status.faults]
        self.schedule: Schedule = plan.schedule(seed, len(self.field))
        self.counts = [Counts(len(self.field), plan.config.max_turns) for _ in self.schedule.heats]
        self.left = [(heat.first, heat.last) for heat in self.schedule.heats]

    @property
    def done(self) -> int:
        return self.schedule.games - sum(last - first for first, last in self.left)

    def add(self, spans: list[Span], played: Played) -> None:
        self.counts[self.schedule.heat_number(spans[0][0])].add(played.increase)
        self.audit.games += played.audited
        self.audit.processors = sorted({*self.audit.processors, played.processor})
        self.left = without(self.left, spans)

    def to_bytes(self) -> bytes:
        faults = [
            (n, dataclasses.asdict(fault), game_id and dataclasses.asdict(game_id))
            for n, (fault, game_id) in self.status.faults.items()
        ]
        facts = [
            self.plan.digest,
            self.seed,
            self.left,
            faults,
            [(n, dataclasses.asdict(mode)) for n, mode in self.status.modes.items()],
        ]
        arrays: dict[str, Any] = {f"heat{n}": counts.all for n, counts in enumerate(self.counts)}
        content = io.BytesIO()
        np.savez(content, facts=json.dumps(facts), audit=json.dumps(vars(self.audit)), **arrays)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, plan: Plan, digest: str, seed: int) -> "State | None":
        """None if the checkpoint is damaged, which the archive's checksums show, or another's."""
        try:
            with np.load(io.BytesIO(content)) as archive:
                its_digest, its_seed, left, faults, modes = json.loads(archive["facts"].item())
                if (its_digest, its_seed) not in ((digest, seed), (plan.digest, seed)):
                    return None
                faults = {
                    n: (Fault(**f), game_id and GameId(**game_id)) for n, f, game_id in faults
                }
                modes = {n: PlayMode(**mode) for n, mode in modes if isinstance(mode, dict)}
                state = cls(plan, seed, EntrantStatus(faults, modes))
                state.left = list(map(tuple, left))
                if "audit" in archive:
                    audit = json.loads(archive["audit"].item())
                    state.audit = Audit(**audit | {"pace": Pace(audit["pace"])})
                for number, counts in enumerate(state.counts):
                    stored = archive[f"heat{number}"]
                    counts.all[: len(stored)] = stored
        except (zipfile.BadZipFile, ValueError, KeyError, EOFError, OSError, NotImplementedError):
            return None
        return state
