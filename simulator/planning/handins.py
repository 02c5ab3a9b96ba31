"""What `load` brings: each file of a folder or a zip, read if it is Python, and none run."""

import atexit
import dataclasses
import os
import re
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from simulator.bots.loading.sources import Source, is_python, read_source
from simulator.bots.notebooks import is_notebook
from simulator.common.words import legible, suggestion
from simulator.errors import InputError
from simulator.planning.archives import Member, Unpacker, is_zip, numbered, safe_name
from simulator.planning.sites import Mark, Person, marks_among

_LITTER = re.compile(r"\..*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|Icon\r|~\$.*", re.I)
_DEEPEST_ZIP = 3
BOT_CLASS = rb"class +[^_\s(]\w* *\([^)]*Strategy"
LIKE_A_BOT = re.compile(rb"def +should_roll\b|should_roll *=|simulator\.strategies|" + BOT_CLASS)
_WHY_NOT_READ = {
    r".*\.py\.\w+": "its name does not end in .py. Rename it so that it does.",
    r".*\.ipynb": "it is a notebook. Save the bot's code as a .py file.",
    r".*\.(zip|rar|7z|tar|t?gz)": "it is an archive. Unpack it where it is.",
    r".*": "it is not a Python file. A bot's file ends in .py.",
}


@dataclass(frozen=True)
class Handin:
    """A file, or an empty folder."""

    file: PurePosixPath  # from what was loaded
    path: Path  # in full, and through any zip: /course/handins.zip/Alice/bot.py
    source: Source | None = None
    problem: str = ""  # why it has no source
    is_folder: bool = False
    arrived: tuple[float, int] = (0, 0)  # its time, and its place in its zip
    people: tuple[Person, ...] = ()  # who handed it in, if a course site says so
    attempt: str = ""

    @property
    def label(self) -> str:
        return f"{self.file}/" if self.is_folder else str(self.file)


def handins_at(path: Path, by_student: bool = False) -> list[Handin]:
    """The file itself, or all that is in a folder or a zip, and in its folders.

    `by_student` reads notebooks too, and what a course site has written into the names.
    """
    if path.is_dir():
        return list(_Walk(None, by_student).through(path, PurePosixPath(), path.resolve()))
    if not path.is_file():
        return _within_a_zip(path, by_student)
    if is_zip(path):
        unpacker, folder = Unpacker(), _folder_for_now()
        try:
            unpacker.unpack(path, folder)
        except InputError as error:
            raise InputError(f"{path} is refused: {error}") from None
        return list(_Walk(unpacker, by_student).through(folder, PurePosixPath(), path.resolve()))
    if not is_python(path) and not (by_student and is_notebook(path)):
        if re.search(r"(?i)\.(py\.\w+|ipynb)$", path.name):
            raise InputError(f"{path} cannot be read: {_why_not_read(path)}")
        raise InputError(
            f"{path} is not a Python file, a folder or a zip. A bot's file ends in .py."
        )
    file, source = PurePosixPath(legible(path.name)), source_at(path.resolve())
    return [Handin(file, source.path, source, arrived=(path.stat().st_mtime, 0))]


