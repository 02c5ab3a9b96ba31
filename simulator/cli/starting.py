"""The commands for finding one's way in."""

import keyword
import re
import shutil
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from simulator.cli.options import Coach, GameName, Load, Rules, Seed, assignments
from simulator.common.words import snake_case
from simulator.errors import InputError


def list_(
    game: Annotated[str | None, Argument(help="Just this game.")] = None, load: Load = None
) -> None:
    """Show the games with their bots and house rules, the handicaps and the bundled configs."""
    from simulator.commands.listing import listing
    from simulator.workers.jobs import Timeouts
    from simulator.workers.pool import local_pool

    with local_pool(None, Timeouts(), lambda: None) as pool:
        print(listing(game, load or [], pool))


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
    game: Annotated[str, Option(help="Such as pig or greedy, or a game of your own.")] = "pig",
    load: Load = None,
) -> None:
    """Write strategies/NAME.py, a working bot to edit, and a config that enters it."""
    from simulator.commands.arguments import match_of
    from simulator.commands.progress import Notices
    from simulator.commands.starters import starter_bot, starter_config

    name = _file_name(name, "bot")
    with match_of(game, {}, load, Notices()) as match:
        texts = starter_bot(name, match.game), starter_config(name, match.game)
    _write("bot", Path("strategies", f"{name}.py"), *texts, f"Add `{name}` to its strategies.")


def new_game(name: Annotated[str, Argument(help="Such as `lucky_sevens`.")]) -> None:
    """Write games/NAME.py, a working game to edit, and a config that plays it."""
    from simulator.commands.starters import starter_game, starter_game_config
    from simulator.games import GAMES

    if (name := _file_name(name, "game")) in GAMES:
        raise InputError(f"`{name}` is a shipped game. Choose another name.")
    texts = starter_game(name), starter_game_config(name)
    _write("game", Path("games", f"{name}.py"), *texts, f"Set `game: {name}` in it.")


def _file_name(name: str, noun: str) -> str:
    name = re.sub(r"[\s_-]+", "_", snake_case(name.removesuffix(".py"))).strip("_")
    if (
        not name.isidentifier()
        or keyword.iskeyword(name.title())
        or name == "all"
        or len(name) > 60
    ):
        wanted = f"a few letters, digits and underscores, such as `my_{noun}`"
        raise InputError(f"a {noun}'s name is {wanted}.")
    return name


def _write(noun: str, file: Path, code: str, config_text: str, if_kept: str) -> None:
    config = Path("configs", f"{file.stem}.yaml")
    if file.exists():
        raise InputError(f"{file} is already there. Choose another name.")
    for path, text in {file: code, config: config_text}.items():
        if path.exists():
            print(f"Kept {path}, which is already there. {if_kept}")
        else:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
            print(f"Wrote {path}")
    print(f"Edit the {noun}, then:\n  simulate check {file}\n  simulate run {config}")


def play(
    name: GameName,
    against: Annotated[
        list[str] | None,
        Option(metavar="BOT", help="A rival. Repeatable. By default the game's reference bot."),
    ] = None,
    coach: Coach = False,
    rule: Rules = None,
    load: Load = None,
    seed: Seed = None,
) -> None:
    """Play against bots yourself, in the terminal."""
    from simulator.commands.play.session import play_against

    play_against(name, against or [], assignments(rule), load, seed, coach)
