"""What is kept only so that the runs of earlier releases go on working."""

import hashlib
import io
import json
import os
import pickle
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from simulator.analysis.schemas import type_of
from simulator.bots.loading.naming import Call
from simulator.bots.loading.reads import Read, paths_in
from simulator.bots.loading.recipe import Recipe
from simulator.bots.loading.sources import Source, fingerprint, is_python, placed
from simulator.common.places import SHIPPED_BOTS
from simulator.common.words import snake_case
from simulator.games import GAMES
from simulator.planning.plan import Plan, beyond_defaults
from simulator.storage import copies
from simulator.storage.copies import BOTS, read_inside, source_of
from simulator.storage.files_read import rehearse
from simulator.storage.folder import Damaged, as_json
from simulator.storage.relative import Relative
from simulator.storage.spreadsheets import number_in, rows_of
from simulator.tournament.state import GameId
from simulator.workers.pool import Pool

_RECIPES = f"{BOTS}/recipes.pickle"
_COLUMNS = {
    "standings": "rank strategy games wins win_rate low high clear_of_next mean_place last_rate",
    "head_to_head": "strategy opponent games ahead_rate low high",
    "seats": "seat games win_rate low high",
    "turn_lengths": "strategy rolls outcome turns share",
    "game_lengths": "turns games share",
    "summary": "games unfinished mean_turns median_turns p95_turns rolls_per_turn",
    "catch_up": "rule upset_rate low high mean_extra_turns mean_catches first_seat_edge",
    "effects": "measure subject base value difference low high",
    "faults": "strategy kind message file line replay",
}
# The shipped bots whose source has changed since, but not their play, with its digests then.
_REWRITTEN = {
    "best_average.py": ["deb1a9608ac613f15ab8", "255f7007012d6ad7ead7"],
    "optimal_greedy.py": ["44afd20d2b6f591d396e"],
}
_SOLVES_FIRST = str(SHIPPED_BOTS / "optimal_")
_MARKS = 3  # among the parts of a pickled bot, where the fingerprints of its files begin
_HEAT = "variant", "players"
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


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        raise pickle.UnpicklingError


def recipes_in(folder: Path, run: dict[str, Any], run_code: bool = True) -> list[Recipe]:
    """Raises `ValueError`. Only parameters that were given in Python need `run_code`."""
    content = io.BytesIO(read_inside(folder, _RECIPES))
    try:
        plain = (pickle.Unpickler if run_code else _DataOnly)(content).load()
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
        raise ValueError(f"{_RECIPES} has changed")

    def source(path: Path, digest: str, names: list[str]) -> Source:
        files = {name: read_inside(folder, f"{BOTS}/{digest}/{name}") for name in names}
        # The files that rules named from the working folder went into their digests too.
        if not run.get("rule_files") and digest not in (_digest(files), _digest(_as_unix(files))):
            raise ValueError(f"a file in {BOTS}/{digest} has changed")
        return source_of(path, files)

    return [Recipe(call, copy and source(*copy), made) for call, copy, made in found]


def _is_call_of(entrant: dict[str, Any], call: Call) -> bool:
    """Unless it was renamed, an entrant's name shows its parameters."""
    shown, name = str(replace(call, name=snake_case(call.name))), entrant["name"]
    is_a_bit_off = len(shown) == len(name) and sum(map(str.__ne__, shown, name)) == 1
    is_renamed = shown.partition("(")[0] != name.partition("(")[0]
    return call.name == entrant["class"] and (is_renamed or not is_a_bit_off)


def _digest(files: dict[str, bytes]) -> str:
    parts = sorted((name, hashlib.blake2b(content).digest()) for name, content in files.items())
    return hashlib.blake2b(repr(parts).encode(), digest_size=10).hexdigest()


def _as_unix(files: dict[str, bytes]) -> dict[str, bytes]:
    return {n: text.replace(b"\r\n", b"\n") if is_python(n) else text for n, text in files.items()}


