"""The kernel that plays one game at a time, by the readable rules. Compiled, or plain."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.bots.players.player import CALLS, NEW_GAME
from simulator.compiler.intrinsics import call
from simulator.engine.counting import Counter
from simulator.engine.deals import Deals
from simulator.engine.heartbeat import BEATS, ENTRANT, GAME, SPAN, Heartbeat
from simulator.engine.setting import Setting
from simulator.games.board import HANDICAP, MAX_PLAYERS, THE_GAME
from simulator.games.turn import Turn

SLOTS = MAX_PLAYERS + 2


def slot_of(referee: int) -> int:
    return SLOTS + referee


class Host:
    """Gives the rules their dice and their answers. `calls` and `entrants` go by slot."""

    def __init__(
        self, setting: Setting, turn: Turn, counter: Counter, heartbeat: Heartbeat
    ) -> None:
        self.deals = Deals(setting.seed, setting.players, setting.rotate)
        self.dice = setting.game.dice(setting.rules)
        self.turn, self.counter, self.heartbeat = turn, counter, heartbeat
        self.mapped_games = setting.mapped_games
        self.calls = np.zeros((SLOTS, CALLS, 2), np.int64)
        self.entrants = np.arange(SLOTS, dtype=np.int64) - SLOTS
        self.last_failure = np.zeros(1, np.int64)

    def open(self, game: int) -> None:
        self.deals.open(game)
        self.turn._luck_low, self.turn._luck_high = self.deals.luck_low, self.deals.luck_high

    def roll(self, turn: int, roll: int, hand: int) -> int:
        return self.dice.roll(self.deals.key_low, self.deals.key_high, turn, roll, hand)

    def entrant(self, seat: int) -> Any:
        return self.entrants[self.deals.slot(seat)]

    def has_opinion(self, seat: int, question: int) -> Any:
        return self.calls[self.deals.slot(seat), question, 0] != 0

    def ask(self, seat: int, question: int) -> int:
        return self.ask_slot(self.deals.slot(seat), question)

    def has_ruling(self, referee: int, question: int) -> Any:
        return self.calls[slot_of(referee), question, 0] != 0

    def ask_referee(self, referee: int, question: int) -> int:
        return self.ask_slot(slot_of(referee), question)

    def ask_slot(self, slot: int, question: int) -> int:
        self.heartbeat[BEATS] += 1
        self.heartbeat[ENTRANT] = self.entrants[slot]
        answer = self.answer(slot, question)
        if answer < 0:
            self.fail(answer)
        return answer

    def answer(self, slot: int, question: int) -> int:
        answer: int = call(self.calls[slot, question, 0], self.calls[slot, question, 1], self.turn)
        return answer

    def fail(self, answer: int) -> None:
        self.last_failure[0] = answer
        raise RuntimeError  # ends the whole call; the heartbeat says whose fault it was

    def count_turn(self, seat: int, outcome: int, rolls: int) -> None:
        self.counter.count_turns(self.entrant(seat), outcome, rolls, 1)

    def count_bank(self, seat: int, score: int, best_rival: int, total: int) -> None:
        if self.deals.game < self.mapped_games:
            self.counter.count_bank(self.entrant(seat), score, best_rival, total)

    def tell(self, event: str, *values: int) -> None:
        pass


class Scalar:
    def __init__(self, board: Any, turns: NDArray[Any]) -> None:
        """`turns` is where they are recorded, unless it has no rows."""
        self.board, self.turns, self.records_turns = board, turns, bool(len(turns))
        self.recorded = np.zeros(1, np.int64)

    def play(self, first: int, last: int) -> int:
        """Returns how many games it played: fewer, if the next might not fit into `turns`."""
        board, host = self.board, self.board.host
        host.heartbeat[SPAN], self.recorded[0] = 1, 0
        for game in range(first, last):
            if self.records_turns and self.recorded[0] + board.max_turns > len(self.turns):
                return game - first
            host.heartbeat[GAME] = game
            host.open(game)
            for seat in range(board.players):
                if host.has_opinion(seat, NEW_GAME):
                    host.ask(seat, NEW_GAME)
            for referee in (HANDICAP, THE_GAME):
                if host.has_ruling(referee, NEW_GAME):
                    host.ask_referee(referee, NEW_GAME)
            host.counter.count_game(board, game - first, board.play())
            if self.records_turns:
                self.record_turns()
        return last - first

    def record_turns(self) -> None:
        for turn in range(self.board.turns):
            past, row = self.board.log[turn], self.turns[self.recorded[0] + turn]
            row[0], row[1] = turn + 1, self.board.host.entrant(past[0])
            for column in range(len(past)):
                row[2 + column] = past[column]
        self.recorded[0] += self.board.turns
