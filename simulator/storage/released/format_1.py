"""The `run.json` and the bots of format 1, which has no checksums."""

import hashlib
import io
import pickle
from dataclasses import replace
from pathlib import Path
from typing import Any

from simulator.bots.loading.naming import Call
from simulator.bots.loading.recipe import Recipe
from simulator.bots.loading.sources import Source, is_python
from simulator.common.words import snake_case
from simulator.games import GAMES
from simulator.storage.copies import BOTS, source_of
from simulator.storage.integrity import read_inside
from simulator.tournament.state import GameId

RECIPES = f"{BOTS}/recipes.pickle"
_RUN_KEYS = {
    *("format", "finished", "seed", "games", "digest", "versions", "config", "entrants"),
    *("sampled_tables", "faulty_games"),
}
_CONFIG_KEYS = {
    *("game", "games", "players", "seating", "tables", "max_turns", "on_fault", "bot_timeout"),
    *("prepare_timeout", "record_games", "rules", "compare", "strategies"),
}
_ENTRANT_KEYS = {"name", "class", "swept", "compiled", "why_not_compiled", "disqualified"}


def is_whole_run(run: dict[str, Any]) -> bool:
    """As far as can be told of a `run.json` with no checksum. May raise for what it lacks."""
    config, entrants = run["config"], run["entrants"]
    variants = [config["rules"], *config["compare"].values()]
    return (
        run.keys() >= _RUN_KEYS
        and config.keys() >= _CONFIG_KEYS
        and all(_are_rules_of(run, rules) for rules in variants)
        and all(rules.keys() == variants[0].keys() for rules in variants)
        and config["strategies"] == [entrant["name"] for entrant in entrants]
        and all(entrant.keys() >= _ENTRANT_KEYS for entrant in entrants)
        and run["versions"].keys() >= {"simulator", "python"}
        and all(GameId(**game_id) for game_id in run["faulty_games"])
    )


def _are_rules_of(run: dict[str, Any], rules: dict[str, Any]) -> bool:
    if run.get("own_game"):
        return rules["catch_up"] in GAMES["pig"].house_rules["catch_up"].choices
    known = GAMES[run["config"]["game"]].house_rules
    given = ((known[name.partition(".")[0]], value) for name, value in rules.items())
    return all(value in rule.choices or not rule.choices for rule, value in given)


class DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        raise pickle.UnpicklingError


def recipes_in(folder: Path, run: dict[str, Any], run_code: bool = True) -> list[Recipe]:
    """Raises `ValueError`. Only parameters that were given in Python need `run_code`."""
    content = io.BytesIO(read_inside(folder, RECIPES))
    try:
        plain = (pickle.Unpickler if run_code else DataOnly)(content).load()
        found = [
            (Call(*call), copy and (Path(copy[0]), str(copy[1]), list(map(str, copy[2]))), made)
            for call, copy, made in plain
        ]
        is_whole = all(
            _is_call_of(entrant, call) and bool(copy) != bool(made)
            for entrant, (call, copy, made) in zip(
                run["entrants"], found[: len(run["entrants"])], strict=True
            )
        )
    except Exception:  # a damaged pickle may raise anything
        is_whole = False
    if not is_whole:
        raise ValueError(f"{RECIPES} has changed")

    def source(path: Path, digest: str, names: list[str]) -> Source:
        files = {name: read_inside(folder, f"{BOTS}/{digest}/{name}") for name in names}
        # The files that rules named from the working folder went into their digests too.
        if not run.get("rule_files") and digest not in (
            digest_of(files),
            digest_of(as_unix(files)),
        ):
            raise ValueError(f"a file in {BOTS}/{digest} has changed")
        return source_of(path, files)

    return [Recipe(call, copy and source(*copy), made) for call, copy, made in found]


def _is_call_of(entrant: dict[str, Any], call: Call) -> bool:
    """Unless it was renamed, an entrant's name shows its parameters."""
    shown, name = str(replace(call, name=snake_case(call.name))), entrant["name"]
    is_a_bit_off = len(shown) == len(name) and sum(map(str.__ne__, shown, name)) == 1
    is_renamed = shown.partition("(")[0] != name.partition("(")[0]
    return call.name == entrant["class"] and (is_renamed or not is_a_bit_off)


def digest_of(files: dict[str, bytes]) -> str:
    parts = sorted((name, hashlib.blake2b(content).digest()) for name, content in files.items())
    return hashlib.blake2b(repr(parts).encode(), digest_size=10).hexdigest()


def as_unix(files: dict[str, bytes]) -> dict[str, bytes]:
    return {n: text.replace(b"\r\n", b"\n") if is_python(n) else text for n, text in files.items()}
