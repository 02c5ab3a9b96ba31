"""Units of work and their results: plain records, which any worker can do, and do again."""

import bisect
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import NDArray

from simulator.bots.faults import Fault
from simulator.bots.loading.recipe import Recipe
from simulator.bots.loading.sources import Source
from simulator.bots.players.player import PlayMode
from simulator.engine.counts import Increase
from simulator.engine.pace import Pace
from simulator.engine.setting import Setting

if TYPE_CHECKING:
    from simulator.exact.coach import Decision

PRINTED = "    | "  # how a story marks a line that a bot printed


class Timeouts(NamedTuple):
    bot: float = 10
    prepare: float = 300


@dataclass(frozen=True)
class Survey:
    """Import a file. Gives its `BotClass`es, or a `Fault`."""

    source: Source


@dataclass(frozen=True)
class Describe:
    """Read the house rules of a user's game. Gives its `Game`, or a `Fault`."""

    recipe: Recipe


@dataclass(frozen=True)
class Tabulate:
    """Score every throw of a user's game. Gives its `Throws`, or a `Fault`."""

    recipe: Recipe
    values: dict[str, Any]


@dataclass(frozen=True)
class Prepare:
    """Prepare a bot, and seat it in this mode or a slower. Gives that `PlayMode`, or a `Fault`."""

    setting: Setting
    recipe: Recipe
    mode: PlayMode


class Stretch(NamedTuple):
    """Games at one table that are to be audited."""

    first: int
    last: int
    is_thin: bool = False  # only one block's deals are compared, so that it can be a whole batch

    def moved(self, games: int) -> "Stretch":
        return Stretch(self.first + games, self.last + games, self.is_thin)


def part_of(sample: Sequence[Stretch], first: int, last: int, start: int) -> list[Stretch]:
    """What falls among these games, numbered so that the first of them is `start`."""
    begin = bisect.bisect_right(sample, first, key=lambda stretch: stretch.last)
    end = bisect.bisect_left(sample, last, key=lambda stretch: stretch.first)
    cut = (Stretch(max(a, first), min(b, last), is_thin) for a, b, is_thin in sample[begin:end])
    return [stretch.moved(start - first) for stretch in cut]


@dataclass(frozen=True)
class Play:
    """Play the games from `first` to `last` at each table.

    Gives a `Played` or a `Failed`, or raises a `Disagreement`.
    """

    setting: Setting
    entrants: int
    recipes: dict[int, Recipe]
    modes: dict[int, PlayMode]  # at best; compiled for whoever is left out
    tables: dict[int, Sequence[int]]  # by number
    first: int
    last: int
    seconds: float = math.inf  # after which the worker hands in what it has
    pace: Pace = Pace.FASTEST
    sample: dict[int, list[Stretch]] = field(default_factory=dict)  # by table, in order
    is_bout: bool = False  # one of the many in a duel, so it is audited only if there is time
    has_gaps: bool = False  # other games of the run lie between those at its tables

    @cached_property
    def everyone(self) -> dict[int, Recipe]:
        return self.recipes | self.setting.referees

    def part(self, tables: Iterable[int], first: int, last: int, **changes: Any) -> "Play":
        """Some of its games, which are played to their end."""
        kept = {number: self.tables[number] for number in tables}
        changes |= {"seconds": math.inf, "has_gaps": False}
        return replace(self, tables=kept, first=first, last=last, **changes)


@dataclass(frozen=True)
class Played:
    each: dict[int, int]  # the games at each table
    increase: Increase
    records: NDArray[Any] | None  # table after table
    seconds: float
    modes: dict[int, PlayMode] = field(default_factory=dict)  # at which they were played
    turns: NDArray[Any] | None = None  # a row for each, if they are recorded
    audited: int = 0  # games of its sample
    processor: str = ""

    @property
    def games(self) -> int:
        return sum(self.each.values())


