"""One game after another, each of which waits for a learner's actions."""

from collections.abc import Sequence
from threading import get_ident
from typing import Any

from greenlet import getcurrent, greenlet

from simulator.bots.loading.recipe import Recipe
from simulator.config import values
from simulator.engine.deals import Deals
from simulator.engine.setting import Setting
from simulator.errors import InputError
from simulator.games.families import IllegalAnswer
from simulator.training.entrant import answer_for
from simulator.training.host import Host
from simulator.training.layout import BasicDiceLayout, Layout, Legal, Observation, RaceLayout

_NO_GAME = "no game is in play. Call `reset` to begin one."


class Sitting:
    """`seat` is to take one of the `legal` actions. Once a game is over, there are none."""

    def __init__(self, setting: Setting, rival: tuple[str, Recipe] | None) -> None:
        self.setting, self._rival, self._host = setting, rival, Host(setting, rival)
        rules, players = setting.rules, setting.players
        self.layout: Layout = (
            RaceLayout(rules, players) if setting.game.is_race else BasicDiceLayout()
        )
        self._deals = Deals(setting.seed, players, setting.rotate)
        self._answers: list[int] = []
        self.legal: Legal = ()

    def next_game(self, seed: int | None) -> None:
        """With a seed, it is the first game of a run."""
        if seed is not None:
            self._deals = Deals(seed, self.setting.players, self.setting.rotate)
        self._deals.open(self._deals.game + 1)
        self._play([])

    def act(self, action: Any) -> None:
        if not self.legal:
            raise InputError(_NO_GAME)
        try:
            answer = answer_for(action, self.legal)
        except IllegalAnswer as illegal:
            raise InputError(f"the policy {illegal}.") from None
        if self._thread != get_ident():  # a greenlet cannot leave its thread
            self._play(self._answers)
        self._answer(answer)

    def observation(self, seat: int) -> Observation:
        """The position in which that seat was last asked."""
        if self._deals.game < 0:
            raise InputError(_NO_GAME)
        return self.layout.observation(self._seen[seat], self.legal if seat == self.seat else ())

    def result(self, seat: int) -> dict[str, int]:
        """Of a game that is over. It has no place if the turns ran out."""
        board = self._host.board
        score = {"score": board.scores[seat]} if self.setting.game.is_race else {}
        return {"place": board.places[seat], **score} if self._is_finished else score

    def _play(self, answers: list[int]) -> None:
        """From the start of the open game. Its dice are addressed, so they fall as before."""
        seats = range(self.setting.players)
        self._game, self._thread, self._answers = greenlet(self._host.play), get_ident(), []
        self._seen: list[Sequence[int]] = [[0] * len(self.layout.fields) for _ in seats]
        self._go_on(self._deals)
        if not self.legal:  # Neither library lets a game end unasked, and to skip it would be bias.
            self.seat = next(seat for seat in seats if self._deals.slot(seat) == 0)
            self.legal = tuple(range(len(self.layout.actions)))
        for answer in answers:
            self._answer(answer)

    def _answer(self, answer: int) -> None:
        self._answers.append(answer)
        self._go_on(answer)

    def _go_on(self, reply: Any) -> None:
        game, host, self.legal = self._game, self._host, ()
        if game.dead:
            return
        game.parent = getcurrent()
        question = game.switch(reply)
        if game.dead:
            self._is_finished = question
        else:
            self.seat, self.legal = host.board.seat, self.layout.legal(host.turn, question)
            self._seen[self.seat] = self.layout.numbers(host.turn)

    def __reduce__(self) -> tuple[Any, ...]:
        return Sitting, (self.setting, self._rival), (self._deals, self._answers)

    def __setstate__(self, state: tuple[Deals, list[int]]) -> None:
        self._deals, answers = state
        if self._deals.game >= 0:
            self._play(answers)


def checked_seed(seed: Any) -> int | None:
    return None if seed is None else values.whole("seed", seed, 0, 2**128)
