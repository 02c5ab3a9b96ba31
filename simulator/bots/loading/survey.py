"""What a file's bots are called and what they take, as plain data that can leave a worker."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simulator.bots.faults import BotFailed, fault_from, place_of
from simulator.bots.loading.functions import has_functions
from simulator.bots.loading.importing import import_source
from simulator.bots.loading.naming import Call, written
from simulator.bots.loading.sources import Source
from simulator.common.places import SHIPPED_BOTS
from simulator.common.words import counted, legible, shortened, snake_case, spelled_as, suggestion
from simulator.errors import InputError
from simulator.games.families import HANDICAPS, Family, family_of
from simulator.games.game import paragraphs_of, summary_of
from simulator.games.race_game import RaceGame
from simulator.games.strategy import Strategy, parameters
from simulator.games.views import HogStrategy

A_GAME = "game"
FUNCTIONS = "functions"  # bare ones, which take the family of whatever game is played
_KINDS: dict[str, tuple[str, tuple[type, ...]]] = {
    "int": ("a whole number", (int,)),
    "float": ("a number", (int, float)),
    "bool": ("true or false", (bool,)),
    "str": ("text", (str,)),
}


@dataclass(frozen=True)
class Parameter:
    kind: str  # the annotation's name
    default: str  # as shown; empty if there is none
    required: bool

    def accept(self, name: str, value: Any) -> Any:
        if self.kind == "int" and type(value) is float and value.is_integer():
            return int(value)
        wanted, kinds = _KINDS.get(self.kind, ("", (type(value),)))
        if type(value) not in kinds:
            raise InputError(f"`{name}` must be {wanted}, not `{shortened(repr(value))}`.")
        return value


@dataclass(frozen=True)
class BotClass:
    class_name: str
    family: str  # or `A_GAME`, or `FUNCTIONS`
    parameters: dict[str, Parameter]
    summary: str
    file_name: str = ""  # of bare functions, which have no other
    rule: dict[str, Any] = field(default_factory=dict)  # a handicap's `about`, with its defaults

    @property
    def name(self) -> str:
        return self.file_name or snake_case(self.class_name)

    @property
    def is_functions(self) -> bool:
        return bool(self.file_name)

    def about(self, call: Call) -> dict[str, Any] | None:
        """What a rule book needs of a handicap."""
        if not self.rule:
            return None
        given = dict(zip(self.parameters, call.args, strict=False)) | call.named
        return self.rule | {"parameters": self.rule["parameters"] | _as_data(given)}

    def accept(self, call: Call, complete: bool = True) -> Call:
        """The call with its parameters checked and cleanly spelled."""
        names = list(self.parameters)
        if len(call.args) > len(names):
            takes = f"{counted(len(names), 'parameter')} ({', '.join(names) or 'none'})"
            raise InputError(f"`{self.name}` takes {takes}, not {len(call.args)}.")
        given = dict(zip(names, call.args, strict=False))
        for word, value in call.named.items():
            if (name := spelled_as(word, names)) is None:
                cure = suggestion(word, names)
                raise InputError(f"`{self.name}` has no parameter `{shortened(word)}`. {cure}")
            if name in given:
                raise InputError(f"`{self.name}` is given `{name}` twice. Remove one.")
            given[name] = value
        for name, parameter in self.parameters.items():
            if complete and parameter.required and name not in given:
                raise InputError(f"`{self.name}` needs a value for `{name}`, which has no default.")
        values = [(name, self.parameters[name].accept(name, v)) for name, v in given.items()]
        positional = len(call.args)
        return Call(call.name, tuple(v for _, v in values[:positional]), dict(values[positional:]))


def describe(bot: type[Strategy], family: Family) -> BotClass:
    # An attribute without a default may be one that the bot fills in itself.
    sets_its_own = bot.prepare is not Strategy.prepare or bot.__init__ is not Strategy.__init__
    described = {}
    for name, parameter in parameters(bot).items():
        missing = parameter.default is parameter.empty
        described[name] = Parameter(
            kind=getattr(parameter.annotation, "__name__", str(parameter.annotation)),
            default="" if missing else shortened(repr(parameter.default), 30),
            required=missing and (parameter.kind != parameter.KEYWORD_ONLY or not sets_its_own),
        )
    rule = _as_a_rule(bot) if family is HANDICAPS else {}
    return BotClass(bot.__name__, family.name, described, summary_of(bot), rule=rule)


def _as_a_rule(handicap: type[Strategy]) -> dict[str, Any]:
    file = Path(place_of(handicap, "")[0])
    defaults = {n: p.default for n, p in parameters(handicap).items() if p.default is not p.empty}
    return {
        "shipped": file.stem if file.parent == SHIPPED_BOTS else "",
        "text": list(filter(None, paragraphs_of(handicap))),
        "parameters": _as_data(defaults),
    }


def _as_data(values: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value if type(value) in (bool, int, str) else shortened(written(value), 200)
        for name, value in values.items()
    }


def survey(source: Source) -> list[BotClass]:
    """Import the file and describe its bots, handicaps and games. Raises `BotFailed`."""
    try:
        module = import_source(source)
        classes = [
            value
            for name, value in vars(module).items()
            if isinstance(value, type)
            and (value.__module__, value.__name__) == (module.__name__, name)
            and not name.startswith("_")
        ]
        games = [cls for cls in classes if issubclass(cls, RaceGame)]
        found = [
            describe(bot, family)
            for bot in classes
            if bot not in games and (family := family_of(bot)) and not _is_only_a_base(bot, family)
        ]
        if has_functions(module) and all(bot.family == HANDICAPS.name for bot in found):
            name, summary = legible(source.path.stem), summary_of(module)  # type: ignore[arg-type]
            found.append(BotClass("should_roll", FUNCTIONS, {}, summary, name))
        return [BotClass(game.__name__, A_GAME, {}, summary_of(game)) for game in games] + found
    except BaseException as error:
        raise BotFailed(fault_from(error, "import", (str(source.path), 1))) from error


def _is_only_a_base(bot: Any, family: Family) -> bool:
    method = family.questions[0].method
    return (
        getattr(bot, method) is getattr(family.base, method)
        and not family.questions[0].optional
        and not (issubclass(bot, HogStrategy) and bot.choose is not HogStrategy.choose)
        and bool(bot.__subclasses__())
    )
