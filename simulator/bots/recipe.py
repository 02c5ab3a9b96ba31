"""All that any process needs in order to make a bot."""

import copy
import hashlib
import inspect
import linecache
import pickle
import sys
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import cloudpickle

from simulator.bots.faults import BotFailed, fault_from, is_users, place_of
from simulator.bots.fresh import own_random_states
from simulator.bots.importing import import_source
from simulator.bots.naming import Call
from simulator.bots.sources import Source
from simulator.errors import InputError
from simulator.games.strategy import Strategy


@dataclass(frozen=True)
class Recipe:
    """A class in a file with its arguments, or else a bot that was made in Python, pickled."""

    call: Call  # its name is that of the class
    source: Source | None = None
    pickled: bytes = field(default=b"", repr=False)

    @cached_property
    def digest(self) -> str:
        facts = repr([self.call, self.source and self.source.digest]).encode(errors="replace")
        return hashlib.blake2b(facts + self.pickled, digest_size=10).hexdigest()

    def prepared(self, rules: Any, players: int) -> Strategy:
        """A new bot, ready for its first game. Raises `BotFailed`."""
        place = (str(self.source.path) if self.source else self.call.name, 1)
        try:
            with own_random_states():
                bot = self._made()
                place = place_of(type(bot), "prepare")
                bot.prepare(copy.deepcopy(rules), players)
        except InputError:
            raise
        except BaseException as error:
            raise BotFailed(fault_from(error, "prepare", place)) from error
        return bot

    def _made(self) -> Strategy:
        bot: Strategy
        if self.source:
            args, named = copy.deepcopy((self.call.args, self.call.named))
            bot = getattr(import_source(self.source), self.call.name)(*args, **named)
        else:
            bot, lines = pickle.loads(self.pickled)
            linecache.cache.update({file: (0, None, text, file) for file, text in lines.items()})
        return bot


def recipe_of(bot: Strategy) -> Recipe:
    """Pickle a bot with the user's code by value: a script or notebook cannot be imported."""
    modules = {sys.modules.get(cls.__module__) for cls in type(bot).__mro__}
    own = [m for m in modules if m and is_users(getattr(m, "__file__", None) or "<frozen")]
    own = [m for m in own if m.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    methods = inspect.getmembers(type(bot), inspect.isfunction)
    files = sorted({method.__code__.co_filename for _, method in methods})
    lines = {file: linecache.getlines(file) for file in files if is_users(file)}
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return Recipe(Call(type(bot).__name__), pickled=cloudpickle.dumps((bot, lines)))
    except (pickle.PicklingError, TypeError) as error:
        cure = "Make what cannot be pickled in `prepare`."
        raise InputError(f"{type(bot).__name__} cannot be sent to play: {error}. {cure}") from None
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
