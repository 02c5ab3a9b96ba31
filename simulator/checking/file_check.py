"""Check every bot, game and handicap in a file."""

from collections.abc import Callable, Generator
from pathlib import Path

from simulator.bots.faults import Fault
from simulator.bots.naming import Call
from simulator.bots.recipe import Recipe
from simulator.bots.sources import Source, read_source
from simulator.bots.survey import A_GAME, BotClass
from simulator.checking.bot_check import BotCheck
from simulator.checking.rules_check import game_lines, handicap_lines
from simulator.config.entrants import Entrant
from simulator.errors import InputError
from simulator.games import GAMES
from simulator.games.families import FAMILIES, HANDICAPS
from simulator.tournament.lookup import Lookup, described, rulebook_for
from simulator.tournament.observer import Observer
from simulator.workers.crew import Crew, LocalCrew
from simulator.workers.jobs import Timeouts


def check_file(
    file: Path,
    must_have_one: bool,
    game: str | None,
    load: list[Path],
    write: Callable[[str], None],
    observer: Observer,
) -> bool:
    """Whether all in it are legal, and its bots reproducible. `game` is looked for in `load`."""
    source, passed = read_source(file.resolve()), True
    with (
        LocalCrew(1, Timeouts(), observer.compiling) as crew,
        LocalCrew(1, Timeouts(), observer.compiling) as other,
    ):
        (classes,) = crew.survey([source])
        if isinstance(classes, Fault):
            write(f"{file}\n  Legal: no, it cannot be imported. {classes}")
            return False
        if must_have_one and not classes:
            bases = ", ".join(family.base.__name__ for family in FAMILIES.values())
            raise InputError(f"{file} has no bot. Subclass one of {bases}, or RaceGame for a game.")
        for cls in classes:
            name = game or _usual_game(
                cls, classes, Lookup("pig", [], Path(), crew, lambda _: None)
            )
            lookup = (
                None if cls.family == A_GAME else Lookup(name, load, Path(), crew, observer.notice)
            )
            if lookup and cls.family not in (*lookup.game.admitted, HANDICAPS.name):
                raise InputError(f"`{cls.name}` cannot play {lookup.game.title}. Change `--game`.")
            what = (
                f"{lookup.game.title} bot"
                if lookup and cls.family != HANDICAPS.name
                else cls.family
            )
            write(f"{cls.name}, a {what} in {file}")
            passed &= _written(_lines(cls, source, lookup, crew, other), write)
    return passed


def _usual_game(cls: BotClass, beside: list[BotClass], lookup: Lookup) -> str:
    """A bot or a handicap for any race is tried in the user's game, if there is just one."""
    if cls.family in GAMES or cls.family == A_GAME:
        return cls.family
    own = [other.name for other in beside if other.family == A_GAME]
    own = own or [found.name for found in lookup.own_games if isinstance(found.bot, BotClass)]
    return own[0] if len(own) == 1 else "pig" if cls.family == HANDICAPS.name else "farkle"


def _lines(
    cls: BotClass, source: Source, lookup: Lookup | None, crew: Crew, other: Crew
) -> Generator[str, None, bool]:
    recipe = Recipe(Call(cls.class_name), source)
    if missing := [name for name, parameter in cls.parameters.items() if parameter.required]:
        yield f"Not tried: give `{missing[0]}` a default value."
        return False
    try:
        if not lookup:
            handicaps = Lookup("pig", [source.path], Path(), crew, lambda _: None)
            rulebook = rulebook_for(described(recipe, crew), crew, handicaps.handicap)
            return (yield from game_lines(rulebook, crew))
        if cls.family == HANDICAPS.name:
            rulebook = rulebook_for(lookup.game, crew, lambda name: (name, recipe))
            return (yield from handicap_lines(rulebook, cls.name, crew))
    except InputError as error:
        yield f"Legal: no: {error}"
        return False
    return (yield from BotCheck(lookup.rulebook, Entrant(cls.name, recipe), crew, other).lines())


def _written(lines: Generator[str, None, bool], write: Callable[[str], None]) -> bool:
    while True:
        try:
            write(f"  {next(lines)}")
        except StopIteration as end:
            return bool(end.value)
