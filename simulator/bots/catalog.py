"""Find bots by name: in `load`, then in ./strategies, then among those shipped."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from simulator.bots.faults import Fault
from simulator.bots.sources import Source, is_python, read_source
from simulator.bots.survey import BotClass
from simulator.errors import InputError
from simulator.games import GAMES, Game
from simulator.places import SHIPPED_BOTS
from simulator.words import folded, shortened, snake_case, suggestion

# Imports files, wherever that is safe, and says what each holds or why it failed.
Surveyor = Callable[[Sequence[Source]], list[list[BotClass] | Fault]]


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
        self, game: Game, load: Iterable[Path], survey: Surveyor, notice: Callable[[str], None]
    ) -> None:
        self._game, self._survey, self._notice = game, survey, notice
        self._surveyed: dict[Source, list[BotClass] | Fault] = {}
        self._answers: dict[str, Found] = {}
        seen: set[Path] = set()
        self._tiers: list[list[Source]] = []
        nearby = (sorted(folder.glob("[!._]*.py")) for folder in (Path("strategies"), SHIPPED_BOTS))
        for files in (load, *nearby):
            paths = [path for path in dict.fromkeys(f.resolve() for f in files) if path not in seen]
            seen.update(paths)
            self._tiers.append([_read(path) for path in paths])

    def loaded(self) -> list[Found]:
        """Every bot of the game that `load` brought, with those that failed to import."""
        sources = self._tiers[0]
        found = self._bots_in(sources)
        helpers = {s.path.parent / name for s in sources for name in s.files if name != s.path.name}
        with_bots = {bot.source.path for bot in found if isinstance(bot.bot, BotClass)}
        for source in sources:
            if source.path not in with_bots | helpers and self._is_sound(source):
                base = self._game.strategy.__name__
                self._notice(f"{source.path} is left out: it has no subclass of {base}.")
        return _told_apart(
            b for b in found if b.source.path in with_bots or b.source.path not in helpers
        )

    def available(self) -> list[Found]:
        """Every bot of the game that a bare name could mean, less those that are hidden."""
        tiers = [_told_apart(self._bots_in(tier)) for tier in self._tiers]
        return list({bot.name: bot for tier in reversed(tiers) for bot in tier}.values())

    def find(self, name: str) -> Found:
        if name not in self._answers:
            self._answers[name] = self._find(name)
        return self._answers[name]

    def _find(self, name: str) -> Found:
        file, _, bare = name.rpartition(".")
        tiers = [_told_apart(self._called(bare, tier)) for tier in self._tiers]
        matches = [[bot for bot in tier if _is_in(bot, file)] for tier in tiers]
        if not any(matches):
            raise InputError(self._unknown(name))
        first, *others = [tier for tier in matches if tier]
        if len(first) > 1:
            choices = " or ".join(f"`{bot.name}`" for bot in first)
            raise InputError(f"more than one bot is called `{name}`. Write {choices}.")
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

    def _bots_in(self, sources: list[Source]) -> list[Found]:
        new = [source for source in sources if source not in self._surveyed]
        self._surveyed.update(zip(new, self._survey(new), strict=True))
        found = []
        for source in sources:
            bots = self._surveyed[source]
            if isinstance(bots, Fault):
                found += [Found(name, source, bots) for name in _guessed_names(source)]
            else:
                found += [Found(b.name, source, b) for b in bots if b.game == self._game.name]
        return found

    def _is_sound(self, source: Source) -> bool:
        return not isinstance(self._surveyed[source], Fault)

    def _unknown(self, name: str) -> str:
        for bots in self._surveyed.values():
            for bot in [] if isinstance(bots, Fault) else bots:
                if folded(bot.name) == folded(name) and bot.game != self._game.name:
                    other = GAMES[bot.game].title
                    return f"`{bot.name}` plays {other}, not {self._game.title}. Change `game`."
        names = [bot.name for bot in self.available()]
        return f"no {self._game.title} bot is called `{shortened(name)}`. {suggestion(name, names)}"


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
