"""The house rules of a position that a user builds, which are read as those of a run are."""

import dataclasses
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from simulator.common.places import SHIPPED_BOTS
from simulator.common.words import snake_case, spelled_as, suggestion
from simulator.config.values import keyed, shown
from simulator.errors import InputError
from simulator.games.race_game import RaceGame
from simulator.games.rule_reader import RuleReader
from simulator.games.rules import Rule, rules_of, values_of
from simulator.games.stateful_game import own_names
from simulator.games.strategy import Strategy
from simulator.games.tabulating import is_whole

# A class that has a base, and is not plainly a bot or a game.
_MAY_BE_A_HANDICAP = re.compile(r"^\s*class\s+(\w+)\s*\((?![^)]*(?:Strategy|RaceGame)\b)", re.M)


def values_for(game: Any, changes: Any) -> dict[str, Any]:
    if isinstance(changes, Mapping) and changes.get("preset") is None:
        changes = {name: value for name, value in changes.items() if name != "preset"}
    if not isinstance(changes, Mapping | None):
        raise InputError(f"`rules` must be a dict of house rules, but is {shown(changes)}.")
    rules = rules_of(game, own_names(game) if isinstance(game, RaceGame) else ())
    return _Reader("house", rules, getattr(game, "presets", {})).values(changes)


class _Reader(RuleReader):
    def _value(self, name: str, rule: Rule, before: Any, value: Any) -> Any:
        if rule.kind == "switch" and is_whole(value) and value in (0, 1):
            value = bool(value)
        if rule.kind == "group" and dataclasses.is_dataclass(type(value)):
            value = values_of(value)
        return super()._value(name, rule, before, value)

    def _handicap(self, given: Any) -> Any:
        """A position never asks it, so it need only exist, and no file is run to find it."""
        use = given
        if isinstance(given, Mapping):
            use = keyed("key of a handicap", given, ("use", "params", "name")).get("use")
        if isinstance(use, str):
            name = use.partition("(")[0].rpartition(".")[2].strip()
            names = sorted(map(snake_case, [*_in_files(), *_made_in_python(Strategy)]))
            if not spelled_as(name, names):
                raise InputError(f"no handicap is called {shown(name)}. {suggestion(name, names)}")
        elif not _is_a_handicap(use if isinstance(use, type) else type(use)):
            wanted = "a name such as `underdog`, or a Handicap"
            raise InputError(f"`handicap` must be {wanted}, but is {shown(use)}.")
        return given


def _in_files() -> Iterator[str]:
    for folder in Path("strategies"), Path("games"), SHIPPED_BOTS:
        for file in folder.glob("*.py"):
            with suppress(OSError):
                yield from _MAY_BE_A_HANDICAP.findall(file.read_text("utf-8-sig", "replace"))


def _is_a_handicap(cls: type) -> bool:
    """By its methods, since `Handicap` is defined in terms of positions."""
    return issubclass(cls, Strategy) and hasattr(cls, "on_bank") and hasattr(cls, "on_bust")


def _made_in_python(base: type) -> Iterator[str]:
    cls: type
    for cls in base.__subclasses__():
        if _is_a_handicap(base):
            yield cls.__name__
        yield from _made_in_python(cls)