@dataclass(frozen=True)
class Failed:
    game: int
    entrant: int
    fault: Fault | None
    in_play: bool = True
    # If a fast player failed, in one of `span` games: its mode should Python not fail there too.
    slower: PlayMode | None = None
    span: int = 1
    table: int = 0


@dataclass(frozen=True)
class Replay:
    """Play one game as Python. Gives its `Ending`, or a `Failed`.

    The story goes to a file as it unfolds, so that it outlives a bot that kills the worker.
    """

    setting: Setting
    recipes: Sequence[Recipe | None]  # None for a person
    names: list[str]
    game: int
    story: Path | None = None
    coach: bool = False  # only under rules that have been solved

    @property
    def everyone(self) -> dict[int, Recipe]:
        return {n: bot for n, bot in enumerate(self.recipes) if bot} | self.setting.referees


@dataclass(frozen=True)
class PlayOn(Replay):
    """Tell a game with a person in it, from the last of these answers until they are next asked.

    Gives that `Prompt`; at the end, their place, or 0 in an unfinished game; or a `Failed`.
    So no worker ever waits for a person.
    """

    answers: tuple[int, ...] = ()  # everyone's, so far


@dataclass(frozen=True)
class Prompt:
    answers: tuple[int, ...]
    question: int
    decision: "Decision"
    standing: str  # how the game stands, in words
    sequels: dict[int, str]  # by move: what follows from it
    usual: int  # the dice that are kept by a bot with no `keep`
    throw: int  # the same for all the questions about one throw


@dataclass(frozen=True)
class Study(Replay):
    """Watch the first bot from `game` on. Gives its `Habits`, or a `Failed`."""

    # It stops at whichever of these comes first.
    games: int = 200
    choices: int = 1_500
    seconds: float = 2  # that the bot itself has taken


@dataclass(frozen=True)
class Weigh(Replay):
    """Gives the work that users' code does in the game, in lines run, or a `Failed`."""


@dataclass(frozen=True)
class WatchHandicap(Replay):
    """Gives how many games it played, or 0 if the handicap changed a score, or a `Failed`."""

    games: int = 1
    seconds: float = math.inf


@dataclass
class Habits:
    games: int = 0
    unfinished: int = 0
    choices: int = 0
    slow_choices: int = 0
    seconds: float = 0
    # Each time that either player could roll or stop: the position, `is_own` and `rolled`. For the
    # bot's own, `gain` is how much more often best play wins after a roll, if that is known.
    stops: list[dict[str, Any]] = field(default_factory=list)
    # The chance that each of its other answers gave away, by question.
    losses: dict[int, list[float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Solve:
    """Find best play for two. Gives the first player's chance, or a `RunError`."""

    rules: Any
    is_for_odds: bool = False  # so a race that is too large for a `Compare` is refused at once


@dataclass(frozen=True)
class FindCard:
    """Gives a race's card, as `Found`, or a `RunError`."""

    rules: Any
    tried: list[Any]  # earlier cards, whose mistakes it is to learn from


@dataclass(frozen=True)
class Advise:
    """Gives the `Choice`s in a position, or a `RunError`."""

    rules: Any
    fields: dict[str, str]


@dataclass(frozen=True)
class Compare:
    """Calculate one bot's chance against another. Gives their `Odds`, or a `RunError`."""

    rules: Any
    bots: list[tuple[str, Recipe]]  # with their names
    are_optimal: list[bool]
    mistakes: int | None = None  # how many to list against `optimal`, if not the usual number


@dataclass(frozen=True)
class OneTurn:
    """Follow one bot's turn from a position. Gives its `TurnResults`, or a `RunError`."""

    rules: Any
    bots: list[tuple[str, Recipe]]  # just the one, with its name
    fields: dict[str, str]


Calculation = Solve | FindCard | Advise | Compare | OneTurn
Job = Survey | Describe | Tabulate | Prepare | Play | Replay | Calculation
