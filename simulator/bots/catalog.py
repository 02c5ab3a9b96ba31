"""Find bots, handicaps and games by name: in `load`, then in the usual folders, then shipped."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from simulator.bots.faults import Fault
from simulator.bots.sources import Source, is_python, read_source
from simulator.bots.survey import A_GAME, BotClass
from simulator.errors import InputError
from simulator.games import Game
from simulator.games.families import FAMILIES, HANDICAPS
from simulator.places import SHIPPED_BOTS
from simulator.words import folded, shortened, snake_case, suggestion

_GAMES_TIER = 2
# Imports files, wherever that is safe, and says what each holds or why it failed.
Surveyor = Callable[[Sequence[Source]], list[list[BotClass] | Fault]]


class Kind(NamedTuple):
    """What a catalog looks for."""

    noun: str
    families: tuple[str, ...]  # of two shipped ones with one name, the earlier family's is meant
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


def bot_files(path: Path) -> list[Path]:
    """The file itself, or the bot files in a folder and in its folders."""
    if path.is_dir():
        files = sorted(f for f in path.rglob("*") if is_python(f) and f.is_file())
        return [f for f in files if not any(p[0] in "._" for p in f.relative_to(path).parts)]
    if not path.is_file():
        nearby = (other.name for other in path.parent.glob("*.py"))
        cure = suggestion(path.name, nearby) if any(path.parent.glob("*.py")) else "Check the path."
        raise InputError(f"there is no file or folder {path}. {cure}")
    if not is_python(path):
        raise InputError(f"{path} is not a Python file. A bot's file ends in .py.")
    return [path]


class Catalog:
    def __init__(
        self, kind: Kind, load: Iterable[Path], survey: Surveyor, notice: Callable[[str], None]
    ) -> None:
        self.kind, self._survey, self._notice = kind, survey, notice
        self._surveyed: dict[Source, list[BotClass] | Fault] = {}
        self._answers: dict[str, Found] = {}
        seen: set[Path] = set()
        self._tiers: list[list[Source]] = []
        folders = Path("strategies"), Path("games"), SHIPPED_BOTS
        for files in (load, *(sorted(folder.glob("[!._]*.py")) for folder in folders)):
            paths = [path for path in dict.fromkeys(f.resolve() for f in files) if path not in seen]
            seen.update(paths)
            self._tiers.append([_read(path) for path in paths])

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
        sources = self._tiers[0]
        found = self._bots_in(sources, self.kind.under_all)
        helpers = {s.path.parent / name for s in sources for name in s.files if name != s.path.name}
        with_bots = {bot.source.path for bot in found if isinstance(bot.bot, BotClass)}
        for source in sources:
            if source.path not in with_bots | helpers and self._has_only_strangers(source):
                self._notice(f"{source.path} is left out: it has no subclass of {self.kind.bases}.")
        return _told_apart(
            b for b in found if b.source.path in with_bots or b.source.path not in helpers
        )

    def available(self) -> list[Found]:
        """Every bot of the game that a bare name could mean, less those that are hidden."""
        tiers = [_told_apart(self._preferred(self._bots_in(tier))) for tier in self._searched]
        return list({bot.name: bot for tier in reversed(tiers) for bot in tier}.values())

    def find(self, name: str) -> Found:
        if name not in self._answers:
            self._answers[name] = self._find(name)
        return self._answers[name]

    def find_own(self, name: str, has_shipped: bool) -> Found | None:
        """A user's game. A broken file hides a shipped game only if it looks like a game itself."""
        found = self._find(name) if any(self._matches(name)) else None
        if found and has_shipped and isinstance(found.bot, Fault):
            text = found.source.files[found.source.path.name]
            return found if b"RaceGame" in text or b"simulator.games" in text else None
        return found

    def _matches(self, name: str) -> list[list[Found]]:
        file, _, bare = name.rpartition(".")
        tiers = (self._called(bare, tier) for tier in self._searched)
        named = (_told_apart(tier if file else self._preferred(tier)) for tier in tiers)
        return [[bot for bot in tier if _is_in(bot, file)] for tier in named]

    def _preferred(self, bots: list[Found]) -> list[Found]:
        def rank(bot: Found) -> int:
            is_shipped = bot.source.path.parent == SHIPPED_BOTS and isinstance(bot.bot, BotClass)
            return self.kind.families.index(bot.bot.family) if is_shipped else 0  # type: ignore[union-attr]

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
            if hidden.source.digest != bot.source.digest:
                self._notice(
                    f"`{name}` in {bot.source.path} hides the one in {hidden.source.path}."
                )
        if file and "." not in bot.name:
            return Found(f"{bot.source.path.stem}.{bot.name}", bot.source, bot.bot)
        return bot

    def _called(self, name: str, sources: list[Source]) -> list[Found]:
        # Only files that seem to define the name are imported, so a stranger's hang costs nothing.
        likely = [s for s in sources if folded(name) in map(folded, _guessed_names(s))]
        return [bot for bot in self._bots_in(likely) if folded(bot.name) == folded(name)]

    def _bots_in(self, sources: list[Source], families: Sequence[str] = ()) -> list[Found]:
        families = families or self.kind.families
        new = [source for source in sources if source not in self._surveyed]
        self._surveyed.update(zip(new, self._survey(new), strict=True))
        found = []
        for source in sources:
            bots = self._surveyed[source]
            if isinstance(bots, Fault):
                found += [Found(name, source, bots) for name in _guessed_names(source)]
            else:
                found += [Found(b.name, source, b) for b in bots if b.family in families]
        return found

    def _has_only_strangers(self, source: Source) -> bool:
        """A file with a game or a handicap is there for that."""
        found = self._surveyed[source]
        return not isinstance(found, Fault) and not {A_GAME, HANDICAPS.name} & {
            c.family for c in found
        }

    def _unknown(self, name: str) -> str:
        for bots in self._surveyed.values():
            for bot in [] if isinstance(bots, Fault) else bots:
                if folded(bot.name) == folded(name) and bot.family not in self.kind.families:
                    if bot.family in (A_GAME, HANDICAPS.name) or not self.kind.title:
                        what = bot.family if bot.family in (A_GAME, HANDICAPS.name) else "bot"
                        return f"`{bot.name}` is a {what}, not a {self.kind.noun}."
                    other = FAMILIES[bot.family].title
                    return f"`{bot.name}` plays {other}, not {self.kind.title}. Change `game`."
        names = [bot.name for bot in self.available()]
        return f"no {self.kind.noun} is called `{shortened(name)}`. {suggestion(name, names)}"


def _read(path: Path) -> Source:
    try:
        return read_source(path)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}.") from None


def _guessed_names(source: Source) -> list[str]:
    names = [snake_case(name) for name in source.class_names if not name.startswith("_")]
    return list(dict.fromkeys(names)) or [source.path.stem]


def _is_in(bot: Found, file: str) -> bool:
    parts = [folded(part) for part in file.split("/")]
    return not file or parts == list(
        map(folded, bot.source.path.with_suffix("").parts[-len(parts) :])
    )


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
