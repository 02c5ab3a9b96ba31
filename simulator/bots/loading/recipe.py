"""All that any process needs in order to make a bot, a handicap or a game."""

import copy
import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from simulator.bots.faults import BotFailed, fault_from, place_of
from simulator.bots.loading.functions import class_in
from simulator.bots.loading.importing import claim_path, import_source
from simulator.bots.loading.naming import Call
from simulator.bots.loading.pickling import pickled, unpickled
from simulator.bots.loading.sources import Source
from simulator.bots.purity.reset import own_random_states
from simulator.errors import InputError, SimulatorFault
from simulator.games.house_ruling import under
from simulator.games.race_game import RaceGame
from simulator.games.rules import values_of
from simulator.games.strategy import Strategy


@dataclass(frozen=True)
class Recipe:
    """A class in a file with its arguments, or else a bot that was made in Python, pickled."""

    call: Call  # its name is that of the class
    source: Source | None = None
    pickled: bytes = field(default=b"", repr=False)
    about: Any = field(default=None, repr=False, compare=False)  # see `BotClass.about`

    @cached_property
    def digest(self) -> str:
        facts = repr([self.call, self.source and self.source.digest]).encode(errors="replace")
        return hashlib.blake2b(facts + self.pickled, digest_size=10).hexdigest()

    @cached_property
    def identity(self) -> tuple[str, str]:
        """The same code in another folder may read other files, and so be another bot."""
        return self.digest, str(self.source and self.source.path)

    @property
    def file(self) -> str:
        return str(self.source.path) if self.source else self.call.name

    def prepared(self, rules: Any, players: int) -> Strategy:
        """A new bot, ready for its first game. Raises `BotFailed`."""
        preparing = None
        try:
            with own_random_states():
                bot: Strategy = self.made()
                if isinstance(bot, RaceGame):  # as a referee
                    return under(bot, values_of(rules))  # type: ignore[return-value]
                preparing = type(bot)
                bot.prepare(copy.deepcopy(rules), players)
        except (InputError, SimulatorFault, BotFailed):
            raise
        except BaseException as error:
            place = place_of(preparing, "prepare") if preparing else (self.file, 1)
            raise BotFailed(fault_from(error, "prepare", place)) from error
        finally:
            if self.source:
                claim_path()
        return bot

    def made(self) -> Any:
        if not self.source:
            return unpickled(self.pickled)
        args, named = copy.deepcopy((self.call.args, self.call.named))
        return class_in(import_source(self.source), self.call.name)(*args, **named)


def recipe_of(bot: object, about: Any = None) -> Recipe:
    return Recipe(Call(type(bot).__name__), pickled=pickled(bot), about=about)
