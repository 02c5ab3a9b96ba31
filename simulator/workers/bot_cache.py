"""The bots that a worker has prepared, each with the fastest player that is right for it."""

import dataclasses
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from simulator.bots.loading.recipe import Recipe
from simulator.bots.players.answers import Budget
from simulator.bots.players.compiled import CompiledBot
from simulator.bots.players.player import (
    COMPILED,
    REMEMBERED,
    Player,
    PlayMode,
    PythonPlayer,
    family_for,
)
from simulator.bots.players.referees import require_pure_referee
from simulator.bots.players.remembered import RememberedPlayer
from simulator.bots.players.slowness import not_compiled, not_remembered
from simulator.bots.purity.probe import Impure
from simulator.bots.purity.writes import writes_beyond_self
from simulator.compiler.values import Uncompilable
from simulator.engine.heartbeat import PREPARING, Heartbeat, watching
from simulator.engine.seated import Seated
from simulator.engine.setting import Setting
from simulator.games import GAMES
from simulator.games.strategy import Strategy
from simulator.games.turn import Turn, new_position

REMEMBERED_BYTES = 210_000_000


@dataclass
class _Entry:
    recipe: Recipe
    bot: Strategy
    compiled: CompiledBot | None = None
    seats: dict[tuple[str, int], Seated] = field(default_factory=dict)  # by way and slot
    last_job: int = 0


class BotCache:
    def __init__(self, heartbeat: Heartbeat, on_compile: Callable[[], None]) -> None:
        self._heartbeat, self._on_compile = heartbeat, on_compile
        self._entries: dict[tuple[Any, ...], _Entry] = {}
        self._positions = {game.is_race: new_position(game.turn, None) for game in GAMES.values()}
        self.budget = Budget(REMEMBERED_BYTES, self._forget_idle)
        self._job = self._tidied_in = 0

    def position(self, setting: Setting) -> Turn:
        """The one position of this kind of game, to which players are bound."""
        return self._positions[setting.game.is_race]

    def begin_job(self) -> None:
        self._job += 1

    def prepared(self, setting: Setting, recipe: Recipe) -> Strategy:
        return self._entry(setting, recipe).bot

    def in_python(
        self, setting: Setting, recipe: Recipe, trusting: bool, warns: bool = True
    ) -> PythonPlayer:
        bot = self.prepared(setting, recipe)
        with watching(self._heartbeat, PREPARING):
            return PythonPlayer(bot, setting.rules, self.position(setting), trusting, warns)

    def seated(
        self, setting: Setting, recipe: Recipe, mode: PlayMode, slot: int
    ) -> tuple[Seated, PlayMode]:
        """In this mode, or else in the next that suits the bot."""
        entry = self._entry(setting, recipe)
        if family_for(entry.bot).is_referee and not entry.seats:
            with watching(self._heartbeat, PREPARING):
                require_pure_referee(entry.bot, setting.rules)
        while True:
            try:
                with watching(self._heartbeat, PREPARING):
                    return self._seat(setting, entry, mode.way, slot), mode
            except Uncompilable as refusal:
                mode = not_compiled(refusal)
            except Impure as impure:
                mode = not_remembered(entry.bot, mode, impure.impurity)

    def _seat(self, setting: Setting, entry: _Entry, way: str, slot: int) -> Seated:
        bot, rules, players = entry.bot, setting.rules, setting.players
        if way == COMPILED and not entry.compiled:
            entry.compiled = CompiledBot(bot, rules, players, self._on_compile)
        # A bot with state needs a player for each slot, so that it can face itself.
        compiled = entry.compiled if way == COMPILED else None
        is_shared = not compiled.keeps_state if compiled else way == REMEMBERED
        if (key := (way, 0 if is_shared else slot)) not in entry.seats:
            position = self.position(setting)
            if compiled:
                player: Player = compiled.player()
            elif way == REMEMBERED:
                player = RememberedPlayer(
                    bot, rules, players, position, self.budget, self._on_compile
                )
            else:
                player = PythonPlayer(bot, rules, position)
            entry.seats[key] = Seated(player)
        return entry.seats[key]

    def reaches_state(self, setting: Setting, recipe: Recipe) -> bool:
        """Whether it can reach something that a bot in Python has changed from game to game."""
        players = (s.player for entry in self._entries.values() for s in entry.seats.values())
        watches = [p.warnings for p in players if isinstance(p, PythonPlayer) and p.warnings]
        changed = {one for watch in watches for one in watch.changed()}
        own = self.in_python(setting, recipe, trusting=True).warnings if changed else None
        return bool(own and own.reaches(changed))

    def discard(self, seated: Seated) -> None:
        """Its answers are not to be trusted."""
        for entry in self._entries.values():
            entry.seats = {key: other for key, other in entry.seats.items() if other is not seated}
        self._forget([seated])

    def _entry(self, setting: Setting, recipe: Recipe) -> _Entry:
        key = recipe.identity, setting.rules, setting.players
        if (entry := self._entries.get(key)) is None:
            with watching(self._heartbeat, PREPARING):
                entry = _Entry(recipe, recipe.prepared(setting.rules, setting.players))
            if recipe.source and writes_beyond_self(type(entry.bot)):
                self._outdate(recipe, key[1:])
            self._entries[key] = entry
        entry.last_job = self._job
        return entry

    def _outdate(self, recipe: Recipe, conditions: tuple[Any, ...]) -> None:
        """A `prepare` has written to its module or its class, over what earlier ones left there."""
        for key, entry in list(self._entries.items()):
            if entry.recipe.source == recipe.source:
                self._forget(entry.seats.values())
                if key[1:] == conditions:
                    self._entries[key] = dataclasses.replace(entry, compiled=None, seats={})
                else:
                    del self._entries[key]

    def _forget_idle(self) -> None:
        if self._tidied_in != self._job:
            self._tidied_in = self._job
            for entry in self._entries.values():
                if entry.last_job != self._job:
                    self._forget(entry.seats.values())

    def _forget(self, seats: Iterable[Seated]) -> None:
        for seated in seats:
            for grid in seated.grids:
                grid.free(self.budget)
            if isinstance(seated.player, RememberedPlayer):
                seated.player.forget()
