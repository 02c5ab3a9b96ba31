"""From the end of one turn to the start of the next, by the rules themselves."""

import copy
import math
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.bots.players.watched_state import codes_of
from simulator.compiler.layout import Constant
from simulator.engine.heartbeat import BEATS, Heartbeat
from simulator.errors import InputError
from simulator.exact.keys import (
    CHASING,
    LOST,
    PHASES,
    PLAY_OFF,
    PLAY_OFF_AGAIN,
    RACING,
    WON,
    Keys,
    Start,
)
from simulator.exact.phrases import referee_name
from simulator.exact.player import ExactPlayer, settled
from simulator.exact.race_model import RaceModel, too_large
from simulator.games.board import HANDICAP, ON_BUST, QUESTIONS, SETTLE, THE_GAME
from simulator.games.dice import MAX_TURNS
from simulator.games.race import KEPT_ROWS, NOBODY, Race, RaceTurn
from simulator.games.turn import new_position

OF_THE_START = {
    *("players", "seat", "score", "best_rival", "_rivals", "need", "chasing"),
    *("busts", "_memory", "_table", "_kept", "_rival_kept", "_play_off"),
}
OF_THE_TOTAL = {"total", "would_lead"}
OF_THE_END = OF_THE_TOTAL | {"dice_left", "_node", "_offer", "_outcome", "_landed"}
OF_THE_PATH = {"hot_dice", "rolls"}
LEADER_MOVES = -2  # in place of a key
_BOTH_SEATS = 0b11


class Heed(NamedTuple):
    """What the referees have read so far of a turn's end. The rest cannot change what follows."""

    totals: tuple[bool, bool, bool]  # by outcome
    fields: frozenset[str]
    state: int  # a bit for each field


class _Absent:
    def has_opinion(self, question: int) -> bool:
        return False

    def ask(self, question: int) -> int:
        return 0

    def in_python(self) -> "_Absent":
        return self


class _Referees:
    """A host for the rules."""

    def __init__(self, handicap: Any, game: Any, turn: RaceTurn, may_save: bool) -> None:
        self.handicap, self.game, self.turn, self.may_save = handicap, game, turn, may_save

    def has_ruling(self, referee: int, question: int) -> Any:
        if referee == THE_GAME:
            return self.game.has_opinion(question)
        # A chaser who fails has usually lost, whatever a handicap adds.
        return self.handicap.has_opinion(question) and (self.may_save or not self.turn.chasing)

    def ask_referee(self, referee: int, question: int) -> Any:
        return self.game.ask(question) if referee == THE_GAME else self.handicap.ask(question)

    def tell(self, event: str, *values: int) -> None:
        pass


