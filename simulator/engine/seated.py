"""Players as the engine holds them, and tables of them."""

from typing import NamedTuple

from simulator.bots.players.player import Player, PythonPlayer
from simulator.engine.grids import Grid


class Way(NamedTuple):
    """How the engine plays the tables that it has seated."""

    uses_lanes: bool
    is_shared: bool
    has_many_tables: bool


class Seated:
    """A player, with what the engine has learnt of it."""

    def __init__(self, player: Player) -> None:
        self.player, self.grids = player, [Grid() for _ in player.reads]
        self.slice = 1  # games that it is known to play in a moment
        self.twin: PythonPlayer | None = None  # the same bot, to audit a faster player by
        self.audited: set[Way] = set()  # the ways in which that was done


class Table(NamedTuple):
    number: int
    entrants: tuple[int, ...]  # by slot, and then any referees
    seats: tuple[Seated, ...]  # likewise
