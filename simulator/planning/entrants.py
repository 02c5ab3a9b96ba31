"""From the `strategies` of a config to named entrants."""

import dataclasses
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simulator.bots.faults import Fault
from simulator.bots.loading.naming import Call, parse_call
from simulator.bots.loading.recipe import Recipe, recipe_of
from simulator.bots.loading.sources import with_arguments
from simulator.bots.loading.survey import BotClass, describe
from simulator.common.words import is_one_line, snake_case, spelled_as
from simulator.config import values
from simulator.config.model import is_all
from simulator.config.origin import Refusal, at
from simulator.errors import InputError
from simulator.games.families import family_of
from simulator.games.strategy import Strategy, parameters
from simulator.planning.catalog import Catalog, Found, Kind
from simulator.planning.handins import Handin, handins_at
from simulator.planning.receipts import left_out, receipts_of

MOST_ENTRANTS = 500
_TOO_MANY = f"a run can have at most {MOST_ENTRANTS} entrants"


@dataclass(frozen=True)
class Entrant:
    name: str
    recipe: Recipe
    fault: Fault | None = None  # why its file could not be imported
    swept: dict[str, Any] = field(default_factory=dict)  # its values in a sweep


def files_to_load(load: list[Any], folder: Path, by_student: bool = False) -> list[list[Handin]]:
    loads = []
    for index, path in enumerate(load):
        with at("load", index):
            if not isinstance(path, str | Path) or not is_one_line(str(path)):
                raise Refusal(f"`load` takes paths, but found {values.shown(path)}.")
            try:
                place = folder / Path(str(path).replace("\\", "/")).expanduser()
                loads.append(handins_at(place, by_student))
            except (OSError, RuntimeError) as error:
                raise Refusal(f"cannot load {values.shown(path)}: {error}.") from None
    return loads


def entrants_of(entries: list[Any], catalog: Catalog) -> list[Entrant]:
    entrants: list[Entrant] = []
    for index, entry in enumerate(entries):
        with at("strategies", index):
            entrants += _entered(entry, catalog)
            if len(entrants) > MOST_ENTRANTS:
                raise Refusal(f"{_TOO_MANY}. Enter fewer.")
    if not entrants:
        raise Refusal("`strategies` is empty. List at least one bot.", ("strategies",))
    return list(_numbered(entrants))


def _entered(entry: Any, catalog: Catalog) -> list[Entrant]:
    if is_all(entry):
        if not (loaded := catalog.loaded()):
            problem = f"`all` means the bots in `load`, which has no {catalog.kind.noun}. Add some."
            raise Refusal("\n".join([problem, *left_out(receipts_of(catalog, [], []))]))
        return [_unless_incomplete(found) for found in loaded]
    if not isinstance(entry, Mapping):
        entry = {"use": entry}
    entry = values.keyed("key of an entrant", entry, ("use", "params", "name"))
    use = entry.get("use")
    if isinstance(use, str):
        call = parse_call(use)
        found = catalog.find(call.name)
        entrants = [_from_file(found, *one) for one in _sweep(call, entry.get("params"), found.bot)]
    else:
        entrants = _from_python(use, entry.get("params"), catalog.kind)
    with at("name"):
        return _renamed(entrants, entry.get("name"))


def _unless_incomplete(found: Found) -> Entrant:
    """Under `all` nobody can supply a missing parameter, so that is the bot's own fault."""
    try:
        return _from_file(found, Call(found.name), {})
    except InputError as error:
        fault = Fault("prepare", str(error), str(found.source.path), 1)
        return Entrant(found.name, Recipe(Call(found.name), found.source), fault)


def _from_file(found: Found, call: Call, swept: dict[str, Any]) -> Entrant:
    call = dataclasses.replace(call, name=found.name)
    if isinstance(found.bot, Fault):
        return Entrant(str(call), Recipe(call, found.source), found.bot)
    call = found.bot.accept(call)
    source = with_arguments(found.source, [*call.args, *call.named.values()])
    of_class = dataclasses.replace(call, name=found.bot.class_name)
    recipe = Recipe(of_class, source, about=found.bot.about(call))
    return Entrant(str(call), recipe, swept=swept)


def _from_python(use: Any, params: Any, kind: Kind) -> list[Entrant]:
    cls = use if isinstance(use, type) else type(use)
    family = family_of(cls)
    if not family or family.name not in kind.families:
        wanted = f"a name such as `{kind.example}`, or a {kind.bases}"
        subject = "an entrant" if kind.title else "a handicap"
        raise Refusal(f"{subject} must be {wanted}, but found {values.shown(use)}.")
    bot = describe(cls, family)
    if isinstance(use, Strategy):
        if params:
            raise Refusal(
                "`params` go with a class or a name, not with a bot that is already made."
            )
        call = _as_it_stands(use)
        return [Entrant(str(call), recipe_of(use, bot.about(call)))]
    calls = [(bot.accept(call), swept) for call, swept in _sweep(Call(bot.name), params, bot)]
    return [
        Entrant(str(c), recipe_of(cls(*c.args, **c.named), bot.about(c)), swept=swept)
        for c, swept in calls
    ]


