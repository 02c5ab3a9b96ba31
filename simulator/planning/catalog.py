"""Find bots, handicaps and games by name: in `load`, then in the usual folders, then shipped."""

import ast
import copy
import dataclasses
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from simulator.bots.faults import Fault
from simulator.bots.loading.functions import class_name_for
from simulator.bots.loading.sources import Source, is_python, parsed
from simulator.bots.loading.survey import A_GAME, FUNCTIONS, BotClass
from simulator.bots.notebooks import is_notebook
from simulator.common.places import SHIPPED_BOTS
from simulator.common.words import folded, shortened, snake_case, suggestion
from simulator.errors import InputError
from simulator.games import Game
from simulator.games.families import FAMILIES, HANDICAPS
from simulator.planning.file_names import NAMES_NOBODY, names_by_file
from simulator.planning.handins import BOT_CLASS, LIKE_A_BOT, Handin, source_at
from simulator.workers.pool import Pool

_GAMES_TIER = 2


class Kind(NamedTuple):
    """What a catalog looks for."""

    noun: str
    families: tuple[str, ...]  # the nearest to the game first
    under_all: tuple[str, ...]
    example: str
    title: str = ""

    @property
    def bases(self) -> str:
        return " or ".join(FAMILIES[family].base.__name__ for family in self.under_all)


GAME_KIND = Kind("game", (A_GAME,), (), "pig")
HANDICAP_KIND = Kind("handicap", (HANDICAPS.name,), (HANDICAPS.name,), "underdog")


def kind_for(game: Game) -> Kind:
    return Kind(f"{game.title} bot", game.admitted, game.families, game.reference_bot, game.title)


@dataclass(frozen=True)
class Found:
    name: str  # as it is shown: with its file's name in front, if it needs that
    source: Source
    bot: BotClass | Fault


