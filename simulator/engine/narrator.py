"""Tell one game roll by roll, playing the rules and the bots as ordinary Python."""

import string
from collections.abc import Callable, Sequence
from typing import Any

from simulator.bots.players import NEW_GAME, PythonPlayer
from simulator.engine.deals import Deals
from simulator.engine.setting import Setting
from simulator.engine.watch import BEATS, ENTRANT, Watch
from simulator.games.dice import faces
from simulator.games.turn import Turn
from simulator.words import counted


class _Stopped(Exception):
    pass


class Narrator(string.Formatter):
    """A host for the rules. `players` and `names` go by slot."""

    def __init__(
        self,
        setting: Setting,
        players: Sequence[PythonPlayer],
        names: Sequence[str],
        watch: Watch,
        write: Callable[[str], object],
    ) -> None:
        self._setting, self._players, self._names = setting, players, names
        self._watch, self._write = watch, write
        self._deals = Deals(setting.seed, setting.players, setting.rotate)

    def narrate(self, game: int, position: Turn) -> bool:
        """False if a bot failed; the watch then holds its slot."""
        setting, seats = self._setting, range(self._setting.players)
        self._deals.open(game)
        position._luck_low, position._luck_high = self._deals.luck_low, self._deals.luck_high
        table = setting.game.table(setting.rules, len(seats), setting.max_turns, position, self)
        for seat in seats:
            self._write(f"Seat {seat + 1}: {self._names[self._deals.slot(seat)]}\n")
        try:
            for seat in seats:
                self.ask(seat, NEW_GAME)
            finished = table.play()
        except _Stopped:
            return False
        if not finished:
            self.tell(f"\n\nUnfinished after {counted(table.turns, 'turn')}: nobody wins.")
            return True
        self.tell(f"\n\nResult, after {counted(table.turns, 'turn')}:")
        for seat in sorted(seats, key=lambda seat: table.places[seat]):
            self.tell("\n  {}. {:seat}", table.places[seat], seat)
            if not setting.game.forfeit:
                self.tell(", with {}", table.scores[seat])
        self._write(setting.game.forfeit and f", who {setting.game.forfeit}")
        return True

    def roll(self, address: int, dice: int) -> int:
        roll = self._deals.roll(int(address), int(dice))
        self._write(f"\n  rolls {'-'.join(map(str, faces(roll, dice)))}")
        return roll

    def ask(self, seat: int, question: int) -> int:
        self._watch[BEATS] += 1
        self._watch[ENTRANT] = slot = self._deals.slot(seat)
        if (answer := self._players[slot].answer[question]()) < 0:
            raise _Stopped
        return answer

    def has_opinion(self, seat: int, question: int) -> bool:
        return question in self._players[self._deals.slot(seat)].answer

    def count_turn(self, seat: int, outcome: int, rolls: int) -> None:
        pass

    def count_bank(self, seat: int, score: int, best_rival: int, total: int) -> None:
        pass

    def tell(self, text: str, *values: int) -> None:
        self._write(self.format(text, *values))

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "seat":
            name = self._names[self._deals.slot(value)]
            return f"{name} in seat {value + 1}" if self._names.count(name) > 1 else name
        return "-".join(str(value)) if format_spec == "dice" else str(value)
