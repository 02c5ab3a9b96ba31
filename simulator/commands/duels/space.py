"""All the versions of a bot that `tune` may choose from."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace
from random import Random
from typing import Any

from simulator.bots.faults import Fault
from simulator.bots.loading.naming import Call, parse_call
from simulator.bots.loading.pickling import pickled
from simulator.bots.loading.survey import BotClass, describe
from simulator.commands.duels.axes import axis_of
from simulator.config.values import keyed, shown
from simulator.errors import InputError, RunError
from simulator.games.families import family_of
from simulator.games.strategy import Strategy
from simulator.planning.entrants import Entrant
from simulator.planning.lookup import Lookup

Point = tuple[int, ...]  # an index on each axis


class Space:
    def __init__(self, lookup: Lookup, bot: Any, params: Mapping[str, Any] | None) -> None:
        """`bot` is a name, a class or an instance. The parameters that it was given stay fixed."""
        self._lookup, self._bot = lookup, bot
        self._later = _set_later(bot) if isinstance(bot, Strategy) else {}
        call, described = _described(lookup, bot)
        known = described.parameters
        if not known:
            cure = "Give its class an annotated attribute, such as `limit: int = 20`"
            raise InputError(f"`{call.name}` has no parameters to tune. {cure}.")
        if not params:
            example = f"`--param {next(iter(known))}=10..40`"
            raise InputError(f"say what to tune, as in {example}. Choose from {', '.join(known)}.")
        fixed = described.accept(call, complete=False) if isinstance(bot, str) else call
        self.axes = []
        for name, given in keyed(f"parameter of `{call.name}`", params, known).items():
            if name in [*list(known)[: len(fixed.args)], *fixed.named, *self._later]:
                raise InputError(f"`{name}` is fixed in `{call}` and also tuned. Remove one.")
            self.axes.append(axis_of(name, known[name], given))
        self.size = math.prod(map(len, self.axes))

    def values(self, point: Point) -> dict[str, Any]:
        return {axis.name: axis.value(index) for axis, index in zip(self.axes, point, strict=True)}

    def entrant(self, point: Point) -> Entrant:
        if isinstance(self._bot, Strategy):
            bot = _remade(self._bot, self.values(point))
            vars(bot).update(self._later)
            return self._lookup.one_bot(bot)
        params = {axis.name: [axis.choices[n]] for axis, n in zip(self.axes, point, strict=True)}
        return self._lookup.one_bot({"use": self._bot, "params": params})

    def points(self) -> list[Point]:
        return list(itertools.product(*(range(len(axis)) for axis in self.axes)))

    def anywhere(self, random: Random) -> Point:
        return tuple(random.randrange(len(axis)) for axis in self.axes)

    def around(self, point: Point, random: Random) -> Point:
        return tuple(random.choice(a.near(n)) for a, n in zip(self.axes, point, strict=True))

    def along(self, point: Point, axis: int) -> list[Point]:
        return [(*point[:axis], n, *point[axis + 1 :]) for n in self.axes[axis].near(point[axis])]


def _described(lookup: Lookup, bot: Any) -> tuple[Call, BotClass]:
    if isinstance(bot, str):
        call = parse_call(bot)
        found = lookup.bots.find(call.name)
        if isinstance(found.bot, Fault):
            raise RunError(f"{found.name} failed: {found.bot}")
        return replace(call, name=found.name), found.bot
    cls = bot if isinstance(bot, type) else type(bot)
    if not (family := family_of(cls)):
        raise InputError(f"the bot to tune must be a name, a class or a bot, not {shown(bot)}.")
    described = describe(cls, family)
    return Call(described.name, *(() if bot is cls else bot._called_with)), described


def _remade(bot: Strategy, more: dict[str, Any]) -> Strategy:
    """Through its `__init__`, which may work other attributes out from the parameters."""
    args, named = bot._called_with
    return type(bot)(*args, **named, **more)


def _set_later(bot: Strategy) -> dict[str, Any]:
    """The attributes that it has been given since it was made, such as a trained table."""
    new = vars(_remade(bot, {}))
    return {
        name: value
        for name, value in vars(bot).items()
        if name != "_called_with" and (name not in new or pickled(value) != pickled(new[name]))
    }
