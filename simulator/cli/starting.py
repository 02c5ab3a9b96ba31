"""The commands for finding one's way in."""

import keyword
import re
import shutil
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from simulator.errors import InputError
from simulator.words import snake_case


def list_(game: Annotated[str | None, Argument(help="Just this game.")] = None) -> None:
    """Show the bots with their parameters, the house rules and the bundled configs."""
    from simulator.config.values import word
    from simulator.games import GAMES
    from simulator.output.listing import listing
    from simulator.workers.crew import local_crew
    from simulator.workers.jobs import Timeouts

    games = [GAMES[word("GAME", game, GAMES)]] if game else list(GAMES.values())
    with local_crew(None, Timeouts(), lambda: None) as crew:
        print(listing(games, crew.survey))


def init() -> None:
    """Copy the starter configs into this folder."""
    from simulator.config.locating import bundled_configs

    Path("configs").mkdir(exist_ok=True)
    for config in bundled_configs():
        copy = Path("configs", config.name)
        if copy.exists():
            print(f"Kept {copy}, which is already there.")
        else:
            shutil.copyfile(config, copy)
            print(f"Wrote {copy}")
    print("Next: simulate run configs/pig_league.yaml", file=sys.stderr)


def new_bot(
    name: Annotated[str, Argument(help="Such as `cautious`.")],
    game: Annotated[str, Option(help="pig, greedy or basic_dice.")] = "pig",
) -> None:
    """Write strategies/NAME.py, a working bot to edit, and a config that enters it."""
    from simulator.config.values import word
    from simulator.games import GAMES
    from simulator.output.starters import starter_bot, starter_config

    name = re.sub(r"[\s_-]+", "_", snake_case(name.removesuffix(".py"))).strip("_")
    if (
        not name.isidentifier()
        or keyword.iskeyword(name.title())
        or name == "all"
        or len(name) > 60
    ):
        raise InputError("a bot's name is a few letters, digits and underscores, such as `my_bot`.")
    chosen = GAMES[word("--game", game, GAMES)]
    bot, config = Path("strategies", f"{name}.py"), Path("configs", f"{name}.yaml")
    if bot.exists():
        raise InputError(f"{bot} is already there. Choose another name.")
    for path, text in {
        bot: starter_bot(name, chosen),
        config: starter_config(name, chosen),
    }.items():
        if path.exists():
            print(f"Kept {path}, which is already there. Add `{name}` to its strategies.")
        else:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
            print(f"Wrote {path}")
    print(f"Edit the bot, then:\n  simulate check {bot}\n  simulate run {config}")
