"""Tell one game roll by roll, playing the rules and the bots as ordinary Python."""

from collections.abc import Callable, Sequence
from typing import Any

from simulator.bots.players import NEW_GAME, PythonPlayer
from simulator.engine.deals import Deals
from simulator.engine.heartbeat import BEATS, ENTRANT, HANDICAP, Heartbeat
from simulator.engine.setting import Setting
from simulator.games.families import NO_POINTS
from simulator.words import counted


class _Stopped(Exception):
    pass


def dashed(faces: Sequence[int]) -> str:
    return "-".join(f"({face})" if face < 0 else str(face) for face in faces)


class Narrator:
    """A host for the rules. `names` go by slot, and so do `players`, with the handicap last."""

    def __init__(
        self,
        setting: Setting,
        players: Sequence[PythonPlayer],
        names: Sequence[str],
        heartbeat: Heartbeat,
        write: Callable[[str], object],
    ) -> None:
        self._setting, self._players, self._names = setting, players, names
        self._heartbeat, self._write = heartbeat, write
        self._deals = Deals(setting.seed, setting.players, setting.rotate)
        self._dice = setting.game.dice(setting.rules)

    def narrate(self, game: int, position: Any) -> bool:
        """False if a bot failed; the heartbeat then holds its slot."""
        setting, seats = self._setting, range(self._setting.players)
        self._deals.open(game)
        self._turn = position
        position._luck_low, position._luck_high = self._deals.luck_low, self._deals.luck_high
        table = setting.game.table(setting.rules, len(seats), setting.max_turns, position, self)
        for seat in seats:
            self._write(f"Seat {seat + 1}: {self._names[self._deals.slot(seat)]}\n")
        try:
            for seat in seats:
                self.ask(seat, NEW_GAME)
            if self.has_handicap(NEW_GAME):
                self.ask_handicap(NEW_GAME)
            finished = table.play()
        except _Stopped:
            return False
        if not finished:
            self._write(f"\n\nUnfinished after {counted(table.turns, 'turn')}: nobody wins.")
            return True
        self._write(f"\n\nResult, after {counted(table.turns, 'turn')}:")
        for seat in sorted(seats, key=lambda seat: table.places[seat]):
            self._write(f"\n  {table.places[seat]}. {self._who(seat)}")
            if not setting.game.forfeit:
                self._write(f", with {table.scores[seat]}")
        self._write(setting.game.forfeit and f", who {setting.game.forfeit}")
        return True

    def roll(self, turn: int, roll: int, dice: int) -> int:
        rolled = self._dice.roll(self._deals.roll_bits(int(turn), int(roll)), int(dice))
        self._faces = self._dice.shown(rolled, int(dice))
        self._write(f"\n  rolls {dashed(self._faces)}")
        return rolled

    def ask(self, seat: int, question: int) -> int:
        return self._ask(self._deals.slot(seat), question)

    def has_opinion(self, seat: int, question: int) -> bool:
        return question in self._players[self._deals.slot(seat)].answer

    def ask_handicap(self, question: int) -> int:
        return self._ask(HANDICAP, question) - NO_POINTS

    def has_handicap(self, question: int) -> bool:
        return len(self._players) > len(self._names) and question in self._players[HANDICAP].answer

    def _ask(self, slot: int, question: int) -> int:
        self._heartbeat[BEATS] += 1
        self._heartbeat[ENTRANT] = slot
        if (answer := self._players[slot].answer[question]()) < 0:
            raise _Stopped
        return answer

    def count_turn(self, seat: int, outcome: int, rolls: int) -> None:
        pass

    def count_bank(self, seat: int, score: int, best_rival: int, total: int) -> None:
        pass

    def _who(self, seat: int) -> str:
        name = self._names[self._deals.slot(seat)]
        return f"{name} in seat {seat + 1}" if self._names.count(name) > 1 else name

    def tell(self, event: str, *values: int) -> None:
        say = self._in_a_race if self._setting.game.is_race else self._in_basic_dice
        self._write(say(event, *values))

    def _in_a_race(self, event: str, value: int = 0, seat: int = 0) -> str:
        turn, throws = self._turn, self._setting.rules._throws
        match event:
            case "turn":
                return f"\nTurn {value}: {self._who(seat)}, on {turn.score}"
            case "bust":
                return ": nothing scores" if throws.sets_aside else ": bust"
            case "kept":
                options, taken = (
                    throws.options[throws.offered(self._faces)],
                    throws.taken(self._faces),
                )
                points = options[value].points
                if taken[value]:
                    return f": keeps {dashed(taken[value])} for {points}, total {turn.total}"
                return ": " + f"takes {points}, " * (len(options) > 1) + f"total {turn.total}"
            case "forced":
                are_doubles = len(self._faces) == 2 and self._faces[0] == self._faces[1]
                return f", and {'doubles ' * are_doubles}must roll again"
            case "too_little":
                return f", and must roll on to reach {value}"
            case "banked":
                more = value - turn.score - turn.total
                aid = f", {more:+} by the handicap" * bool(more)
                return f"\n  banks {turn.total}{aid}: score {value}"
            case "bust_settled":
                more = value - turn.score
                return f", {more:+} by the handicap: score {value}" * bool(more)
            case "caught":
                return f", and catches {self._who(value)}"
        return _PLAINLY[event]

    def _in_basic_dice(self, event: str, value: int = 0, seat: int = 0) -> str:
        turn = self._turn
        match event:
            case "round":
                return f"\n\nRound {value}"
            case "piddle":
                return f" for {self._who(value)} in the piddle"
            case "hand_begun":
                return f"\nTurn {value}: {self._who(seat)}"
            case "hand":
                return f": {dashed(turn.dice)} is {turn.count} {turn.face}s"
            case "held":
                return f", keeps {value} of them"
            case "excused":
                return f"\n{self._who(value)} is excused"
        return _PLAINLY[event]


_PLAINLY = {
    "out_of_dice": ", and no dice are left",
    "wiped": ", and the whole score is lost",
    "crossed": ", the first across the line",
    "out_of_rolls": ", and no rolls are left",
    "stood": ", and stands",
}
