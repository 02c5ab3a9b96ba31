"""Check every bot in a file."""

from collections.abc import Callable
from pathlib import Path

from simulator.bots.faults import Fault
from simulator.bots.naming import Call
from simulator.bots.recipe import Recipe
from simulator.bots.sources import read_source
from simulator.checking.bot_check import BotCheck
from simulator.config.entrants import Entrant
from simulator.errors import InputError
from simulator.games import GAMES, Game
from simulator.places import SHIPPED_BOTS
from simulator.workers.crew import LocalCrew
from simulator.workers.jobs import Timeouts


def check_file(
    file: Path, must_have_bot: bool, write: Callable[[str], None], on_compile: Callable[[], None]
) -> bool:
    """Whether all its bots are legal and reproducible."""
    source, passed = read_source(file.resolve()), True
    with (
        LocalCrew(1, Timeouts(), on_compile) as crew,
        LocalCrew(1, Timeouts(), on_compile) as other,
    ):
        (bots,) = crew.survey([source])
        if isinstance(bots, Fault):
            write(f"{file}\n  Legal: no, it cannot be imported. {bots}")
            return False
        if must_have_bot and not bots:
            bases = ", ".join(game.strategy.__name__ for game in GAMES.values())
            raise InputError(f"{file} has no bot. A bot is a subclass of one of {bases}.")
        for bot in bots:
            game = GAMES[bot.game]
            write(f"{bot.name}, a {game.title} bot in {file}")
            if missing := [name for name, p in bot.parameters.items() if p.required]:
                write(f"  Not tried: give `{missing[0]}` a default value.")
                passed = False
                continue
            entrant = Entrant(bot.name, Recipe(Call(bot.class_name), source))
            check = BotCheck(game, entrant, _reference(game), (crew, other))
            for line in check.lines():
                write(f"  {line}")
            passed &= check.passed
    return passed


def _reference(game: Game) -> Entrant:
    """The shipped one, whatever a folder of the user's may hide it with."""
    source = read_source(SHIPPED_BOTS / f"{game.reference_bot}.py")
    return Entrant(game.reference_bot, Recipe(Call(source.class_names[0]), source))
