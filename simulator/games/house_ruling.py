"""Put a game under other house rules, so that nothing that it has worked out stays as it was."""

import copy
import dataclasses
import inspect
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from simulator.config.origin import Refusal
from simulator.games.race_game import RaceGame
from simulator.games.rules import default_of, values_of
from simulator.games.tabulating import BadGame, BadThrow, tabulate
from simulator.games.throws import Throws


def throws_under(game: RaceGame, values: Mapping[str, Any]) -> Throws:
    """Runs the game's code in this process. Refuses a game that cannot be played."""
    try:
        return tabulate(under(game, values))
    except BadGame as error:
        raise Refusal(f"{error}.") from None
    except BadThrow as error:
        problem = f"`score` raises {error.__cause__!r}" if error.__cause__ else error
        raise Refusal(f"for the throw {error.throw}, {problem}.") from error.__cause__


def under(game: RaceGame, values: Mapping[str, Any]) -> RaceGame:
    """A copy of the game. Raises `BadGame` if it will not keep these rules."""
    wanted = {name: _as_own(default_of(game, name), value) for name, value in values.items()}
    has_changed = any(_differ(default_of(game, name), value) for name, value in wanted.items())
    game = copy.copy(game)
    for name in list(vars(game)):
        if isinstance(getattr(type(game), name, None), cached_property):
            del vars(game)[name]
    for name, value in wanted.items():
        object.__setattr__(game, name, value)
    if has_changed and type(game).__init__ is not RaceGame.__init__:
        _set_up_again(game, wanted)
    return game


def _set_up_again(game: RaceGame, wanted: dict[str, Any]) -> None:
    args, named = vars(game)["_called_with"]
    signature = inspect.signature(set_up := type(game).__init__)
    call = signature.bind(game, *args, **(named | {n: wanted[n] for n in named.keys() & wanted}))
    call.arguments.update({name: wanted[name] for name in signature.parameters.keys() & wanted})
    set_up(*call.args, **call.kwargs)
    for name in (name for name, value in wanted.items() if _differ(getattr(game, name), value)):
        cure = "Set it in the class or the config; `dice` and `faces` may also be properties"
        raise BadGame(f"`{name}` is a house rule, but the game sets it as it is made. {cure}")


def _differ(one: Any, other: Any) -> bool:
    if isinstance(one, list | range):
        one = tuple(one)
    return bool(one != other)


def _as_own(default: Any, value: Any) -> Any:
    if not dataclasses.is_dataclass(value):
        return value
    changes = {name: _as_own(getattr(default, name), v) for name, v in values_of(value).items()}
    return dataclasses.replace(default, **changes)
