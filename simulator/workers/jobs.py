"""Units of work and their results: plain records, which any worker can do, and do again."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from simulator.bots.faults import Fault
from simulator.bots.recipe import Recipe
from simulator.bots.sources import Source
from simulator.engine.counts import Increase
from simulator.engine.setting import Setting

PRINTED = "    | "  # how a story marks a line that a bot printed
DIFFERS = "compiled, it does not play as it does in Python (its integers may pass 64 bits)"


class Timeouts(NamedTuple):
    bot: float = 10
    prepare: float = 300


@dataclass(frozen=True)
class Survey:
    """Import a file. Gives its `BotClass`es, or a `Fault`."""

    source: Source


@dataclass(frozen=True)
class Vet:
    """Prepare a bot, and try it both ways. Gives a `Vetted`, or a `Fault`."""

    setting: Setting
    recipe: Recipe
    compile: bool


@dataclass(frozen=True)
class Vetted:
    compiled: bool
    why_not: str = ""
    side_by_side: bool = False


@dataclass(frozen=True)
class Play:
    """Play games, counted on from table to table. Gives a `Played` or a `Failed`."""

    setting: Setting
    entrants: int
    recipes: dict[int, Recipe]
    as_python: frozenset[int]
    tables: Sequence[Sequence[int]]
    table_games: int
    first: int
    last: int
    seconds: float = math.inf  # after which the worker hands in what it has
    lanes: bool = True


@dataclass(frozen=True)
class Played:
    games: int
    increase: Increase
    records: NDArray[Any] | None
    seconds: float


@dataclass(frozen=True)
class Failed:
    game: int  # counted as in the job
    entrant: int
    fault: Fault | None  # None if compiled code failed, and Python has not confirmed it
    in_play: bool = True


@dataclass(frozen=True)
class Tell:
    """Play one game as Python. Gives None or a `Failed`.

    The story goes to a file as it unfolds, so that it outlives a bot that kills the worker.
    """

    setting: Setting
    recipes: list[Recipe]
    names: list[str]
    game: int
    story: Path


Job = Survey | Vet | Play | Tell
