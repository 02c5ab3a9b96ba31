"""Tell one game roll by roll, playing the rules and the bots as ordinary Python."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from simulator.bots.players.player import NEW_GAME, PythonPlayer
from simulator.common.words import counted
from simulator.engine.deals import Deals
from simulator.engine.heartbeat import ENTRANT, PLAYING, Heartbeat, watching
from simulator.engine.setting import Setting
from simulator.games.basic_dice import PIDDLE
from simulator.games.basic_dice_hands import KEEP_ALL
from simulator.games.board import KEEP
from simulator.games.dice import Throw
from simulator.games.race import BANKED
from simulator.games.states import as_text, changes


class _Stopped(Exception):
    pass


class Ending(NamedTuple):
    """How a game went, as a run records it. The lists go by seat."""

    turns: int
    places: list[int] | None  # if it was finished
    scores: list[int]
    log: list[list[int]]  # in a race, a row for each turn, as in `turn.history`


def dashed(faces: Sequence[Any]) -> str:
    kinds = getattr(faces, "_kinds", ())
    if len(set(kinds)) > 1:
        return ", ".join(f"{die} {face}" for die, face in zip(kinds, faces, strict=True))
    return "-".join(f"({face})" if str(face).startswith("-") else str(face) for face in faces)


class Narrator:
    """A host for the rules. `names` and `players` go by slot, or by referee."""

    person: int | None = None  # the slot of whoever is spoken to as "you"

    def __init__(
        self,
        setting: Setting,
        players: Mapping[int, PythonPlayer],
        names: Sequence[str],
        heartbeat: Heartbeat,
        write: Callable[[str], object],
    ) -> None:
        self._setting, self._players, self._names = setting, players, names
        self._heartbeat, self._write = heartbeat, write
        self._deals = Deals(setting.seed, setting.players, setting.rotate)
        self._dice = setting.game.dice(setting.rules)
        self._faces: Throw = ()

    def narrate(self, game: int, position: Any) -> bool:
        """False if a bot failed; the heartbeat then holds its slot."""
        setting, seats = self._setting, range(self._setting.players)
        self._deals.open(game)
        self._turn, position.rules = position, setting.rules  # one position serves all rules
        position._luck_low, position._luck_high = self._deals.luck_low, self._deals.luck_high
        board = setting.game.board(setting.rules, len(seats), setting.max_turns, position, self)
        self.board: Any = board
        for seat in seats:
            self._write(f"Seat {seat + 1}: {self._names[self._deals.slot(seat)]}\n")
        try:
            for seat in seats:
                self.ask(seat, NEW_GAME)
            for referee in setting.referees:
                self.ask_referee(referee, NEW_GAME)
            self._is_finished = board.play()
        except _Stopped:
            return False
        if not self._is_finished:
            self._write(f"\n\nUnfinished after {counted(board.turns, 'turn')}: nobody wins.")
            return True
        self._write(f"\n\nResult, after {counted(board.turns, 'turn')}:")
        for seat in sorted(seats, key=lambda seat: board.places[seat]):
            self._write(f"\n  {board.places[seat]}. {self._who(seat)}")
            if not setting.game.forfeit:
                self._write(f", with {board.scores[seat]}")
        if setting.game.forfeit:
            verb, rest = setting.game.forfeit.split(" ", 1)
            is_person = self._deals.slot(seat) == self.person
            self._write(f", who {verb.removesuffix('s') if is_person else verb} {rest}")
        return True

    def ending(self) -> Ending:
        """Of the last game."""
        board, seats = self.board, self._setting.players
        places = board.places[:seats].tolist() if self._is_finished else None
        log = board.log[: board.turns].tolist() if self._setting.game.is_race else []
        return Ending(board.turns, places, board.scores[:seats].tolist(), log)

    def place_of(self, slot: int) -> int:
        """In the last game, or 0 if that was unfinished."""
        seat = next(seat for seat in range(self.board.players) if self._deals.slot(seat) == slot)
        return int(self.board.places[seat]) if self._is_finished else 0

    def roll(self, turn: int, roll: int, hand: int) -> int:
        key = self._deals.key_low, self._deals.key_high
        rolled = self._dice.roll(*key, int(turn), int(roll), int(hand))
        self._faces = self._dice.shown(rolled, int(hand))
        is_piddle = not self._setting.game.is_race and roll >= PIDDLE
        self._write(f"\n  {'rolls' if is_piddle else self._does('rolls')} {dashed(self._faces)}")
        return rolled

    def ask(self, seat: int, question: int) -> int:
        answer = self._ask(self._deals.slot(seat), question)
        if question == NEW_GAME:
            return answer
        if self._setting.game.is_race or question == KEEP:
            self.chose(seat, question, answer)
        elif not answer:
            self.chose(seat, KEEP, KEEP_ALL)  # in Basic Dice, to stand is to keep all five
        return answer

    def chose(self, seat: int, question: int, move: int) -> None:
        """Called after each choice, while the position is still the one that it was made in."""

    def has_opinion(self, seat: int, question: int) -> bool:
        return True  # to leave it to the rules is a choice too

    def ask_referee(self, referee: int, question: int) -> int:
        return self._ask(referee, question)

    def has_ruling(self, referee: int, question: int) -> bool:
        return referee in self._players and question in self._players[referee].answer

    def _ask(self, slot: int, question: int) -> int:
        if question not in self._players[slot].answer:
            return 0
        self._heartbeat[ENTRANT] = slot
        with watching(self._heartbeat, PLAYING):
            answer = self._players[slot].answer[question]()
        if answer < 0:
            raise _Stopped
        return answer

    def count_turn(self, seat: int, outcome: int, rolls: int) -> None:
        pass

    def count_bank(self, seat: int, score: int, best_rival: int, total: int) -> None:
        pass

    def _who(self, seat: int) -> str:
        name = self._names[self._deals.slot(seat)]
        return f"{name} in seat {seat + 1}" if self._names.count(name) > 1 else name

    def _does(self, verb: str) -> str:
        """As it is said of whoever has the turn."""
        if self._deals.slot(self.board.seat) != self.person:
            return verb
        return "you " + ("catch" if verb == "catches" else verb.removesuffix("s"))

    def tell(self, event: str, *values: int) -> None:
        say = self._in_a_race if self._setting.game.is_race else self._in_basic_dice
        self._write(say(event, *map(int, values)))

    def _in_a_race(self, event: str, value: int = 0, more: int = 0) -> str:
        turn, throws, does, board = self._turn, self._setting.rules._throws, self._does, self.board
        match event:
            case "turn":
                news = self._news(throws.states[throws.start])
                state = f", with {news}" if turn._node != throws.start else ""
                return f"\nTurn {value}: {self._who(more)}, on {turn.score}{state}"
            case "bust" if board.is_exact and self._overshoots():
                return ": too much to hit the target"
            case "bust":
                return ": nothing scores" if throws.sets_aside else ": bust"
            case "took":
                return self._taking(value, more)
            case "ended" if throws.has_state or not throws.sets_aside:
                return ", and the turn is lost" if value else ""
            case "forced" if value in throws.answers or throws.question[turn._node]:
                return ""
            case "forced" if self._are_doubles() and not throws.has_state:
                return ", and doubles must roll again"
            case "too_little":
                return f", and must roll on to reach {value}"
            case "landed" if more == BANKED:
                aid = value - turn.score - turn.total
                aided = f", {aid:+} by the handicap" if aid else ""
                return f"\n  {does('banks')} {turn.total}{aided}: score {value}"
            case "landed":
                aid = value - turn.score
                return f", {aid:+} by the handicap: score {value}" if aid else ""
            case "busts" if value:
                return f", {counted(value, 'bust')} in a row" if value > 1 else ""
            case "busts":
                cost = f"{more:+} for {counted(board.bust_limit, 'bust')} in a row"
                return f", {cost}: score {board.scores[board.seat]}"
            case "settled":
                return f"\n  the game puts {self._who(value)} on {board.scores[value]}"
            case "crossed" if value != board.seat:
                return f"\n  that takes {self._who(value)} across the line"
            case "caught" if more != board.seat:
                return f"\n  that puts {self._who(more)} in the lead"
            case "caught":
                return f", and {does('catches')} {self._who(value)}"
            case "play_off":
                tied = (self._who(seat) for seat in range(board.players) if value >> seat & 1)
                return f"\nA play-off between {' and '.join(tied)}"
        return _PLAINLY[event]

    def _are_doubles(self) -> bool:
        return len(self._faces) == 2 and self._faces[0] == self._faces[1]

    def _overshoots(self) -> bool:
        throws, node = self._setting.rules._throws, self._turn._node
        return bool(throws.question[node] or throws.offered(throws.number_of(node, self._faces)))

    def _taking(self, offer: int, choice: int) -> str:
        turn, throws, does = self._turn, self._setting.rules._throws, self._does
        source = throws.source[throws.first_option[offer]]
        total = f"total {turn.total}"
        if offer in throws.answers:
            chose = f"\n  {does('chooses')} {as_text(throws.answers[offer][choice])}"
            return f"{chose}: {total}" if turn.total else chose
        if news := self._news(throws.states[source]):
            total += f" ({news})"
        options = throws.offered(turn._throw, offer)
        option = options[choice]
        if option.dice:
            return f": {does('keeps')} {dashed(option.dice)} for {option.points}, {total}"
        if len(options) > 1:
            return f": {does('takes')} {option.points}, {total}"
        return f": {total}"

    def _news(self, before: Any) -> str:
        """The fields of the state that have changed."""
        return " ".join(
            f"{name}={text}" for name, text in changes(before, self._turn.state).items()
        )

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
                return f", {self._does('keeps')} {value} of them"
            case "stood":
                return f", and {self._does('stands')}"
            case "excused":
                is_person = self._deals.slot(value) == self.person
                return f"\n{self._who(value)} {'are' if is_person else 'is'} excused"
        return _PLAINLY[event]


_PLAINLY = {
    "ended": ", and no dice are left",
    "forced": ", and must roll again",
    "wiped": ", and the whole score is lost",
    "crossed": ", the first across the line",
    "out_of_rolls": ", and no rolls are left",
}
