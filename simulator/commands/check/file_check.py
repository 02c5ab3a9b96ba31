"""Check every bot, game and handicap in a file."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from simulator.bots.faults import Fault
from simulator.bots.loading.functions import class_name_for
from simulator.bots.loading.naming import Call
from simulator.bots.loading.recipe import Recipe
from simulator.bots.loading.sources import Source
from simulator.bots.loading.survey import A_GAME, BotClass
from simulator.commands.check.bot_check import DISAGREES, BotCheck
from simulator.commands.check.findings import Findings
from simulator.commands.check.rules_check import check_game, check_handicap
from simulator.commands.check.trials import Terms, Trials, reference_of
from simulator.config.model import is_all
from simulator.engine.pace import Disagreement
from simulator.errors import InputError
from simulator.games import GAMES, Game
from simulator.games.families import FAMILIES, HANDICAPS
from simulator.planning.catalog import Catalog, kind_for
from simulator.planning.entrants import Entrant, entrants_of, files_to_load
from simulator.planning.handins import Handin, from_here
from simulator.planning.lookup import Lookup, described, rulebook_for
from simulator.planning.receipts import NO_BOT, why_no_bot
from simulator.workers.pool import Pool

_GUESSED = "Bare functions name no game, so they were tried in {}. For another, use `--game`."


class Checker(NamedTuple):
    """What the checks of several files share."""

    games: "Games"
    terms: Terms
    second_crew: Pool  # for playing the same games in another process
    write: Callable[[str], None] = lambda _: None  # the account, as it comes

    def check(self, handin: Handin, classes: list[BotClass] | Fault, pool: Pool) -> list[Findings]:
        source = handin.source
        assert source
        if isinstance(classes, Fault):
            found = [self._begun(Findings(handin.label), from_here(str(source.path)))]
            found[0].fail("Legal: no, it cannot be imported.", classes)
        elif classes:
            found = [self._one(handin, source, cls, classes, pool) for cls in classes]
        else:
            message, line = why_no_bot(source, self.games.usual_base)
            found = [Findings(handin.label, status=NO_BOT, message=message, line=line)]
        for findings in found:
            _quote(findings, source)
        return found

    def _begun(self, findings: Findings, heading: str) -> Findings:
        self.write(heading)
        findings.on_note = lambda text: self.write(f"  {text}")
        return findings

    def _one(
        self, handin: Handin, source: Source, cls: BotClass, beside: list[BotClass], pool: Pool
    ) -> Findings:
        lookup = self.games.lookup_for(cls, beside, source)
        game, is_bot = lookup.game, cls.family not in (A_GAME, HANDICAPS.name)
        kind = f"{game.title} bot" if is_bot else cls.family
        heading = f"{cls.name}, a {kind} in {from_here(str(source.path))}"
        if is_bot and not cls.is_functions and cls.family not in game.admitted:
            problem = f"`{cls.name}` plays {FAMILIES[cls.family].title}, not {game.title}."
            if not self.terms.is_brief:
                raise InputError(f"{problem} Change `--game`.")
            return Findings(handin.label, cls.name, status="failed", message=problem)

        findings = self._begun(Findings(handin.label, cls.name, kind), heading)
        name = class_name_for(game.families[0]) if cls.is_functions else cls.class_name
        recipe = Recipe(Call(name), source)
        if missing := [name for name, parameter in cls.parameters.items() if parameter.required]:
            findings.fail("Not tried:", f"give `{missing[0]}` a default value.")
            return findings
        check = self._bot if is_bot else self._rules
        try:
            check(cls, recipe, lookup, pool, findings)
        except Disagreement as disagreement:
            findings.fail(DISAGREES, str(disagreement))
        return findings

    def _bot(
        self, cls: BotClass, recipe: Recipe, lookup: Lookup, pool: Pool, findings: Findings
    ) -> None:
        trials = Trials(lookup.rulebook, self.terms)
        bots = [Entrant(cls.name, recipe), self.games.rival_in(lookup.game, self.terms)]
        BotCheck(trials, bots, pool, self.second_crew, findings).run()
        is_puzzled = str(findings.message).startswith("AttributeError")
        if cls.is_functions and self.games.is_a_guess and is_puzzled:
            findings.warn(_GUESSED.format(lookup.game.title))

    def _rules(
        self, cls: BotClass, recipe: Recipe, lookup: Lookup, pool: Pool, findings: Findings
    ) -> None:
        try:
            if cls.family == A_GAME:
                rulebook = rulebook_for(described(recipe, pool), pool, lookup.handicap)
                check_game(Trials(rulebook, self.terms), pool, findings)
            else:
                rulebook = rulebook_for(lookup.game, pool, lambda name: (name, recipe))
                check_handicap(Trials(rulebook, self.terms), cls.name, pool, findings)
        except InputError as error:
            findings.fail("Legal: no:", str(error))


class Games:
    """The game to try each thing in: the chosen one, or else the likeliest."""

    def __init__(
        self, chosen: str | None, load: list[Path], pool: Pool, notice: Callable[[str], None]
    ) -> None:
        """`load` starts with what is checked."""
        self.chosen, self._load, self._pool, self._notice = chosen, load, pool, notice
        self._rivals: dict[str, Entrant] = {}  # by game
        self._first = Lookup(chosen or "pig", load, Path(), pool, notice, "student")
        self._lookups = {chosen or "pig": self._first}
        self._lock = threading.Lock()
        self.handins = self._first.bots.loads[0]
        named = Counter(_games_named_in(self.handins))
        self._commonest = max(named, key=lambda name: named[name], default="")
        self.is_a_guess = not chosen and not self._commonest  # for bare functions

    @property
    def _usual_game(self) -> Game:
        return GAMES[self._commonest] if self._commonest and not self.chosen else self._first.game

    @property
    def usual_base(self) -> str:
        return FAMILIES[self._usual_game.families[0]].base.__name__

    def lookup_for(self, cls: BotClass, beside: list[BotClass], source: Source) -> Lookup:
        with self._lock:
            name = self.chosen or self._likeliest(cls, beside, source)
            if name not in self._lookups:
                self._lookups[name] = self._first.for_game(name)
            return self._lookups[name]

    def rival_in(self, game: Game, terms: Terms) -> Entrant:
        # One hand-in for another game must not stop the check of a class.
        is_a_stray = terms.is_brief and game.name in GAMES.keys() - {self._usual_game.name}
        if terms.against is None or is_a_stray:
            return reference_of(game)
        if is_all(terms.against):
            raise InputError(f"`--against` takes one bot, such as `{game.reference_bot}`.")
        with self._lock:
            if game.name not in self._rivals:
                # No hand-in of a class may take the rival's place by having its name.
                loads = files_to_load(self._load[1:] if terms.is_brief else self._load, Path())
                bots = Catalog(kind_for(game), loads, self._pool, self._notice)
                (self._rivals[game.name],) = entrants_of([terms.against], bots)
        if (rival := self._rivals[game.name]).fault:
            raise InputError(f"`{rival.name}` cannot be loaded. {rival.fault}")
        return rival

    def _likeliest(self, cls: BotClass, beside: list[BotClass], source: Source) -> str:
        """A bot or a handicap for any race is tried in the user's game, if there is just one."""
        if cls.family in GAMES:
            return cls.family
        if cls.family == A_GAME:
            return "pig"
        own = [other.name for other in beside if other.family == A_GAME]
        if cls.is_functions and not own:
            if self._commonest:
                return self._commonest
            if keep := re.search(rb"(?m)^def keep\([^,)]*(,?)", source.files[source.path.name]):
                return "greedy" if keep[1] else "basic_dice"
        if not own:
            games = Lookup("pig", [], Path(), self._pool, lambda _: None).own_games
            own = [found.name for found in games if isinstance(found.bot, BotClass)]
        if len(own) == 1:
            return own[0]
        return "farkle" if cls.family == "race" else "pig"


def _games_named_in(handins: list[Handin]) -> Iterator[str]:
    for source in (handin.source for handin in handins if handin.source):
        code = source.files[source.path.name]
        games = (name for name in GAMES if name in FAMILIES)
        yield from (name for name in games if FAMILIES[name].base.__name__.encode() in code)


def _quote(findings: Findings, source: Source) -> None:
    """Add the line of code that is at fault, and the cure."""
    file = Path(findings.fault.file) if findings.fault else source.path
    if file != source.path:
        findings.message = f"in {file.name}: {findings.message}"
    lines = dict(zip(source.paths, source.files.values(), strict=True)).get(file, b"").splitlines()
    if findings.line and findings.line <= len(lines):
        findings.code = lines[findings.line - 1].decode(errors="replace").strip()
    if cure := findings.fault and findings.fault.cure(findings.code or ""):
        findings.message = f"{str(findings.message).removesuffix('.')}. {cure}"
        findings.note(f"The cure: {cure}")
