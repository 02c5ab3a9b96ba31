"""Running a user's game: what its house rules are, and what its throws are worth."""

import dataclasses
import difflib
import linecache
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from simulator.bots.faults import BotFailed, Fault, Place, fault_from, place_of
from simulator.bots.loading.recipe import Recipe
from simulator.bots.ownership import is_own
from simulator.bots.purity.reach import Reach
from simulator.bots.purity.reset import own_random_states
from simulator.common.bytecode import steps_of
from simulator.games import GAMES
from simulator.games.dice import Throw
from simulator.games.game import Game, describe_race, paragraphs_of
from simulator.games.house_ruling import under
from simulator.games.playable import BadCall, BadGame
from simulator.games.race_game import RaceGame
from simulator.games.rules import NotARule, default_of
from simulator.games.stateful_game import StatefulGame
from simulator.games.tabulating import tabulate
from simulator.games.throws import Throws

_SETTINGS = (int, float, tuple, list, range)
_READS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_CONST", "LOAD_NAME")


def describe_game(recipe: Recipe) -> Game:
    """Raises `BotFailed`."""
    place = recipe.file, 1
    try:
        made = recipe.made()
        place = place_of(type(made), "")
        members = {n: v for cls in type(made).__mro__ if is_own(cls) for n, v in vars(cls).items()}
        members |= vars(made)
        read = _names_read(made, members)
        facts = {"text": _text_of(made), "scores_as": _scores_as(made, members), **_kin_of(made)}
        game = describe_race(made, scorer=recipe, place=place, read=read, **facts)
    except NotARule as error:
        raise BotFailed(Fault("import", str(error), *_line_of(error.name, place))) from None
    except BaseException as error:
        raise BotFailed(fault_from(error, "import", place)) from error
    for name, problem in _slips(made, game, members):
        raise BotFailed(Fault("import", f"`{name}` {problem}", *_line_of(name, place)))
    return game


def _kin_of(game: RaceGame) -> dict[str, Any]:
    """A game that builds on Hog or Zombie Dice is played by their bots."""
    kin = (one for one in GAMES.values() if isinstance(one.scorer, StatefulGame))
    for one in (one for one in kin if isinstance(game, type(one.scorer))):
        return {"families": one.families, "reference_bot": one.reference_bot}
    return {}


def _text_of(game: RaceGame) -> tuple[str, ...]:
    """An ancestor's docstring holds unless `score` has been replaced since."""
    text: list[str] = []
    for cls in filter(is_own, type(game).__mro__):
        text[:0] = filter(None, paragraphs_of(cls))
        if "score" in vars(cls):
            break
    return tuple(text)


def _scores_as(game: RaceGame, members: Iterable[str]) -> str:
    """The nearest shipped game that it builds on, unless it replaces a part of that game's play."""
    shipped = {type(one.scorer): one for one in GAMES.values()}
    for cls in filter(shipped.__contains__, type(game).__mro__):
        names = (name for name in members if name[:2] != "__" and name != "objection")
        sets = getattr(cls, "scoring", None)
        has_other_sets = sets and not isinstance(default_of(game, "scoring"), type(sets))
        is_changed = any(callable(getattr(cls, name, None)) for name in names)
        return "" if is_changed or has_other_sets else shipped[cls].name
    return ""


def _slips(made: RaceGame, game: Game, members: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """What a designer has written that would change nothing, each with the cure."""
    own = [cls for cls in type(made).__mro__ if is_own(cls)]
    inherited = {name for cls in type(made).__mro__ if cls not in own for name in vars(cls)}
    if isinstance(made, StatefulGame):
        inherited -= {"dice", "faces", "hot_dice"}  # `hand` says what is thrown
    hooks = vars(StatefulGame).keys() - members if isinstance(made, StatefulGame) else ()
    groups = {inner: name for name, rule in game.house_rules.items() for inner in rule.members}
    for name, value in members.items():
        if name[0] == "_" or name in inherited | game.read:
            continue
        meant = difflib.get_close_matches(name, inherited & game.house_rules.keys(), 1, 0.8)
        if name in ("on_bank", "on_bust"):
            yield name, "belongs in a class of its own, which subclasses `Handicap`"
        elif name == "starts" and "hand" in members:
            yield name, "is never called. A game with a state subclasses `StatefulGame`"
        elif name in groups:
            yield name, f"belongs in a group. Write `{groups[name]} = {{{name!r}: {value!r}}}`"
        elif callable(value) and (hook := difflib.get_close_matches(name, hooks, 1, 0.8)):
            yield name, f"is never called. Did you mean `{hook[0]}`?"
        elif meant and not hasattr(value, "__get__"):
            yield name, f"is never read. Did you mean `{meant[0]}`?"
        elif name.islower() and name not in game.house_rules and isinstance(value, _SETTINGS):
            rules = ", ".join(game.house_rules)
            yield name, f"is no house rule, and is never read. The rules are {rules}"


def _names_read(game: RaceGame, members: Iterable[str]) -> frozenset[str]:
    """By its methods, and by whatever those can call."""
    reach = Reach(game, [name for name in members if "__annotate" not in name], ("", 1))
    steps = steps_of(*reach.codes.values())
    return frozenset(str(step.argval) for step in steps if step.opname.startswith(_READS))


def _line_of(name: str, of_class: Place) -> Place:
    """The first below the class's own that sets the name."""
    file, start = of_class
    for number, line in enumerate(linecache.getlines(file)[start:], start + 1):
        if re.match(rf"\s*{re.escape(name)}\s*[:=]", line):
            return file, number
    return of_class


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
    except BadCall as bad:
        place = place_of(type(game), bad.method)
        if bad.__cause__:
            fault = fault_from(bad.__cause__, "error", place)
        else:
            fault = Fault("illegal", str(bad), *place)
        raise BotFailed(arising(fault, bad.where)) from None
    except BadGame as bad:
        raise BotFailed(Fault("illegal", str(bad), *place)) from None
    except BaseException as error:
        raise BotFailed(fault_from(error, "error", place)) from error


def arising(fault: Fault, where: str) -> Fault:
    return dataclasses.replace(fault, message=where + fault.message)
