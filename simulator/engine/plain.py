"""The engine with no machine code at all: the scalar kernel's own source, run as Python."""

from collections.abc import Callable, Sequence
from functools import cached_property

from simulator.bots.players.answers import Budget
from simulator.engine.engine import Engine, PlayerFailed
from simulator.engine.heartbeat import Heartbeat
from simulator.engine.scalar import Host
from simulator.engine.seated import Seated, Table
from simulator.engine.setting import Setting
from simulator.games.turn import Turn


class _PlainHost(Host):
    seated: dict[int, Seated]

    def answer(self, slot: int, question: int) -> int:
        return self.seated[slot].player.answer[question]()

    def fail(self, answer: int) -> None:
        raise PlayerFailed(answer)


class PlainEngine(Engine):
    """All its players must be in Python."""

    _host_class = _PlainHost
    _host: _PlainHost

    def __init__(
        self, setting: Setting, position: Turn, entrants: int, heartbeat: Heartbeat, activity: int
    ) -> None:
        super().__init__(setting, position, entrants, heartbeat, Budget(0), lambda: None)
        self._activity = activity

    def seat(self, tables: Sequence[Table], is_shared: bool = False) -> None:
        super().seat(tables)
        self._host.seated = self._seated

    @cached_property
    def _one_by_one(self) -> Callable[..., int]:
        return self._scalar.play
