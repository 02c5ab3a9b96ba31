"""Find a game of a stored run again, and have it told."""

import dataclasses
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simulator.bots.loading.recipe import Recipe
from simulator.commands.coach import Coaching, coaching_for
from simulator.commands.recorded import differences
from simulator.commands.solve import Bar, no_bar
from simulator.config.model import Config
from simulator.engine.narrator import Ending
from simulator.engine.setting import Setting
from simulator.errors import InputError
from simulator.games import GAMES, Game
from simulator.games.board import REFEREES
from simulator.planning.house_rules import BASE
from simulator.planning.lookup import described, rulebook_for
from simulator.planning.schedule import Schedule, schedule_of
from simulator.storage.files_read import changed_since
from simulator.storage.folder import read_run_file
from simulator.storage.released.doubts import doubts_about
from simulator.storage.run_file import load_bots
from simulator.tournament.state import GameId
from simulator.workers.jobs import Failed, Replay, Timeouts
from simulator.workers.pool import Pool, ProcessPool

if TYPE_CHECKING:
    from simulator.storage.stored import Stored


class Rerun:
    """A stored run's game, rules and bots, to be played again within `with rerun.pool`."""

    def __init__(self, run: dict[str, Any], recipes: list[Recipe], workers: int = 1) -> None:
        self.run, self.recipes, self.config = run, recipes, Config(**run["config"])
        self._variants = {BASE: self.config.rules, **self.config.compare}
        timeouts = Timeouts(self.config.bot_timeout, self.config.prepare_timeout)
        self.pool = ProcessPool(workers, timeouts, lambda: None)

    @cached_property
    def game(self) -> Game:
        is_own = self.run.get("own_game")
        return described(self.recipes[-1], self.pool) if is_own else GAMES[self.config.game]

    def setting(self, variant: str, players: int, rotate: bool) -> Setting:
        run, recipes, config = self.run, self.recipes, self.config
        names = dict.fromkeys(rules.get("handicap", "none") for rules in self._variants.values())
        names.pop("none", None)
        handicaps = dict(zip(names, recipes[len(run["entrants"]) :], strict=False))
        rulebook = rulebook_for(self.game, self.pool, lambda n: (n, handicaps.get(n, recipes[0])))
        rules = rulebook.rules(self._variants[variant])
        return Setting(self.game, rules, players, run["seed"], rotate, config.max_turns)

    @cached_property
    def field(self) -> list[int]:
        """The entrants that were not disqualified. Tables go by their places in this list."""
        return [n for n, entrant in enumerate(self.run["entrants"]) if not entrant["disqualified"]]

    @cached_property
    def schedule(self) -> Schedule:
        run = self.run
        sampled = {int(size): list(map(tuple, t)) for size, t in run["sampled_tables"].items()}
        return schedule_of(
            self.config, self.game, self._variants, run["seed"], len(self.field), sampled
        )

    def game_id(self, number: int) -> GameId:
        games, faulty = self.run["games"], self.run["faulty_games"]
        if games < number <= games + len(faulty):
            return GameId(**faulty[number - games - 1])
        if not 1 <= number <= games:
            raise InputError(f"there is no game {number:,}: this run has games 1 to {games:,}.")
        heat, table, at_table = self.schedule.locate(number - 1)
        return GameId(heat.variant, [self.field[n] for n in table], heat.setting.rotate, at_table)

    @property
    def changed_files(self) -> list[str]:
        """Those that the rules name, and that are no longer as they were."""
        return changed_since(self.run, self.recipes, self.pool)


def replay(folder: Path, number: int, coach: bool = False, bar: Bar = no_bar) -> str:
    """Runs the bots that are stored with the results, also of a run that a fault has stopped."""
    return _replay(Rerun(read_run_file(folder), load_bots(folder)), folder, number, coach, bar)


def replay_stored(stored: "Stored", number: int, coach: bool = False) -> str:
    folder = None
    with suppress(InputError):  # it may be gone, or hold another run by now
        folder = stored.folder and stored.own_folder()
    return _replay(Rerun(stored.run, stored.recipes), folder, number, coach, no_bar)


def _replay(rerun: Rerun, folder: Path | None, number: int, coach: bool, bar: Bar) -> str:
    with rerun.pool as pool:
        game_id = rerun.game_id(number)
        setting = rerun.setting(game_id.variant, len(game_id.entrants), game_id.rotate)
        coaching = coaching_for(setting, pool, bar) if coach else Coaching()
        seated = [(rerun.run["entrants"][n]["name"], rerun.recipes[n]) for n in game_id.entrants]
        story, ending = story_of(setting, seated, game_id.game, pool, coaching.is_possible)
    warnings = [
        f"the rules name `{file}`, which is gone or has changed, so this may not be "
        "the game that was played."
        for file in rerun.changed_files
    ]
    if folder and number <= rerun.run["games"]:
        warnings += differences(folder, rerun.run, number, ending)
        warnings += doubts_about(folder, rerun.run)
    title = f"Game {number:,} of {setting.game.title}, variant {game_id.variant}"
    lines = [*(f"Warning: {text}" for text in warnings), title]
    if coach:
        lines.append(coaching.note)
    return "\n".join([*lines, story])


def story_of(
    setting: Setting, seated: list[tuple[str, Recipe]], game: int, pool: Pool, coach: bool = False
) -> tuple[str, Ending | None]:
    """It has no ending if a bot fails."""
    names, recipes = [name for name, _ in seated], [recipe for _, recipe in seated]
    story, result = told(Replay(setting, recipes, names, game, coach=coach), pool)
    if isinstance(result, Failed):
        return f"{story}\n\n{failure_in(names, result)}", None
    return story, result


def told(job: Replay, pool: Pool) -> tuple[str, Any]:
    """The job's story, and its result."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        file = Path(folder, "story.txt")
        result = pool.submit(dataclasses.replace(job, story=file)).result()
        return file.read_text("utf-8"), result


def failure_in(names: list[str], failed: Failed) -> str:
    culprit = REFEREES.get(failed.entrant, "").capitalize() or names[failed.entrant]
    return f"{culprit} fails here: {failed.fault}"
