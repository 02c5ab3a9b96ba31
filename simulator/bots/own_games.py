"""Running a user's game: what its house rules are, and what its throws are worth."""

import dataclasses
import difflib
import inspect
import linecache
from collections.abc import Callable, Mapping
from typing import Any

from simulator.bots.faults import BotFailed, Fault, fault_from, place_of
from simulator.bots.fresh import own_random_states
from simulator.bots.recipe import Recipe
from simulator.compiler.syntax import nested_code
from simulator.games.dice import Throw
from simulator.games.game import Game, describe_race
from simulator.games.race_game import RaceGame
from simulator.games.rules import NotARule
from simulator.games.tabulating import BadGame, BadThrow, tabulate, under
from simulator.games.throws import Throws


def describe_game(recipe: Recipe) -> Game:
    """Raises `BotFailed`."""
    place = recipe.file, 1
    try:
        made = recipe.made()
        place = place_of(type(made), "")
        game = describe_race(made, scorer=recipe, place=place)
    except NotARule as error:
        kinds = "a default and one of int, float, bool, str, Literal[...] or tuple[int, ...]"
        cure = f"Give it {kinds}, or drop the annotation"
        message = f"`{error}` is annotated, so it is a house rule. {cure}"
        raise BotFailed(Fault("import", message, *_line_of(str(error), place))) from None
    except BaseException as error:
        raise BotFailed(fault_from(error, "import", place)) from error
    for name in _unused_attributes(made):
        for meant in difflib.get_close_matches(name, game.house_rules, n=1, cutoff=0.8):
            message = f"`{name}` is no house rule, and nothing reads it. Did you mean `{meant}`?"
            raise BotFailed(Fault("import", message, *_line_of(name, place)))
    return game


def _unused_attributes(game: RaceGame) -> list[str]:
    members = {n: v for cls in type(game).__mro__ for n, v in vars(cls).items() if n[0] != "_"}
    annotated = {name for cls in type(game).__mro__ for name in inspect.get_annotations(cls)}
    functions = [
        inspect.unwrap(getattr(member, "fget", None) or getattr(member, "func", member))
        for cls in type(game).__mro__
        for member in vars(cls).values()
    ]
    codes = [part for f in functions if inspect.isfunction(f) for part in nested_code(f.__code__)]
    used = {name for code in codes for name in code.co_names}
    return [
        n
        for n, value in members.items()
        if n not in annotated | used and not hasattr(value, "__get__")
    ]


def _line_of(name: str, otherwise: tuple[str, int]) -> tuple[str, int]:
    lines = enumerate(linecache.getlines(otherwise[0])[otherwise[1] :], otherwise[1] + 1)
    found = (
        n
        for n, line in lines
        if line.strip().replace(":", " ").replace("=", " ").split()[:1] == [name]
    )
    return otherwise[0], next(found, otherwise[1])


def tabulate_game(
    recipe: Recipe, values: Mapping[str, Any], watch: Callable[[Throw | None], None]
) -> Throws:
    """Raises `BotFailed`."""
    place = recipe.file, 1
    try:
        with own_random_states():
            game = recipe.made()
            place = place_of(type(game), "score")
            return tabulate(under(game, values), watch, twice=True)
    except BadThrow as bad:
        fault = (
            fault_from(bad.__cause__, "error", place)
            if bad.__cause__
            else Fault("illegal", str(bad), *place)
        )
        raise BotFailed(for_throw(fault, bad.throw)) from None
    except BadGame as bad:
        raise BotFailed(Fault("illegal", str(bad), *place)) from None
    except BaseException as error:
        raise BotFailed(fault_from(error, "error", place)) from error


def for_throw(fault: Fault, throw: Throw) -> Fault:
    return dataclasses.replace(fault, message=f"for the throw {throw}, {fault.message}")
