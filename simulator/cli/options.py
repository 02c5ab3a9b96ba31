"""The arguments and options that several commands take."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from simulator.errors import InputError

GameName = Annotated[
    str, Argument(metavar="GAME", help="Such as pig or greedy, or a game of your own.")
]
Rules = Annotated[
    list[str] | None, Option("--rule", metavar="KEY=VALUE", help="A house rule. Repeatable.")
]
Load = Annotated[
    list[Path] | None,
    Option("--load", metavar="PATH", help="A file, folder or zip of bots, games or handicaps."),
]
AsJson = Annotated[bool, Option("--json", help="Print the answer as JSON.")]
Seed = Annotated[str | None, Option(metavar="S", help="Use this seed.")]
Workers = Annotated[
    str | None, Option(metavar="N", help="Processes; 0 plays in this one, for a debugger.")
]
Players = Annotated[
    str | None,
    Option(metavar="N", help="The seats, by default 2. The rival fills all but the bot's own."),
]
Coach = Annotated[
    bool, Option("--coach", help="Show the best move, and the chance that a choice gave away.")
]


def assignments(texts: Sequence[str] | None, example: str = "target=50") -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts or ():
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals and value):
            raise InputError(f"`{text}` is not KEY=VALUE. Write it like `{example}`.")
        if key in pairs:
            raise InputError(f"`{key}` is set twice. Remove one.")
        pairs[key] = value
    return pairs