def _as_it_stands(bot: Strategy) -> Call:
    """The call that made it, with any parameter that has been set since."""
    (args, named), known = bot._called_with, parameters(type(bot))
    given = dict(zip(known, args, strict=False)) | named
    first = {name: given.get(name, parameter.default) for name, parameter in known.items()}
    now = {name: vars(bot)[name] for name in known if name in vars(bot)}
    changed = [name for name in now if repr(now[name]) != repr(first[name])]
    if changed and type(bot).__init__ is not Strategy.__init__:  # which may have changed them
        with suppress(Exception):
            first |= vars(type(bot)(*args, **named))
    given |= {name: now[name] for name in changed if repr(now[name]) != repr(first[name])}
    values = list(given.items())
    positional = tuple(value for _, value in values[: len(args)])
    return Call(snake_case(type(bot).__name__), positional, dict(values[len(args) :]))


def _sweep(call: Call, params: Any, bot: BotClass | Fault) -> list[tuple[Call, dict[str, Any]]]:
    """One call for each combination of `params`, with the values that vary."""
    known = bot.parameters if isinstance(bot, BotClass) else {}
    if not isinstance(params, Mapping | None):
        raise Refusal(f"write `params` like {{n: 20}}, not as {values.shown(params)}.", ("params",))
    choices: dict[str, list[Any]] = {}
    for key, given in (params or {}).items():
        with at("params", key):
            name = spelled_as(key, known) or key
            if spelled_as(name, [*call.named, *choices]):
                raise Refusal(f"`{name}` is set twice. Remove one.")
            kind = known[name].kind if name in known else ""
            choices[name] = [values.parameter(value, kind) for value in _choices(key, given)]
            if isinstance(bot, BotClass):
                for value in choices[name]:
                    bot.accept(Call(call.name, named={name: value}), complete=False)
    if math.prod(map(len, choices.values())) > MOST_ENTRANTS:
        raise Refusal(f"{_TOO_MANY}, and this sweep makes more. Sweep fewer values.", ("params",))
    calls = []
    for combination in itertools.product(*choices.values()):
        named = dict(zip(choices, combination, strict=True))
        swept = {name: value for name, value in named.items() if len(choices[name]) > 1}
        if not call.args and not call.named and list(named) == list(known)[:1]:
            calls.append((Call(call.name, combination), swept))
        else:
            calls.append((Call(call.name, call.args, call.named | named), swept))
    return calls


def _choices(name: str, given: Any) -> list[Any]:
    if isinstance(given, Mapping):
        return span(values.keyed("key of a range", given, ("from", "to", "step")), MOST_ENTRANTS)
    given = values.unless_a_list(name, given)
    choices = list(given[: MOST_ENTRANTS + 1]) if isinstance(given, list | range) else [given]
    if not choices or given is None:
        raise Refusal(f"`{name}` has no value. Give it one.")
    return choices


def span(ends: Mapping[str, Any], most: int) -> list[str]:
    """The numbers from `from` to `to`, both included, as exact text."""
    first, last = values.as_number(ends.get("from")), values.as_number(ends.get("to"))
    step = values.as_number(ends.get("step", 1))
    if first is None or last is None or not step or (last - first) * step < 0:
        example = "{from: 15, to: 30, step: 5}"
        raise Refusal(f"a range needs numbers that lead from `from` to `to`, as in {example}.")
    count = int((last - first) / step) + 1
    if count > most:
        raise Refusal(
            f"this range has {count:,} values, and the limit is {most:,}. Raise its step."
        )
    return [f"{first + index * step:f}" for index in range(count)]


def _renamed(entrants: list[Entrant], name: Any) -> list[Entrant]:
    if name is None:
        return entrants
    if not isinstance(name, str) or not name.strip() or not is_one_line(name) or len(name) > 200:
        raise Refusal("`name` must be one line of text, of at most 200 characters.")
    return [dataclasses.replace(e, name=str(Call(str(name), named=e.swept))) for e in entrants]


def _numbered(entrants: list[Entrant]) -> Iterator[Entrant]:
    taken, copies = {entrant.name for entrant in entrants}, Counter[str]()
    for entrant in entrants:
        name = entrant.name
        copies[name] += 1
        while (
            copies[entrant.name] > 1
            and (name := f"{entrant.name} #{copies[entrant.name]}") in taken
        ):
            copies[entrant.name] += 1
        yield dataclasses.replace(entrant, name=name)
