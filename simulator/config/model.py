"""The keys of a config, with their defaults and limits."""

import secrets
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, PlainValidator, ValidationError, ValidationInfo

from simulator.config import house_rules, values
from simulator.config.origin import Origin, Refusal, at
from simulator.config.tree import read_tree
from simulator.games import GAMES
from simulator.games.dice import MAX_TURNS
from simulator.games.table import MAX_PLAYERS
from simulator.words import folded

MOST_GAMES = 10**12


def _by(read: Callable[..., Any], *limits: Any) -> PlainValidator:
    return PlainValidator(lambda value, info: read(info.field_name, value, *limits))


def _sizes(name: str, value: Any) -> list[int]:
    sizes = values.listed(value) or [None]
    return sorted({values.whole(name, size, 2, MAX_PLAYERS) for size in sizes})


def _tables(name: str, value: Any) -> int | str:
    return "all" if is_all(value) else values.whole(name, value, 1, MOST_GAMES)


def _rules(value: Any, info: ValidationInfo) -> Any:
    return house_rules.house_rules(GAMES[info.data["game"]], value) if "game" in info.data else None


def _variants(value: Any, info: ValidationInfo) -> dict[str, Any]:
    if not info.data.get("rules"):
        return {}
    return house_rules.variants(GAMES[info.data["game"]], info.data["rules"], value)


def is_all(value: Any) -> bool:
    return isinstance(value, str) and folded(value) == "all"


class Config(BaseModel):
    model_config = ConfigDict(frozen=True, validate_default=True)

    game: Annotated[str, _by(values.word, GAMES)]
    seed: Annotated[int, _by(values.whole, 0, 2**128)] | None = None
    games: Annotated[int, _by(values.whole, 1, MOST_GAMES)] = 100_000
    players: Annotated[list[int], _by(_sizes)] = [2]
    rules: Annotated[Any, PlainValidator(_rules)] = None
    compare: Annotated[dict[str, Any], PlainValidator(_variants)] = {}  # all variants, with `base`
    load: Annotated[list[Any], PlainValidator(values.listed)] = []
    strategies: Annotated[list[Any], PlainValidator(values.listed)]
    seating: Annotated[str, _by(values.word, ("rotate", "fixed"))] = "rotate"
    tables: Annotated[int | str, _by(_tables)] = "all"
    max_turns: Annotated[int, _by(values.whole, 1, MAX_TURNS)] = 2_000
    on_fault: Annotated[str, _by(values.word, ("stop", "disqualify"))] = "stop"
    bot_timeout: Annotated[float, _by(values.seconds)] = 10
    prepare_timeout: Annotated[float, _by(values.seconds)] = 300
    record_games: Annotated[bool, _by(values.switch)] = False
    workers: Annotated[int, _by(values.whole, 0, 1024)] | None = None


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
        given = values.keyed("config key", tree, Config.model_fields)
        return _validated(
            given | values.keyed("config key", overrides, Config.model_fields)
        ), origin


def _validated(given: dict[str, Any]) -> Config:
    try:
        return Config(**given)
    except ValidationError as errors:
        error = errors.errors()[0]
        key = error["loc"][0]
        if error["type"] == "missing":
            example = {"game": "pig", "strategies": "[hold_at(20), keep_pace]"}[str(key)]
            raise Refusal(f"`{key}` is missing. Add a line such as `{key}: {example}`.") from None
        with at(key):
            raise error["ctx"]["error"] from None
