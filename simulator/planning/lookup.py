"""Look up what a user names: a game, its handicaps and its bots. Their code runs in workers."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any

from simulator.bots.faults import Fault
from simulator.bots.loading.naming import Call
from simulator.bots.loading.recipe import Recipe, recipe_of
from simulator.common.words import spelled_as, suggestion
from simulator.config import values
from simulator.config.model import is_all
from simulator.config.origin import Refusal, at
from simulator.errors import InputError
from simulator.games import GAMES, Game
from simulator.games.race_game import RaceGame
from simulator.planning.catalog import GAME_KIND, HANDICAP_KIND, Catalog, Found, kind_for
from simulator.planning.class_list import ClassList
from simulator.planning.entrants import Entrant, entrants_of, files_to_load
from simulator.planning.house_rules import Rulebook
from simulator.planning.receipts import Receipt, doubles_in, receipts_of
from simulator.workers.jobs import Describe, Tabulate
from simulator.workers.pool import Pool


class Lookup:
    def __init__(
        self,
        game: Any,
        load: list[Any],
        folder: Path,
        pool: Pool,
        notice: Callable[[str], None],
        names: str = "class",
    ) -> None:
        """`game` is a name, or a `RaceGame` class or instance. `load` is relative to `folder`."""
        self._pool, self._notice = pool, notice
        loads = files_to_load(load, folder, by_student=names == "student")
        for doubt in doubles_in(loads):
            notice(doubt)
        catalog = ClassList if names == "student" else Catalog
        self._games = catalog(GAME_KIND, loads, pool, notice, by_file=names == "file")
        self.handicaps = self._games.of(HANDICAP_KIND)
        self._choose(game)

    def for_game(self, game: Any) -> "Lookup":
        """With the same files, which are not imported again."""
        other = copy.copy(self)
        other._choose(game)
        return other

    def _choose(self, game: Any) -> None:
        with at("game"):
            self.game = self._game(game)
            self.rulebook = rulebook_for(self.game, self._pool, self.handicap)
        self.bots = self._games.of(kind_for(self.game))

    @property
    def own_games(self) -> list[Found]:
        return self._games.available()

    def entrants(self, entries: list[Any]) -> list[Entrant]:
        return entrants_of(entries, self.bots)

    def receipts(self, entrants: list[Entrant], in_use: list[Recipe]) -> list[Receipt]:
        """What became of each file in `load`. `in_use` plays without being entered."""
        entered = [(entrant.name, entrant.recipe.source) for entrant in entrants]
        sources = [recipe.source for recipe in in_use]
        if isinstance(self.bots, ClassList):
            return list(self.bots.receipts(entered, sources))
        return list(receipts_of(self.bots, entered, sources))

    def one_bot(self, entry: Any) -> Entrant:
        if is_all(entry):
            raise InputError("`all` is not one bot. Name one, or use `simulate run` for a league.")
        return self.entrants([entry])[0]

    def _game(self, given: Any) -> Game:
        made = _made(given) if isinstance(given, type) and issubclass(given, RaceGame) else given
        if isinstance(made, RaceGame):
            is_plain = all(name[0] == "_" for name in vars(made))
            shipped = (g for g in GAMES.values() if type(g.scorer) is type(made) and is_plain)
            return next(shipped, None) or described(recipe_of(made), self._pool)
        name = spelled_as(given, GAMES) if isinstance(given, str) else None
        found = (
            self._games.find_own(given, has_shipped=bool(name)) if isinstance(given, str) else None
        )
        if found is None:
            if name:
                return GAMES[name]
            names = [*GAMES, *(own.name for own in self.own_games)]
            cure = suggestion(str(given), names)
            more = " A game of your own needs its file in `load`, or after `--load`."
            raise Refusal(
                f"`game` cannot be {values.shown(given)}. {cure}{more * ('Choose' in cure)}"
            )
        if isinstance(found.bot, Fault):
            raise Refusal(f"the game `{found.name}` cannot be loaded. {found.bot}")
        if name:
            self._notice(f"`{name}` in {found.source.path} hides the shipped game.")
        return described(Recipe(Call(found.bot.class_name), found.source), self._pool)

    def handicap(self, given: Any) -> tuple[str, Recipe]:
        try:
            found = entrants_of([given], self.handicaps)
        except Refusal as refusal:
            raise Refusal(str(refusal)) from None
        if len(found) > 1 or is_all(given):
            raise Refusal("a game has one handicap. To try several, list them under `compare`.")
        if found[0].fault:
            raise Refusal(f"the handicap `{found[0].name}` cannot be loaded. {found[0].fault}")
        return found[0].name, found[0].recipe


def _made(cls: type[RaceGame]) -> RaceGame:
    try:
        return cls()
    except Exception as error:
        cure = "Give its arguments defaults, or pass an instance"
        raise Refusal(f"`{cls.__name__}()` fails: {error}. {cure}.") from error


def described(recipe: Recipe, pool: Pool) -> Game:
    game: Game | Fault = pool.submit(Describe(recipe)).result()
    if isinstance(game, Fault):
        raise Refusal(f"the game cannot be loaded. {game}")
    return game


def rulebook_for(
    game: Game, pool: Pool, find_handicap: Callable[[Any], tuple[str, Recipe]]
) -> Rulebook:
    return Rulebook(game, find_handicap, lambda *job: pool.submit(Tabulate(*job)).result())