class Steps:
    """The referees are prepared first, and then seated. With `scores`, even a loser's are right."""

    def __init__(self, model: RaceModel, heartbeat: Heartbeat, scores: bool = False) -> None:
        self.model, self.heartbeat, rules = model, heartbeat, model.rules
        self.turn = new_position(RaceTurn, rules)
        self._referees = {
            referee: ExactPlayer(referee, referee_name(rules, referee), recipe, rules, heartbeat)
            for referee, recipe in rules._referees.items()
        }
        self.referees = list(self._referees.values())
        handicap = self._referees.get(HANDICAP, _Absent())
        game = self._referees.get(THE_GAME, _Absent())
        may_save = rules._plays_off or SETTLE in model.throws.rulings or not model.is_known
        host: Any = _Referees(handicap, game, self.turn, may_save or scores)
        self.board = Race(rules, Constant(2), MAX_TURNS, self.turn, host)
        self._kept = np.zeros((KEPT_ROWS, 2), np.int64)
        self._leader = self._closing = 0
        race = rules._race
        # Every score is a multiple of this, unless a referee makes another.
        self.grain = math.gcd(model.step, race.bust_penalty, race.lowest_score, *rules._starts(2))
        self.unit = self.grain if model.is_known and not self.referees else 1
        self.opening = Start(0, *rules._starts(2))

    def seat(self, tracked: Collection[str]) -> None:
        for referee in self.referees:
            referee.seat(self.turn, tracked)

    def keys(self, steps: int, most_turns: int, **short_cuts: Any) -> Keys:
        """For scores of up to so many steps. See `Keys` for the short cuts."""
        board = self.board
        scores = board.lowest_score, self.unit, self.model.step, steps
        rest = most_turns, int(board.kept_sizes.prod()), board.table_size
        keys = Keys(*scores, *rest, **short_cuts)
        if (most_turns + 1) * PHASES * 2 * keys.tables * (keys.kepts * keys.radix) ** 2 >= 2**62:
            raise too_large("there are too many scores to number them. Use smaller points")
        return keys

    def heed(self) -> Heed:
        game, handicap = self._referees.get(THE_GAME), self._referees.get(HANDICAP)
        wipe = set() if self.model.is_known else {"seat", "total", "dice_left"}
        if game:
            wipe |= game.reads_for(*range(QUESTIONS))
        bust = wipe | handicap.reads_for(ON_BUST) if handicap else wipe
        read = frozenset(wipe).union(*(referee.reads for referee in self.referees))
        state = (game.state_read if game else 0) | (handicap.state_read if handicap else 0)
        totals = True, bool(bust & OF_THE_TOTAL), bool(wipe & OF_THE_TOTAL)
        return Heed(totals, read & {"seat", "dice_left", *OF_THE_PATH}, state)

    def classes(self, heed: Heed) -> tuple[NDArray[Any], NDArray[Any]]:
        """Nodes in which a turn ends alike are one class. Returns one of each, and each node's."""
        throws = self.model.throws
        facts = [throws.payout]
        if "dice_left" in heed.fields:
            facts.append(throws.dice_left)
        if heed.state:
            facts.append(codes_of(throws.states, heed.state))
        _, examples, classes = np.unique(facts, return_index=True, return_inverse=True, axis=1)
        return examples, classes.ravel()

    def settled(self, call: Callable[[], int], *others: ExactPlayer) -> int:
        """The result of compiled code that takes steps."""
        result = settled(call, [*self.referees, *others], self.heartbeat)
        if result == LEADER_MOVES:
            raise InputError("no chance is known where a game hands the lead to the next player.")
        return result

    def audit(self) -> None:
        for referee in self.referees:
            referee.audit()

    def in_python(self) -> "Steps":
        """The same with no machine code."""
        plain = copy.copy(self)
        plain.board = board = copy.copy(self.board)
        board.host = host = copy.copy(self.board.host)
        host.handicap, host.game = host.handicap.in_python(), host.game.in_python()  # type: ignore[attr-defined]
        return plain

    # The rest is compiled.

    def open(self, start: Any) -> None:
        """Show the start in `turn`."""
        seat, score, rival, phase, turns = start[0], start[1], start[2], start[3], start[4]
        kept, rival_kept, table, board = start[5], start[6], start[7], self.board
        self.heartbeat[BEATS] += 1
        board.clear()
        board.scores[seat], board.scores[1 - seat], board.table = score, rival, table
        for row in range(KEPT_ROWS - 1, -1, -1):
            size = board.kept_sizes[row]
            self._kept[row, seat] = board.kept[row, seat] = kept % size
            self._kept[row, 1 - seat] = board.kept[row, 1 - seat] = rival_kept % size
            kept, rival_kept = kept // size, rival_kept // size
        board.turns, board.own_turns[seat] = turns, turns // 2
        board.contenders = _BOTH_SEATS if phase >= PLAY_OFF else 0
        if phase == CHASING:
            board.seat = 1 - seat
            board.take_lead(1 - seat)
        self._leader, self._closing = board.leader, board.closing
        board.open_turn(seat)

    def land(self, outcome: int, total: int, node: int, hot_dice: Any) -> None:
        """End the open turn so. It can then be ended in another way."""
        board, turn, seat = self.board, self.turn, self.board.seat
        board.scores[seat], board.scores[1 - seat] = turn.score, turn.best_rival
        for row in range(KEPT_ROWS):
            board.kept[row, 0], board.kept[row, 1] = self._kept[row, 0], self._kept[row, 1]
        board.table, board.contenders = turn._table, _BOTH_SEATS if turn._play_off else 0
        board.leader = board.first_across = self._leader
        board.closing = self._closing
        board.come_to(node, total, hot_dice)
        board.settle(outcome)

    def after(self, keys: Keys, outcome: int, total: int, node: int, hot_dice: Any) -> Any:
        """The key of what follows the open turn, if it ends so."""
        board, seat = self.board, self.board.seat
        self.land(outcome, total, node, hot_dice)
        mover = board.next_seat()
        if mover == NOBODY:
            return WON if board.leader == seat else LOST
        phase = RACING if board.leader == NOBODY else CHASING
        if board.contenders:
            phase = PLAY_OFF_AGAIN if mover == seat else PLAY_OFF
        elif board.leader == mover:
            return LEADER_MOVES
        scores, other, turns = board.scores, 1 - mover, board.turns if board.has_rounds else 0
        kept, rival_kept = board.all_kept(mover), board.all_kept(other)
        start = mover, scores[mover], scores[other], phase, turns, kept, rival_kept, board.table
        return keys.key(start)
