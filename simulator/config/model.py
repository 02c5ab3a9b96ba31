"""The keys of a config, with their defaults and limits."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from simulator.common.words import folded
from simulator.config import values
from simulator.config.origin import Origin, Refusal, at
from simulator.config.tree import read_tree
from simulator.games.board import MAX_PLAYERS
from simulator.games.dice import MAX_TURNS

MOST_GAMES = 10**12
_REQUIRED = {"game": "pig", "strategies": "[hold_at(20), keep_pace]"}  # each with an example


def _key(default: Any, read: Callable[..., Any], *limits: Any) -> Any:
    """`read(name, value, *limits)` gives the key's value, or refuses it."""
    return field(default=default, metadata={"read": lambda name, value: read(name, value, *limits)})


def _as_given(name: str, value: Any) -> Any:
    return value


def _list(name: str, value: Any) -> list[Any]:
    return values.listed(value)


def _optional(name: str, value: Any, *limits: int) -> int | None:
    return None if value is None else values.whole(name, value, *limits)


def _sizes(name: str, value: Any) -> list[int]:
    sizes = values.listed(value) or [None]
    return sorted({values.whole(name, size, 2, MAX_PLAYERS) for size in sizes})


def _tables(name: str, value: Any) -> int | str:
    return "all" if is_all(value) else values.whole(name, value, 1, MOST_GAMES)


def is_all(value: Any) -> bool:
    return isinstance(value, str) and folded(value) == "all"


@dataclass(frozen=True)
class Config:
    """The game, its rules and the entrants are as they were given: a plan looks them up."""

    game: Any = _key(None, _as_given)
    seed: int | None = _key(None, _optional, 0, 2**128)
    games: int = _key(100_000, values.whole, 1, MOST_GAMES)
    players: list[int] = _key(2, _sizes)
    rules: Any = _key(None, _as_given)
    compare: Any = _key(None, _as_given)
    variants: Any = _key(None, _as_given)
    load: list[Any] = _key(None, _list)
    strategies: list[Any] = _key(None, _list)
    against: Any = _key(None, _as_given)
    names: str = _key("class", values.word, ("class", "file", "student"))
    seating: str = _key("rotate", values.word, ("rotate", "fixed"))
    tables: int | str = _key("all", _tables)
    max_turns: int = _key(2_000, values.whole, 1, MAX_TURNS)
    on_fault: str = _key("stop", values.word, ("stop", "disqualify"))
    bot_timeout: float = _key(10, values.seconds)
    prepare_timeout: float = _key(300, values.seconds)
    record_games: bool = _key(False, values.switch)
    record_turns: bool = _key(False, values.switch)
    workers: int | None = _key(None, _optional, 0, 1024)


KEYS = [key.name for key in fields(Config)]


def seed_of(config: Config) -> int:
    return secrets.randbelow(10**9) if config.seed is None else config.seed


def read_config(file: Path | None, overrides: Mapping[str, Any]) -> tuple[Config, Origin]:
    """The file's keys, if there is one, and over them those of `overrides` that are not None."""
    tree, origin = read_tree(file) if file else ({}, Origin())
    overrides = {key: value for key, value in overrides.items() if value is not None}
    origin = Origin(origin.file, origin.lines, frozenset(overrides))
    with origin.cited():
        if tree is None:
            raise Refusal("the config is empty. It needs at least `game` and `strategies`.")
        given = values.keyed("config key", tree, KEYS) | values.keyed("config key", overrides, KEYS)
        return _checked(given), origin


def _checked(given: dict[str, Any]) -> Config:
    read = {}
    for key in fields(Config):
        if key.name in _REQUIRED and key.name not in given:
            example = f"{key.name}: {_REQUIRED[key.name]}"
            raise Refusal(f"`{key.name}` is missing. Add a line such as `{example}`.")
        with at(key.name):
            read[key.name] = key.metadata["read"](key.name, given.get(key.name, key.default))
    return Config(**read)