def _folder_for_now() -> Path:
    """It stays while this process does, since a bot may read its files at any time."""
    folder = tempfile.mkdtemp(prefix="dice-simulator-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder).resolve()


def holds_handins(path: Path) -> bool:
    is_code = re.search(r"(?i)\.(py(\.(?!ya?ml)\w+)?|ipynb)$", path.name)
    return bool(path.is_dir() or is_code or is_zip(path) or _zip_around(path))


def _zip_around(path: Path) -> Path | None:
    return next((parent for parent in path.parents if is_zip(parent) and parent.is_file()), None)


def _within_a_zip(path: Path, by_student: bool) -> list[Handin]:
    """Messages name `handins.zip/Alice/bot.py`, so commands take that too."""
    if archive := _zip_around(path):
        wanted = archive.resolve() / legible(path.relative_to(archive).as_posix())
        found = [
            one
            for one in handins_at(archive, by_student)
            if one.path.is_relative_to(wanted) or archive.resolve() / one.file == wanted
        ]
        if found:
            depth = len(path.relative_to(archive).parts)
            return [
                dataclasses.replace(h, file=PurePosixPath(*h.file.parts[depth:] or [h.file.name]))
                for h in found
            ]
    nearby = [other.name for other in path.parent.glob("*") if is_python(other) or is_zip(other)]
    cure = suggestion(path.name, nearby) if nearby else "Check the path."
    raise InputError(f"there is no file or folder {path}. {cure}")


def source_at(path: Path) -> Source:
    try:
        return read_source(path)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def _why_not_read(file: Path) -> str:
    return next(why for name, why in _WHY_NOT_READ.items() if re.match(f"(?is){name}$", file.name))


class _Walk:
    def __init__(self, unpacker: Unpacker | None, by_student: bool) -> None:
        """`unpacker` has written the folder, if that stands for a zip."""
        self._unpacker, self._by_student = unpacker, by_student
        self._members = unpacker.members if unpacker else {}
        self._wrapper = PurePosixPath()  # the innermost folder that holds everything
        self._owned = False  # whether it is within what a site has marked as a student's

    def through(self, folder: Path, file: PurePosixPath, path: Path) -> Iterator[Handin]:
        """`folder` is on disk. `file` and `path` are the user's names for it."""
        inside = sorted((entry for entry in folder.iterdir() if _counts(entry)), key=self._order)
        if not inside and file.parts:
            yield Handin(file, path, problem="the folder is empty.", is_folder=True)
        # Beside a student's code an empty folder is no hand-in, unlike beside the whole class's.
        if len(inside) == 1 and file == self._wrapper:
            self._wrapper = file / legible(self._name(inside[0]))
        is_a_students = not self._wrapper.is_relative_to(file) and any(map(is_python, inside))
        spellings = Counter(self._name(entry).casefold() for entry in inside)
        names = {entry: legible(self._name(entry)) for entry in inside}
        marks = {}
        if self._by_student and not self._owned:
            marks = marks_among(names, path.name, holds_all=self._wrapper.is_relative_to(file))
        renamed = self._with_own_names(marks)
        for entry, name in names.items():
            # Windows takes `ann` and `Ann` for one path, and `a:b` alone for a drive.
            keeps_name = (
                entry in self._members and entry.is_dir() and spellings[name.casefold()] == 1
            )
            known = Path(f"{path}/{name if keeps_name else entry.name}")
            was_owned, self._owned = self._owned, self._owned or entry in marks
            try:
                if copy := renamed.get(entry):
                    known = path / copy.parent.name / copy.name
                found = list(self._at(copy or entry, file / name, known))
            except OSError as error:
                found = [Handin(file / name, known, problem=f"{error.strerror}.")]
            except InputError as error:
                found = [Handin(file / name, known, problem=str(error))]
            self._owned = was_owned
            if mark := marks.get(entry):
                people, attempt = mark.people(), mark.part("attempt")
                found = [dataclasses.replace(h, people=people, attempt=attempt) for h in found]
            yield from (one for one in found if not (one.is_folder and is_a_students))

    def _with_own_names(self, marks: dict[Path, Mark]) -> dict[Path, Path]:
        """Copies of the files that a site has renamed, so that a bot finds its helpers and data."""
        homes: dict[str, Path] = defaultdict(_folder_for_now)
        copies = {}
        for entry, mark in sorted(marks.items(), key=lambda pair: -pair[1].order):
            is_readable = entry.is_file() and os.access(entry, os.R_OK)
            if mark.own_name and is_readable and not is_zip(entry):
                home = homes[mark.part("home")] / safe_name(mark.part("home"))
                home.mkdir(exist_ok=True)
                own = Path(safe_name(mark.own_name))
                places = (home / name for name in numbered(own.stem, own.suffix))
                copy = next(place for place in places if not place.exists())
                copies[entry] = Path(shutil.copyfile(entry, copy))
                self._members[copy] = Member(copy.name, (60 * mark.order, 0))  # a minute apart
        return copies

    def _at(self, entry: Path, file: PurePosixPath, path: Path) -> Iterator[Handin]:
        if entry.is_dir():
            if entry.is_symlink():
                raise InputError("it is a link to a folder. Add that folder to `load`.")
            yield from self.through(entry, file, path)
        elif (is_python(entry) or (self._by_student and is_notebook(entry))) and entry.is_file():
            yield self._read(entry, file, path)
        elif inner := self._unzipped(entry, file, path):
            yield from inner
        else:
            entry.stat()  # a link may lead nowhere
            yield Handin(file, path, problem=_why_not_read(entry))

    def _read(self, entry: Path, file: PurePosixPath, path: Path) -> Handin:
        if skipped := next((part for part in file.parts if part[0] in "._"), None):
            raise InputError(
                f"`{skipped}` begins with `{skipped[0]}`, so it is skipped. Rename it."
            )
        others = (one for one in entry.parent.rglob("*.py") if one != entry and one.is_file())
        is_own = not self._wrapper.is_relative_to(file.parent) and not any(map(_is_a_bots, others))
        source = read_source(entry.resolve(), is_own_folder=is_own and not entry.is_symlink())
        if member := self._members.get(entry):
            source = dataclasses.replace(source, path=path, unpacked=entry.parent)
            arrived = member.arrived
        else:
            arrived = entry.stat().st_mtime, 0
        return Handin(file, source.path, source, arrived=arrived)

    def _unzipped(self, entry: Path, file: PurePosixPath, path: Path) -> list[Handin]:
        """A student's own zip within the site's. One with no Python in it may be a bot's data."""
        depth = sum(is_zip(Path(part)) for part in file.parts)
        if not self._unpacker or not is_zip(entry) or depth > _DEEPEST_ZIP:
            return []
        self._unpacker.unpack(entry, folder := _folder_for_now())
        inner = list(self.through(folder, file, path))
        if not any(one.source for one in inner):
            raise InputError("there is no Python file in this zip.")
        return inner

    def _order(self, entry: Path) -> tuple[str, str]:
        return self._name(entry), entry.stem

    def _name(self, entry: Path) -> str:
        return self._members[entry].name if entry in self._members else entry.name


def _is_a_bots(file: Path) -> bool:
    return os.access(file, os.R_OK) and bool(LIKE_A_BOT.search(file.read_bytes()))


def _counts(entry: Path) -> bool:
    """Not what a system, an editor or a run leaves behind."""
    is_made = False
    with suppress(OSError):
        if is_python(entry) and not entry.name.startswith("._"):
            return entry.name != "__init__.py" or b"should_roll" in entry.read_bytes()
        marks = [("pyvenv.cfg",), ("run.json", "bots")]
        is_made = any(all((entry / name).exists() for name in names) for names in marks)
    return not is_made and not _LITTER.fullmatch(entry.name)


def from_here(text: str) -> str:
    """With the paths in it as they would be typed."""
    here = Path.cwd().resolve()
    return text.replace(f"{here}{os.sep}", "") if here.name else text