def is_released_run(folder: Path, run: dict[str, Any], plan: Plan, pool: Pool) -> bool:
    """Whether a release, which recorded no `reads`, began this very plan in the folder."""
    config = beyond_defaults(json.loads(as_json(plan.resolved())))
    if not run or config != beyond_defaults(run["config"]):
        return False
    pairs, marks = _unchanged(folder, run, plan), {*run.get("rule_files", {}).values()}
    if not pairs and run["digest"] != plan.digest:
        return False
    copied: dict[Path, Path] = {}  # each file, with its bot
    needed = {(Path(file), fingerprint(file)) for file in run.get("rule_files", {})}
    for old, new in pairs:
        marks |= {*_parts(old.pickled)[_MARKS:]} - {*_parts(new.pickled)[_MARKS:]}
        if old.source and (source := new.source):
            copied |= {placed(source.home, name): source.path for name in old.source.files}
            needed |= {(file, "") for file in source.at_home}
    quick = [one for one in plan.recipes if not one.file.startswith(_SOLVES_FIRST)]
    rehearse(plan, quick, pool, plays=True)
    for recipe in plan.recipes:
        for read, sight in plan.reads.of(recipe.source).items():
            needed |= {(file, sight.mark) for file in paths_in(read, sight)}
    # A release missed some of a bot's files. Those count as the same if they are as old as the run.
    began = min(path.stat().st_mtime for path in [folder, *folder.glob(f"{BOTS}/**/*")])
    found = {*copied, *(file for file, mark in needed if mark in marks)}
    missed = (file for file, _ in needed if file not in found and os.access(file, os.R_OK))
    is_newer = any(file.is_file() and file.stat().st_mtime > began for file in missed)
    if is_newer or marks - {mark for _, mark in needed}:
        return False
    for file, bot in copied.items():
        plan.reads.add(bot, Read(file))
    return True


def _unchanged(folder: Path, run: dict[str, Any], plan: Plan) -> list[tuple[Recipe, Recipe]]:
    """Each recipe as it was and as it is, or none if any differs. Runs no code from the folder."""
    with suppress(ValueError, OSError):
        if run["format"] == 1:
            then = recipes_in(folder, run, run_code=False)
        else:
            is_code = any("pickled_arguments" in entry for entry in run["recipes"])
            then = [] if is_code else copies.recipes_in(folder, run["recipes"])
        pairs, relative = list(zip(then, plan.recipes, strict=True)), Relative(plan)
        if all(_is_same(old, new, relative) for old, new in pairs):
            return pairs
    return []


def _parts(pickled: bytes) -> tuple[Any, ...]:
    try:
        return tuple(_DataOnly(io.BytesIO(pickled)).load())
    except Exception:  # there is none, or it is damaged
        return ()


def _is_same(old: Recipe, new: Recipe, relative: Relative) -> bool:
    if old.pickled and new.pickled:
        forms = new.pickled, relative.pickled(new.pickled)
        return _parts(old.pickled)[:_MARKS] in (_parts(form)[:_MARKS] for form in forms)
    if not (old.source and new.source) or repr(old.call) != repr(new.call):
        return old.digest == new.digest
    then, path = _as_unix(old.source.files), new.source.path
    if path.parent == SHIPPED_BOTS and _digest(then) in _REWRITTEN.get(path.name, ()):
        return True
    now = {name: placed(new.source.home, name).read_bytes() for name in then}
    return path.name == old.source.path.name and then == _as_unix(now)


def drop_copies(folder: Path, plan: Plan) -> None:
    """Once a resumed run is described in the present format."""
    (folder / _RECIPES).unlink(missing_ok=True)
    copies.Copies(plan).remove_others(folder)


def tables_in(folder: Path, run: dict[str, Any], names: list[str]) -> dict[str, pl.DataFrame]:
    """There is no checksum and no second copy, so the tables can only be held to each other."""
    tables = {}
    for name in names:
        try:
            tables[name] = table_in(folder, name)
        except ValueError as error:
            raise Damaged(f"{folder / name}.csv {error}") from None
    for name, is_sound in _checks(run, tables):
        if not is_sound:
            problem = "has lost a row or has changed: it does not agree with the rest of the run"
            raise Damaged(f"{folder / name}.csv {problem}")
    return tables


