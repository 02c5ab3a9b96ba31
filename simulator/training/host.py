"""The rules' outside world in an environment: it gives way whenever a learner is asked."""

import random
from pathlib import Path
from typing import Any

import numpy as np
from greenlet import getcurrent

from simulator.bots.faults import BotFailed, place_of
from simulator.bots.loading.recipe import Recipe
from simulator.bots.players.player import NEW_GAME, PythonPlayer, family_for
from simulator.bots.players.referees import require_pure_referee
from simulator.bots.purity.reach import Reach
from simulator.common.places import SHIPPED_BOTS
from simulator.engine.deals import Deals
from simulator.engine.setting import Setting
from simulator.errors import RunError
from simulator.games.board import REFEREES
from simulator.games.turn import Turn, new_position


class _Generators:
    """Other states for `random` and `numpy.random`, so that bots leave the learner's alone."""

    def __init__(self) -> None:
        self._states: Any = random.getstate(), np.random.get_state()

    def swap(self) -> None:
        ours, self._states = self._states, (random.getstate(), np.random.get_state())
        random.setstate(ours[0])
        np.random.set_state(ours[1])


class _Bot:
    """A rival or a referee. Unless it is trusted, each game copies and seeds it afresh."""

    def __init__(self, name: str, recipe: Recipe, setting: Setting, position: Turn) -> None:
        try:
            bot = recipe.prepared(setting.rules, setting.players)
            family = family_for(bot)
            if family.is_referee:
                require_pure_referee(bot, setting.rules)
            self._is_trusted = family.is_referee or Path(recipe.file).parent == SHIPPED_BOTS
            self._player = PythonPlayer(bot, setting.rules, position, self._is_trusted, warns=False)
        except BotFailed as failure:
            raise RunError(f"{name} failed: {failure.fault}") from None
        methods = [question.method for question in family.questions]
        place = place_of(type(bot), methods[0])
        self._may_draw = not self._is_trusted and any(Reach(bot, methods, place).may_draw)
        self._name, self.answers = name, self._player.answer

    def ask(self, question: int, generators: _Generators) -> int:
        if self._may_draw or (question == NEW_GAME and not self._is_trusted):
            generators.swap()
            answer = self.answers[question]()
            generators.swap()
        else:
            answer = self.answers[question]()
        if answer < 0:
            raise RunError(f"{self._name} failed: {self._player.fault()}") from self._player.error
        return answer


class Host:
    """`play` runs in a greenlet, which hands each question for a learner to its parent.

    Nothing here may refer to that greenlet, or an abandoned game would never be freed.
    """

    def __init__(self, setting: Setting, rival: tuple[str, Recipe] | None) -> None:
        game, rules, players = setting.game, setting.rules, setting.players
        self.turn = turn = new_position(game.turn, rules)
        self.board: Any = _quicker(game.board(rules, players, setting.max_turns, turn, self))
        if game.is_race:
            self.board.throws = _quicker(rules._throws)
            self.board.throws.dice = _quicker(rules._throws.dice)
        self._dice, self._generators = _quicker(game.dice(rules)), _Generators()
        self._rivals = [_Bot(*rival, setting, turn) for _ in range(players - 1)] if rival else []
        self._referees = {
            number: _Bot(REFEREES[number], recipe, setting, turn)
            for number, recipe in setting.referees.items()
        }

    def play(self, deals: Deals) -> bool:
        """The game that is open. The learner of a table with rivals has its first slot."""
        self._key = deals.key_low, deals.key_high
        self.turn._luck_low, self.turn._luck_high = deals.luck_low, deals.luck_high
        by_slot = [*[None] * (deals.players - len(self._rivals)), *self._rivals]
        self._seated = [by_slot[deals.slot(seat)] for seat in range(deals.players)]
        for bot in (*self._rivals, *self._referees.values()):
            bot.ask(NEW_GAME, self._generators)
        return bool(self.board.play())

    def roll(self, turn: int, roll: int, hand: int) -> Any:
        return self._dice.roll(*self._key, turn, roll, hand)

    def ask(self, seat: int, question: int) -> Any:
        bot = self._seated[seat]
        return bot.ask(question, self._generators) if bot else getcurrent().parent.switch(question)

    def has_opinion(self, seat: int, question: int) -> bool:
        return not (bot := self._seated[seat]) or question in bot.answers

    def ask_referee(self, referee: int, question: int) -> int:
        return self._referees[referee].ask(question, self._generators)

    def has_ruling(self, referee: int, question: int) -> bool:
        return referee in self._referees and question in self._referees[referee].answers

    def tell(self, *_: Any) -> None:
        pass

    count_turn = count_bank = tell


def _quicker(holder: Any) -> Any:
    """A copy whose rows of numbers give Python's own integers, which are quicker than NumPy's."""
    twin = object.__new__(type(holder))
    for name, value in vars(holder).items():
        is_row = isinstance(value, np.ndarray) and value.ndim == 1
        setattr(twin, name, value.data if is_row else value)
    return twin