class Catalog:
    def __init__(
        self,
        kind: Kind,
        loads: Sequence[Sequence[Handin]],
        pool: Pool,
        notice: Callable[[str], None],
        by_file: bool = False,
    ) -> None:
        """`loads` has what each path in `load` brought. `by_file` is for `names: file`."""
        self.kind, self._pool, self._notice, self._by_file = kind, pool, notice, by_file
        self._surveyed: dict[Source, list[BotClass] | Fault] = {}
        self._answers: dict[str, Found] = {}
        seen: dict[Path, Handin] = {}
        self.loads = [[h for h in load if seen.setdefault(h.path, h) is h] for load in loads]
        self.handins = list(seen.values())
        self._tiers = [[handin.source for handin in self.handins if handin.source]]
        known = set(seen)
        for folder in Path("strategies"), Path("games"), SHIPPED_BOTS:
            files = dict.fromkeys(file.resolve() for file in sorted(folder.glob("[!._]*.py")))
            tier = [_as_shipped(source_at(file)) for file in files if file not in known]
            self._tiers.append(tier)
            known.update(files, (source.path for source in tier))

    def of(self, kind: Kind) -> "Catalog":
        """The same files, searched for something else."""
        other = copy.copy(self)
        other.kind, other._answers = kind, {}
        return other

    @property
    def _searched(self) -> list[list[Source]]:
        """./games is not searched for bots."""
        return [
            tier for n, tier in enumerate(self._tiers) if n != _GAMES_TIER or not self.kind.title
        ]

    def loaded(self) -> list[Found]:
        """Every bot of the game that `load` brought, with those that failed to import."""
        found = self.bots_in(self._tiers[0], self.kind.under_all)
        helpers = helpers_among({self.completed(s): self._surveyed[s] for s in self._tiers[0]})
        helpers -= self._classmates(self.completed) if self._by_file else set()
        bots = [bot for bot in found if bot.source.path not in helpers]
        if not self._by_file:
            return _told_apart(bots)
        # A broken file is one entrant, however many classes it seems to have.
        return list({bot.name: bot for bot in map(self._after_its_file, bots)}.values())

    def _classmates(self, whole: Callable[[Source], Source]) -> set[Path]:
        """The files like a bot that are somebody's hand-in, whoever imports them.

        One is a helper only within its importer's own folder, or under a name such as `strategy`.
        """
        found = set()
        for load in self.loads:
            likely = [(h, h.source) for h in load if h.source and seems_a_bot(h.source)]
            brings = {handin: brought_along([whole(source)]) for handin, source in likely}
            brought = set[Path]().union(*brings.values())
            held = Counter(f for h in brings if h.path not in brought for f in h.file.parents)
            sizes = Counter(folder for handin in load for folder in handin.file.parents)
            for one in brings:
                users = [bot.file for bot in brings if one.path in brings[bot]]
                folders = {f for file in users for f in file.parents if f in one.file.parents}
                is_at_home = any(held[f] == 1 and sizes[f] < len(load) for f in folders)
                is_nameless = one.file.parent in folders and NAMES_NOBODY.fullmatch(one.file.stem)
                if not (is_at_home or is_nameless):
                    found.add(one.path)
        return found

    def completed(self, source: Source) -> Source:
        """With the files that it has been seen to read."""
        return self._pool.reads.completed(source)

    def surveyed(self, source: Source) -> list[BotClass] | Fault | None:
        """What the file holds, if it has been imported."""
        return self._surveyed.get(source)

    @cached_property
    def _file_names(self) -> dict[Path, str]:
        """Decided without importing, so that it does not matter who is entered."""
        likely = [source for source in self._tiers[0] if seems_a_bot(source)]
        helpers = {source.path for source in likely if not _seems_a_class(source)}
        helpers -= self._classmates(lambda source: source)
        paths = {source.path for source in likely} - (helpers & brought_along(likely))
        return names_by_file(self.loads, paths)

    def _after_its_file(self, bot: Found) -> Found:
        if not self._by_file or not self.kind.title or bot.source.path not in self._file_names:
            return bot
        name = self._file_names[bot.source.path]
        if isinstance(bot.bot, BotClass) and len(self.bots_in([bot.source])) > 1:
            name += f".{bot.bot.name}"
        return dataclasses.replace(bot, name=name)

    def available(self) -> list[Found]:
        """Every bot of the game that a bare name could mean, less those that are hidden."""
        tiers = [_told_apart(self._preferred(self.bots_in(tier))) for tier in self._searched]
        return list({bot.name: bot for tier in reversed(tiers) for bot in tier}.values())

    def find(self, name: str) -> Found:
        if name not in self._answers:
            self._answers[name] = self._by_file_name(name) or self._after_its_file(self._find(name))
        return self._answers[name]

    def _by_file_name(self, name: str) -> Found | None:
        if not self._by_file or not self.kind.title:
            return None
        likely = [s for s in self._tiers[0] if name.startswith(self._file_names[s.path])]
        bots = map(self._after_its_file, self.bots_in(likely))
        return next((bot for bot in bots if bot.name == name), None)

    def find_own(self, name: str, has_shipped: bool) -> Found | None:
        """A user's game. A broken file hides a shipped game only if it looks like a game itself."""
        found = self._find(name) if any(self._matches(name)) else None
        if found and has_shipped and isinstance(found.bot, Fault):
            text = _code(found.source)
            return found if b"RaceGame" in text or b"simulator.games" in text else None
        return found

    def _matches(self, name: str) -> list[list[Found]]:
        file, _, bare = name.rpartition(".")
        tiers = (self._called(bare, tier) for tier in self._searched)
        named = (_told_apart(tier if file else self._preferred(tier)) for tier in tiers)
        return [[bot for bot in tier if _is_in(bot, file)] for tier in named]

    def _preferred(self, bots: list[Found]) -> list[Found]:
        """Of `optimal_pig.py` and its like, in any folder, the one that is nearest the game."""
        families = self.kind.families

        def rank(bot: Found) -> int:
            start, _, family = bot.source.path.stem.partition("_")
            if start == "optimal" and family in families:
                return families.index(family)
            is_another_games = start == "optimal" and family and isinstance(bot.bot, Fault)
            return len(families) if is_another_games else 0

        return [b for b in bots if rank(b) == min(rank(o) for o in bots if o.name == b.name)]

    def _find(self, name: str) -> Found:
        file, matches = name.rpartition(".")[0], self._matches(name)
        if not any(matches):
            raise InputError(self._unknown(name))
        first, *others = [tier for tier in matches if tier]
        if len(first) > 1:
            choices = " or ".join(f"`{bot.name}`" for bot in first)
            raise InputError(
                f"more than one {self.kind.noun.split()[-1]} is called `{name}`. Write {choices}."
            )
        bot = first[0]
        for hidden in (other for tier in others for other in tier):
            are_shipped = bot.source.path.parent == hidden.source.path.parent == SHIPPED_BOTS
            if hidden.source.digest != bot.source.digest and not are_shipped:
                self._notice(
                    f"`{name}` in {bot.source.path} hides the one in {hidden.source.path}."
                )
        if file and "." not in bot.name:
            return Found(f"{bot.source.path.stem}.{bot.name}", bot.source, bot.bot)
        return bot

    def _called(self, name: str, sources: list[Source]) -> list[Found]:
        # Only files that seem to define the name are imported, so a stranger's hang costs nothing.
        likely = [s for s in sources if folded(name) in map(folded, self._likely_names(s))]
        return [bot for bot in self.bots_in(likely) if folded(bot.name) == folded(name)]

    def _likely_names(self, source: Source) -> list[str]:
        has_functions = self.kind.title and re.search(rb"(?m)^(def +)?should_roll\b", _code(source))
        names = _guessed_names(source)
        return [*names, source.path.stem] if has_functions else names

    def bots_in(self, sources: list[Source], families: Sequence[str] = ()) -> list[Found]:
        families = families or self.kind.families
        new = [source for source in sources if source not in self._surveyed]
        self._surveyed.update(zip(new, self._pool.survey(new), strict=True))
        found = []
        for source in sources:
            bots = self._surveyed[source]
            if isinstance(bots, Fault):
                found += [Found(name, source, bots) for name in _guessed_names(source)]
            else:
                bots = [self._for_this_game(bot) for bot in bots]
                found += [Found(b.name, source, b) for b in bots if b.family in families]
        return found

    def _for_this_game(self, bot: BotClass) -> BotClass:
        if bot.family != FUNCTIONS or not self.kind.title:
            return bot
        family = self.kind.under_all[0]
        return dataclasses.replace(bot, class_name=class_name_for(family), family=family)

    def _unknown(self, name: str) -> str:
        for bots in self._surveyed.values():
            for bot in [] if isinstance(bots, Fault) else map(self._for_this_game, bots):
                if folded(bot.name) == folded(name) and bot.family not in self.kind.families:
                    if bot.family in (A_GAME, HANDICAPS.name) or not self.kind.title:
                        what = bot.family if bot.family in (A_GAME, HANDICAPS.name) else "bot"
                        return f"`{bot.name}` is a {what}, not a {self.kind.noun}."
                    other = FAMILIES[bot.family].title
                    return f"`{bot.name}` plays {other}, not {self.kind.title}. Change `game`."
        names = [bot.name for bot in self.available()]
        return f"no {self.kind.noun} is called `{shortened(name)}`. {suggestion(name, names)}"