def table_in(folder: Path, name: str) -> pl.DataFrame:
    """Raises `ValueError`."""
    try:
        header, *rows = rows_of((folder / f"{name}.csv").read_bytes())
        if not set(header) >= {*_COLUMNS[name].split(), *_HEAT * (name != "faults")}:
            raise ValueError
        values = [[_value(*pair) for pair in zip(header, row, strict=True)] for row in rows]
        table = pl.DataFrame(values, {column: type_of(column) for column in header}, orient="row")
    except (OSError, ValueError, TypeError, LookupError, OverflowError, pl.exceptions.PolarsError):
        raise ValueError("is missing or damaged") from None
    return table


def _value(column: str, cell: str) -> Any:
    kind = type_of(column)
    if not cell or kind == pl.String:
        return cell or None
    if kind == pl.Boolean:
        return {"true": True, "false": False}[cell.lower()]
    return int(cell) if kind == pl.Int64 else float(number_in(cell))  # type: ignore[arg-type]


def _checks(run: dict[str, Any], tables: dict[str, pl.DataFrame]) -> Iterator[tuple[str, bool]]:
    field = sum(not entrant["disqualified"] for entrant in run["entrants"])
    summary, games, turns = tables["summary"], pl.col("games"), pl.col("turns")
    yield "faults", len(tables["faults"]) == len(run["entrants"]) - field
    yield "summary", summary["games"].sum() == run["games"]
    for name, table in tables.items():
        named = table.select(cs.by_name("strategy", "opponent", require_all=False))
        yield name, all(set(column) <= set(run["config"]["strategies"]) for column in named)
    played = pl.col("games_played").first()
    heats = summary.select(*_HEAT, "unfinished", "mean_turns", games_played=games)
    taken = tables["game_lengths"].group_by(_HEAT).agg(turns_taken=(games * turns).sum())
    heats = heats.join(taken, _HEAT, how="left")
    won = (played - pl.col("unfinished").first()) / played
    all_meet = run["config"]["tables"] == "all"
    rules = {
        "standings": (pl.len() <= field)
        & (games.sum() == played * pl.col("players").first())
        & _near(pl.col("wins").sum() / played, won)
        & _near(pl.col("wins") / games, pl.col("win_rate")),
        "seats": (pl.len() == pl.col("players").first()) & _near(pl.col("win_rate").sum(), won),
        "head_to_head": (_near(pl.col("ahead_rate").mean(), pl.lit(0.5)) | (won < 1))
        & (pl.len() == field * (field - 1) if all_meet else pl.len() % 2 == 0),
        "game_lengths": (games.sum() == played)
        & _near(games / played, pl.col("share"))
        & _near((games * turns).sum() / played, pl.col("mean_turns").first()),
        "turn_lengths": (turns.sum() == pl.col("turns_taken").first())
        & _near(turns / turns.sum().over("strategy"), pl.col("share")),
        "catch_up": pl.len() == 1,
        "effects": (pl.len() >= field + pl.col("players").first() + 1 + ("catch_up" in tables))
        & _near(pl.col("value") - pl.col("base"), pl.col("difference")),
    }
    for name in (name for name in rules if name in tables):
        parts = tables[name].join(heats, _HEAT, how="left").partition_by(*_HEAT)
        expected = len(heats.filter(pl.col("variant") != "base") if name == "effects" else heats)
        is_whole = len(parts) == expected or (name == "head_to_head" and field < 2)
        yield name, is_whole and all(part.select(rules[name]).item() for part in parts)


def _near(one: pl.Expr, other: pl.Expr) -> pl.Expr:
    """To within the nine digits that a spreadsheet keeps when it saves a table again."""
    return ((one - other).abs() <= 1e-7 * (1 + other.abs())).all()
