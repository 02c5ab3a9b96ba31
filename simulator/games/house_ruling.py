"""Put a game under other house rules, so that nothing that it has worked out stays as it was."""

import copy
import dataclasses
import hashlib
import inspect
import pickle
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

from simulator.common.cache import cached_bytes, own_source
from simulator.config.origin import Refusal
from simulator.games.playable import BadCall, BadGame
from simulator.games.race_game import FIRST_RULES, LATER_RULES, RaceGame
from simulator.games.rules import default_of, users_classes, values_of
from simulator.games.stateful_game import StatefulGame
from simulator.games.tabulating import tabulate
from simulator.games.throws import Throws

_OF_THE_GRAPH = "dice", "faces", "hot_dice", "finish", "catch_up"  # of the rules of every race


def throws_under(game: RaceGame, values: Mapping[str, Any]) -> Throws:
    """Runs the game's code in this process. Refuses a game that cannot be played."""
    try:
        ruled = under(game, values)
        if isinstance(game, StatefulGame) and users_classes(game) == [object]:
            return _shipped_throws(ruled, graph_rules(values))
        return tabulate(ruled)
    except BadGame as error:
        raise Refusal(f"{error}.") from None
    except BadCall as error:
        problem = f"`{error.method}` raises {error.__cause__!r}" if error.__cause__ else error
        raise Refusal(f"{error.where}{problem}.") from error.__cause__


def graph_rules(values: Mapping[str, Any], read: Collection[str] = ()) -> str:
    """Those that can bear on a turn's graph, for a game whose code reads these names."""
    unread = {*FIRST_RULES, *LATER_RULES} - {*_OF_THE_GRAPH, *read}
    return repr({name: value for name, value in values.items() if name not in unread})


def _shipped_throws(game: RaceGame, rules: str) -> Throws:
    """They take seconds to find, and follow from the simulator's own code."""
    facts = repr((own_source(), type(game).__name__, rules)).encode()
    name = hashlib.blake2b(facts, digest_size=16).hexdigest()
    throws: Throws = pickle.loads(cached_bytes("turns", name, lambda: pickle.dumps(tabulate(game))))
    return throws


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
    if isinstance(game, StatefulGame) and (reason := game.objection()):
        raise BadGame(str(reason).rstrip("."))
    return game


def _set_up_again(game: RaceGame, wanted: dict[str, Any]) -> None:
    args, named = vars(game)["_called_with"]
    signature = inspect.signature(type(game).__init__)
    call = signature.bind(game, *args, **(named | {n: wanted[n] for n in named.keys() & wanted}))
    call.arguments.update({name: wanted[name] for name in signature.parameters.keys() & wanted})
    type(game).__init__(*call.args, **call.kwargs)
    for name, value in wanted.items():
        if _differ(getattr(game, name), value):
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
