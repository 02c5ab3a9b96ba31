"""Which games there are, in the order in which they are numbered."""

import bisect
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from simulator.common.words import counted
from simulator.config.model import Config
from simulator.config.origin import Refusal
from simulator.engine.counts import counts_bytes
from simulator.engine.setting import Setting
from simulator.games import Game
from simulator.planning.sampling import Table, balanced_sample

MOST_TABLES = 500_000
MOST_COUNT_BYTES = 2 * 10**9
_MAPPED_GAMES = 4_000  # for each entrant


@dataclass(frozen=True)
class Heat:
    """One variant at one table size."""

    variant: str
    setting: Setting
    tables: list[Table]
    table_games: int
    first: int  # games before it
    has_field: bool = False  # the last entrant is the bot of `against`

    @property
    def last(self) -> int:
        return self.first + len(self.tables) * self.table_games

    @property
    def deals(self) -> int:
        return self.table_games // self.setting.rotations


class Schedule:
    """Games count from 0 here, and from 1 wherever a user sees them."""

    def __init__(self, heats: Sequence[Heat]) -> None:
        self.heats = heats
        self.games = heats[-1].last if heats else 0

    def heat_number(self, game: int) -> int:
        return bisect.bisect(self.heats, game, key=lambda heat: heat.first) - 1

    def locate(self, game: int) -> tuple[Heat, Table, int]:
        """The game's heat and table, and its number there."""
        heat = self.heats[self.heat_number(game)]
        table, number = divmod(game - heat.first, heat.table_games)
        return heat, heat.tables[table], number


def schedule_of(
    config: Config,
    game: Game,
    variants: dict[str, Any],
    seed: int,
    entrants: int,
    tables: dict[int, list[Table]] | None = None,
) -> Schedule:
    """`tables` stands in for a sample that was drawn before."""
    tables = tables or {size: _tables(config, seed, entrants, size) for size in config.players}
    rotate = config.seating == "rotate" and entrants > 1
    heats: list[Heat] = []
    # Faults may leave too few entrants for a size.
    sizes = [size for size in config.players if tables.get(size)]
    for (variant, rules), size in itertools.product(variants.items(), sizes):
        games = _rounded_up(config.games, size) * size if rotate else config.games
        is_mapped = not heats and game.is_race
        mapped = _rounded_up(_MAPPED_GAMES * entrants, size * len(tables[size])) if is_mapped else 0
        setting = Setting(
            *(game, rules, size, seed, rotate, config.max_turns, config.record_games, mapped),
            record_turns=config.record_turns,
            drama=game.is_race,
        )
        first = heats[-1].last if heats else 0
        heats.append(Heat(variant, setting, tables[size], games, first, config.against is not None))
    return Schedule(heats)


def check_size(config: Config, variants: int, entrants: int) -> None:
    """Refuse a field that is too small for its tables, or too large."""
    heats = variants * len(config.players)
    if heats * counts_bytes(entrants, config.max_turns) > MOST_COUNT_BYTES:
        message = "so many entrants, variants and table sizes need over 2 GB of counts. Use fewer."
        raise Refusal(message, ("strategies",))
    if config.against is not None and config.tables != "all":
        message = "under `against` each entrant has one table, so none can be sampled."
        raise Refusal(f"{message} Remove `tables`.", ("tables",))
    if entrants <= 1 or config.against is not None:
        return
    for size in config.players:
        tables = _table_count(config, entrants, size)
        if entrants < size:
            problem = f"{counted(entrants, 'entrant')} cannot fill {size} seats"
            raise Refusal(f"{problem}. Add entrants or lower `players`.", ("players",))
        if tables > MOST_TABLES:
            problem = f"this makes {tables:,} tables of {size}, and the limit is {MOST_TABLES:,}"
            where = "players" if config.tables == "all" else "tables"
            raise Refusal(f"{problem}. Play a sample, such as `tables: 1000`.", (where,))
        if tables * size < entrants:
            problem = f"{counted(tables, 'table')} of {size} cannot seat all {entrants} entrants"
            cure = f"Raise `tables` to {_rounded_up(entrants, size)}."
            raise Refusal(f"{problem}. {cure}", ("tables",))


def _rounded_up(total: int, parts: int) -> int:
    """`total / parts`, exactly."""
    return (total + parts - 1) // parts


def _table_count(config: Config, entrants: int, size: int) -> int:
    possible = math.comb(entrants, size)
    return possible if isinstance(config.tables, str) else min(config.tables, possible)


def table_against(bot: int, rival: int, players: int) -> Table:
    """The rival fills all seats but one. Over the games of a deal, the bot takes each in turn."""
    return bot, *[rival] * (players - 1)


def _tables(config: Config, seed: int, entrants: int, size: int) -> list[Table]:
    if config.against is not None:
        return [table_against(entrant, entrants - 1, size) for entrant in range(entrants - 1)]
    if entrants == 1:
        return [(0,) * size]
    return balanced_sample(entrants, size, _table_count(config, entrants, size), seed)
