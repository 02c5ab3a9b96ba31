"""Find a game of a stored run again, and have it told."""

import tempfile
from pathlib import Path
from typing import Any

from simulator.bots.recipe import Recipe
from simulator.config.house_rules import BASE, house_rules
from simulator.config.model import Config
from simulator.engine.setting import Setting
from simulator.errors import InputError
from simulator.games import GAMES
from simulator.storage.folder import read_run_file
from simulator.storage.run_file import load_bots
from simulator.tournament.schedule import schedule_of
from simulator.tournament.state import Sitting
from simulator.workers.crew import Crew, LocalCrew
from simulator.workers.jobs import Tell, Timeouts


def replay(folder: Path, number: int) -> str:
    """Runs the bots that are stored with the results."""
    run = read_run_file(folder)
    config = _config_of(run)
    sitting = _sitting(run, config, number)
    rules, players = config.compare[sitting.variant], len(sitting.entrants)
    setting = Setting(config.game, rules, players, run["seed"], sitting.rotate, config.max_turns)
    recipes = load_bots(folder)
    seated = [(run["entrants"][n]["name"], recipes[n]) for n in sitting.entrants]
    with LocalCrew(1, Timeouts(config.bot_timeout, config.prepare_timeout), lambda: None) as crew:
        story = story_of(setting, seated, sitting.game, crew)
    return f"Game {number:,} of {setting.game.title}, variant {sitting.variant}\n{story}"


def story_of(setting: Setting, seated: list[tuple[str, Recipe]], game: int, crew: Crew) -> str:
    names, recipes = [name for name, _ in seated], [recipe for _, recipe in seated]
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as file:
        failed = crew.submit(Tell(setting, recipes, names, game, Path(file.name))).result()
        story = file.read()
    if failed:
        return f"{story}\n\n{names[failed.entrant]} fails here: {failed.fault}"
    return story


def _config_of(run: dict[str, Any]) -> Config:
    stored = run["config"]
    variants = {BASE: stored["rules"], **stored["compare"]}
    compare = {name: house_rules(GAMES[stored["game"]], rules) for name, rules in variants.items()}
    return Config.model_construct(**stored | {"rules": compare[BASE], "compare": compare})


def _sitting(run: dict[str, Any], config: Config, number: int) -> Sitting:
    games, faulty = run["games"], run["faulty_games"]
    if games < number <= games + len(faulty):
        return Sitting(**faulty[number - games - 1])
    if not 1 <= number <= games:
        raise InputError(f"there is no game {number:,}: this run has games 1 to {games:,}.")
    field = [n for n, entrant in enumerate(run["entrants"]) if not entrant["disqualified"]]
    sampled = {int(size): list(map(tuple, t)) for size, t in run["sampled_tables"].items()}
    heat, table, game = schedule_of(config, run["seed"], len(field), sampled).locate(number - 1)
    return Sitting(heat.variant, [field[entrant] for entrant in table], heat.setting.rotate, game)
