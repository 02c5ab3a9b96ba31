"""All the versions of a bot that `tune` may choose from."""

import itertools
import math
from collections.abc import Mapping
from random import Random
from typing import Any

from simulator.bots.faults import Fault
from simulator.bots.naming import parse_call
from simulator.config.entrants import Entrant
from simulator.config.values import keyed
from simulator.duels.axes import axis_of
from simulator.errors import InputError, RunError
from simulator.tournament.lookup import Lookup

Point = tuple[int, ...]  # an index on each axis


class Space:
    def __init__(self, lookup: Lookup, bot: str, params: Mapping[str, str]) -> None:
        self._lookup, self._bot = lookup, bot
        call = parse_call(bot)
        found = lookup.bots.find(call.name)
        if isinstance(found.bot, Fault):
            raise RunError(f"{found.name} failed: {found.bot}")
        known = found.bot.parameters
        if not known:
            cure = "Give its class an annotated attribute, such as `limit: int = 20`"
            raise InputError(f"`{found.name}` has no parameters to tune. {cure}.")
        if not params:
            example = f"`--param {next(iter(known))}=10..40`"
            raise InputError(f"say what to tune, as in {example}. Choose from {', '.join(known)}.")
        fixed = found.bot.accept(call, complete=False)
        self.axes = []
        for name, text in keyed(f"parameter of `{found.name}`", params, known).items():
            if name in [*list(known)[: len(fixed.args)], *fixed.named]:
                raise InputError(f"`{name}` is fixed in `{bot}` and also tuned. Remove one.")
            self.axes.append(axis_of(name, known[name], text))
        self.size = math.prod(map(len, self.axes))

    def values(self, point: Point) -> dict[str, Any]:
        return {axis.name: axis.value(index) for axis, index in zip(self.axes, point, strict=True)}

    def entrant(self, point: Point) -> Entrant:
        params = {axis.name: axis.texts[n] for axis, n in zip(self.axes, point, strict=True)}
        return self._lookup.one_bot({"use": self._bot, "params": params})

    def points(self) -> list[Point]:
        return list(itertools.product(*(range(len(axis)) for axis in self.axes)))

    def anywhere(self, random: Random) -> Point:
        return tuple(random.randrange(len(axis)) for axis in self.axes)

    def around(self, point: Point, random: Random) -> Point:
        return tuple(random.choice(a.near(n)) for a, n in zip(self.axes, point, strict=True))

    def along(self, point: Point, axis: int) -> list[Point]:
        return [(*point[:axis], n, *point[axis + 1 :]) for n in self.axes[axis].near(point[axis])]
