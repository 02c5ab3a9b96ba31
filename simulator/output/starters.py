"""The files that `new-bot` writes."""

from simulator.games import Game


def starter_bot(name: str, game: Game) -> str:
    base, turn = game.strategy.__name__, game.turn.__name__
    class_name = "".join(part.capitalize() for part in name.split("_"))
    return (
        f"from simulator import {base}, {turn}\n\n\nclass {class_name}({base}):\n{game.starter_bot}"
    )


def starter_config(name: str, game: Game) -> str:
    return (
        f"# {name} against the reference bot. `simulate list {game.name}` shows more rivals.\n"
        f"game: {game.name}\nseed: 1\ngames: 1_000_000\n"
        f"strategies:\n  - {name}\n  - {game.reference_bot}\n"
    )
