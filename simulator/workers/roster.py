"""The bots that a worker has prepared and compiled, each of them once."""

from collections.abc import Callable
from typing import Any

from simulator.bots.compiled import CompiledBot
from simulator.bots.players import Player, PythonPlayer
from simulator.bots.recipe import Recipe
from simulator.engine.setting import Setting
from simulator.engine.watch import PREPARING, Watch, watching
from simulator.games import GAMES
from simulator.games.strategy import Strategy
from simulator.games.turn import Turn, new_position


class Roster:
    def __init__(self, watch: Watch, on_compile: Callable[[], None]) -> None:
        self._watch, self._on_compile = watch, on_compile
        self._made: dict[tuple[Any, ...], Any] = {}
        self._positions = {name: new_position(game.turn, None) for name, game in GAMES.items()}

    def position(self, setting: Setting) -> Turn:
        """The one position of this game, to which the Python players are bound."""
        return self._positions[setting.game_name]

    def prepared(self, setting: Setting, recipe: Recipe) -> Strategy:
        def prepare() -> Strategy:
            with watching(self._watch, PREPARING):
                return recipe.prepared(setting.rules, setting.players)

        bot: Strategy = self._once(setting, recipe, "prepared", prepare)
        return bot

    def compiled(self, setting: Setting, recipe: Recipe) -> CompiledBot:
        def compile_bot() -> CompiledBot:
            bot = self.prepared(setting, recipe)
            return CompiledBot(setting.game, bot, setting.rules, self._on_compile)

        compiled: CompiledBot = self._once(setting, recipe, "compiled", compile_bot)
        return compiled

    def in_python(self, setting: Setting, recipe: Recipe, trusting: bool = True) -> PythonPlayer:
        bot = self.prepared(setting, recipe)
        with watching(self._watch, PREPARING):
            return PythonPlayer(setting.game, bot, setting.rules, self.position(setting), trusting)

    def player(self, setting: Setting, recipe: Recipe, as_python: bool, slot: int) -> Player:
        """Each slot has its own, so that a bot can face itself."""

        def seat() -> Player:
            if as_python:
                return self.in_python(setting, recipe)
            return self.compiled(setting, recipe).player()

        player: Player = self._once(setting, recipe, (as_python, slot), seat)
        return player

    def _once(self, setting: Setting, recipe: Recipe, what: Any, make: Callable[[], Any]) -> Any:
        key = recipe.identity, setting.rules, setting.players, what
        if (made := self._made.get(key)) is None:
            made = self._made[key] = make()
        return made