def _as_shipped(source: Source) -> Source:
    """A clone has its own copy of each installed bot. Until it is edited, that is the same bot."""
    shipped = SHIPPED_BOTS / source.path.name
    is_a_copy = shipped.is_file() and source.files == {shipped.name: shipped.read_bytes()}
    return dataclasses.replace(source, path=shipped) if is_a_copy else source


def brought_along(sources: Iterable[Source]) -> set[Path]:
    """Their helpers and their data. A file that is like a bot is not one for being merely named."""
    brought = set()
    for source in set(sources):
        codes = [
            code for name, code in source.files.items() if is_python(name) or is_notebook(name)
        ]
        imported = {name for code in codes for name in _imported(parsed(code))}
        for path, content in zip(source.paths, source.files.values(), strict=True):
            is_data = content and not LIKE_A_BOT.search(content)  # a listed file is left empty
            if is_data or (is_python(path) and path.stem in imported):
                brought |= {path} - {source.path}
    return brought


def _imported(node: ast.AST) -> Iterator[str]:
    """Each part of each name that is imported, other than to try the file out."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        names = [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
        yield from ".".join(names).split(".")
    elif not (isinstance(node, ast.If) and "__main__" in ast.unparse(node.test)):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from _imported(child)


def helpers_among(files: Mapping[Source, list[BotClass] | Fault]) -> set[Path]:
    """A bot class is always a bot. Any other file may be another's helper."""
    sound = {source: found for source, found in files.items() if isinstance(found, list) and found}
    classes = {s.path for s, found in sound.items() if not all(c.is_functions for c in found)}
    classes |= {
        s.path for s, found in files.items() if isinstance(found, Fault) and _seems_a_class(s)
    }
    helpers: set[Path] = set()
    # The likeliest bots lay claim first, so two files that import each other are not both lost.
    for source in sorted(files, key=lambda s: (s not in sound, not _seems_a_class(s), s.path)):
        if source.path not in helpers and (source in sound or seems_a_bot(source)):
            helpers |= brought_along([source]) - classes
    return helpers


def _code(source: Source) -> bytes:
    return source.files[source.path.name]


def _seems_a_class(source: Source) -> bool:
    return bool(re.search(BOT_CLASS, _code(source)))


def seems_a_bot(source: Source) -> bool:
    return bool(LIKE_A_BOT.search(_code(source)))


def _guessed_names(source: Source) -> list[str]:
    names = [snake_case(name) for name in source.class_names if not name.startswith("_")]
    return list(dict.fromkeys(names)) or [source.path.stem]


def _is_in(bot: Found, file: str) -> bool:
    given = [folded(part) for part in file.split("/")]
    its_own = [folded(part) for part in bot.source.path.with_suffix("").parts]
    return not file or given == its_own[-len(given) :]


def _told_apart(bots: Iterable[Found]) -> list[Found]:
    """Bots of one name get as much of their paths in front as it takes."""
    bots = list(bots)

    def qualified(bot: Found, depth: int) -> str:
        path = "/".join(bot.source.path.with_suffix("").parts[-depth:])
        return f"{path}.{bot.name}" if depth else bot.name

    def unique(bot: Found) -> str:
        rivals = [other for other in bots if other.name == bot.name and other is not bot]
        depths = range(len(bot.source.path.parts))
        clear = (d for d in depths if all(qualified(o, d) != qualified(bot, d) for o in rivals))
        return qualified(bot, next(clear, 0))

    return [Found(unique(bot), bot.source, bot.bot) for bot in bots]
