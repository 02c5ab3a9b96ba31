"""Find a game of a stored run again, and have it told."""

import tempfile
from pathlib import Path
from typing import Any

from simulator.bots.recipe import Recipe
from simulator.bots.sources import fingerprint
from simulator.config.house_rules import BASE
from simulator.config.model import Config
from simulator.engine.heartbeat import HANDICAP
from simulator.engine.setting import Setting
from simulator.errors import InputError
from simulator.games import GAMES, Game
from simulator.storage.folder import read_run_file
from simulator.storage.run_file import load_bots
from simulator.tournament.lookup import described, rulebook_for
from simulator.tournament.schedule import schedule_of
from simulator.tournament.state import Sitting
from simulator.workers.crew import Crew, LocalCrew
from simulator.workers.jobs import Tell, Timeouts


def replay(folder: Path, number: int) -> str:
    """Runs the bots that are stored with the results."""
    run, recipes = read_run_file(folder), load_bots(folder)
    config = Config(**run["config"])
    variants = {BASE: config.rules, **config.compare}
    names = dict.fromkeys(rules.get("handicap", "none") for rules in variants.values())
    handicaps = dict(
        zip((n for n in names if n != "none"), recipes[len(run["entrants"]) :], strict=False)
    )
    with LocalCrew(1, Timeouts(config.bot_timeout, config.prepare_timeout), lambda: None) as crew:
        game = described(recipes[-1], crew) if run.get("own_game") else GAMES[config.game]
        sitting = _sitting(run, config, game, variants, number)
        rulebook = rulebook_for(game, crew, lambda name: (name, handicaps.get(name, recipes[0])))
        rules, players = rulebook.rules(variants[sitting.variant]), len(sitting.entrants)
        setting = Setting(game, rules, players, run["seed"], sitting.rotate, config.max_turns)
        seated = [(run["entrants"][n]["name"], recipes[n]) for n in sitting.entrants]
        story = story_of(setting, seated, sitting.game, crew)
    warnings = (
        f"Warning: the rules name `{file}`, which is gone or has changed, so this may not be "
        "the game that was played.\n"
        for file, then in run.get("rule_files", {}).items()
        if fingerprint(file) != then
    )
    title = f"Game {number:,} of {game.title}, variant {sitting.variant}"
    return f"{''.join(warnings)}{title}\n{story}"


def story_of(setting: Setting, seated: list[tuple[str, Recipe]], game: int, crew: Crew) -> str:
    names, recipes = [name for name, _ in seated], [recipe for _, recipe in seated]
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as file:
        failed = crew.submit(Tell(setting, recipes, names, game, Path(file.name))).result()
        story = file.read()
    if failed:
        culprit = "The handicap" if failed.entrant == HANDICAP else names[failed.entrant]
        return f"{story}\n\n{culprit} fails here: {failed.fault}"
    return story


def _sitting(
    run: dict[str, Any], config: Config, game: Game, variants: dict[str, Any], number: int
) -> Sitting:
    games, faulty = run["games"], run["faulty_games"]
    if games < number <= games + len(faulty):
        return Sitting(**faulty[number - games - 1])
    if not 1 <= number <= games:
        raise InputError(f"there is no game {number:,}: this run has games 1 to {games:,}.")
    field = [n for n, entrant in enumerate(run["entrants"]) if not entrant["disqualified"]]
    sampled = {int(size): list(map(tuple, t)) for size, t in run["sampled_tables"].items()}
    schedule = schedule_of(config, game, variants, run["seed"], len(field), sampled)
    heat, table, at_table = schedule.locate(number - 1)
    return Sitting(
        heat.variant, [field[entrant] for entrant in table], heat.setting.rotate, at_table
    )
