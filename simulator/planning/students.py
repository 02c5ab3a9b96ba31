"""Whose each file is, and which of a student's files may be the bot. Nothing is run."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from simulator.bots.loading.sources import Source
from simulator.bots.notebooks import is_notebook
from simulator.common.words import shortened
from simulator.planning.archives import is_zip
from simulator.planning.catalog import brought_along
from simulator.planning.file_names import NAMES_NOBODY
from simulator.planning.handins import LIKE_A_BOT, Handin
from simulator.planning.sites import Person

_NOBODYS = re.compile(
    r"(?i)(readme|licen[cs]e|requirements|index)(\..*)?|.*\.(ya?ml|toml|json|[ct]sv|xlsx?)"
)
_MANY = re.compile(
    r"(?i)(section|period|class|late|(hand.?in|submission|student)s)([\W\d_]+[a-z]?)?"
)
_NOT_THE_BOT = re.compile(
    r"(?i)(.*[\W_])?((conf)?tests?|examples?|sample|starter|template|old|backup)([\W\d_].*)?"
)
_VERSION = re.compile(r"(?i)[\W_]*((?<![a-z\d])|v|version|attempt|try)\d+\)?")
_BESIDE_A_NAME = re.compile(r"(?i)^test_|[ _-]+(test|report|notes|v\d+|\(\d+\))$")
_A_COPY = re.compile(
    r"(?i)(v|attempt|try|submission)[ _-]*\d\d?|\d+(-\d+)+|(tests?|old|backup|examples?)(_bot)?"
)
_USES_US = re.compile(rb"RaceGame|Handicap|Strategy|simulator\.games")
_DEFINES_A_BOT = re.compile(rb"def +should_roll\b|class .*Strategy")


@dataclass
class Student:
    """Or several, who have handed in together."""

    people: tuple[Person, ...]
    has_a_site: bool = False
    name: str = ""  # which no other has
    attempts: dict[tuple[int, ...], list[Handin]] = field(default_factory=lambda: defaultdict(list))

    @property
    def _in_order(self) -> list[list[Handin]]:
        return [self.attempts[key] for key in sorted(self.attempts)]

    @property
    def files(self) -> list[Handin]:
        return [file for files in self._in_order for file in files]

    def candidates(self) -> list[Handin]:
        """The files that may be the bot, likeliest first. Failing those, the one to complain of."""
        if not (code := self._code()):
            return [max(self.files[::-1], key=_was_meant_as_code)]
        code = list({_less_its_version(one): one for one in sorted(code, key=_sequence)}.values())
        newest = max(one.arrived[0] for one in code)

        def likelihood(one: Handin) -> tuple[object, ...]:
            minutes_older = (newest - one.arrived[0]) // 60
            return not is_notebook(one.path), -minutes_older, one.path.stem == "bot", _sequence(one)

        likely = [one for one in code if _is_a_bot(one)]
        return sorted(likely or code, key=likelihood, reverse=True)

    def choice(self, has_a_bot: Callable[[Source], object]) -> Handin:
        candidates = self.candidates()
        sound = (one for one in candidates if one.source and has_a_bot(one.source))
        return next(sound, candidates[0])

    def notes_on(self, chosen: Handin) -> Iterator[str]:
        """What else might have counted."""
        attempts = self._in_order
        versions = Counter(map(_less_its_version, self._code()))[_less_its_version(chosen)]
        if (count := max(len(attempts), versions)) > 1:
            number = next(n for n, files in enumerate(attempts, 1) if chosen in files)
            if number == len(attempts):
                yield f"The last of {count} attempts counts."
            else:
                yield f"Attempt {number} of {len(attempts)} counts, as no later one has code."
        if others := [one.path.name for one in self.candidates() if one is not chosen]:
            yield f"It counts in place of {shortened(', '.join(others), 200)}."

    def companions(self) -> list[Handin]:
        """What comes with the hand-in, and is plainly no second bot, game or handicap."""
        first = self.candidates()[0]
        others = [one for one in self.files if one is not first]
        if not _is_a_bot(first):
            return [one for one in others if not one.source]
        return [one for one in others if not (one.source and _may_play(one))]

    def drafts(self) -> list[Handin]:
        """The bots in a folder of their own that never count, such as earlier versions."""
        candidates = self.candidates()
        own = (one for one in self.files if self.name in one.file.parts and _is_a_bot(one))
        return [one for one in own if one not in candidates]

    def _code(self) -> list[Handin]:
        """Of the last attempt that has any, less its helpers and tests."""
        attempts = ([one for one in files if one.source] for files in reversed(self._in_order))
        code = next((files for files in attempts if files), [])
        top = _folder_around([one.file for one in code])
        bots = [one for one in code if _has(_DEFINES_A_BOT, one)]
        meant = [one for one in code if not _NOT_THE_BOT.fullmatch(_below(top, one))]
        helpers = _helpers_of(bot for bot in bots if bot in meant)
        main = [one for one in meant if one.path not in helpers]
        is_enough = not bots or any(one in bots or one.path.stem == "bot" for one in main)
        return main if main and is_enough else code


def _may_play(one: Handin) -> bool:
    if is_notebook(one.path) or "test" in re.split(r"[\W_]", one.path.stem):
        return False
    return _is_a_bot(one) or _has(_USES_US, one)


def _has(pattern: re.Pattern[bytes], one: Handin) -> bool:
    return bool(one.source and pattern.search(one.source.files[one.path.name]))


def _below(top: PurePosixPath, one: Handin) -> str:
    return str(one.file.relative_to(top).with_name(one.path.name))


def _folder_around(files: list[PurePosixPath]) -> PurePosixPath:
    folders = files[0].parents if files else ()
    return next((f for f in folders if all(f in file.parents for file in files)), PurePosixPath())


def _was_meant_as_code(one: Handin) -> tuple[bool, bool]:
    is_code = re.search(r"(?i)\.(py|ipynb|zip|rar|7z)\b", one.file.name)
    return bool(is_code), not re.search(r"(?i)readme|\.(txt|html)$", one.file.name)


def _less_its_version(one: Handin) -> str:
    """The same for `bot.py`, `bot (1).py` and `bot_v2.py`."""
    return _VERSION.sub("", str(one.path))


def _sequence(one: Handin) -> tuple[list[int], tuple[float, int]]:
    return _numbers(str(one.file)), one.arrived


def _numbers(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", text)]


def students_in(loads: Sequence[Sequence[Handin]]) -> list[Student]:
    """A site's student is the same in every load, and a later load is a later attempt."""
    students: dict[object, Student] = {}
    for number, handins in enumerate(loads):
        for one in handins:
            if one.people:
                student = students.setdefault(one.people, Student(one.people, has_a_site=True))
                student.attempts[number, *_numbers(one.attempt)].append(one)
        plain = [one for one in handins if not one.people]
        for home, one in _homes(plain, PurePosixPath(), _shared_folders(handins)):
            person = Person(home.name.strip(), home.name.strip())
            students.setdefault((number, home), Student((person,))).attempts[(0,)].append(one)
    return _named(list(students.values()))


def _shared_folders(handins: Sequence[Handin]) -> set[PurePosixPath]:
    """Those that hold a site's students, and those that merely wrap the class."""
    bots = [one.file for one in handins if _is_a_bot(one)]
    files = [one.file for one in handins if one.people or not _NOBODYS.fullmatch(one.file.name)]
    top = _folder_around([*files, *bots])
    stems = {_stem(bot.relative_to(top).parts[0]) for bot in bots}
    names = [stem for stem in stems if not _A_COPY.fullmatch(stem)]
    is_one_students = bots and len(names) < 2 and all(map(NAMES_NOBODY.fullmatch, names))
    wrappers = {*top.parents, top}
    if is_one_students:
        wrappers = set(next((f for f in (top, *top.parents) if _is_a_name(f.name)), top).parents)
    return wrappers | {folder for one in handins if one.people for folder in one.file.parents}


def _homes(
    files: list[Handin], folder: PurePosixPath, shared: set[PurePosixPath]
) -> Iterator[tuple[PurePosixPath, Handin]]:
    """Each file of a folder of students, with a path that ends in its student's name."""
    loose, inner = _parted(files, folder)
    helpers = _helpers_of(filter(_is_a_bot, files))
    loose = [one for one in loose if _is_a_handin(one, helpers)]
    homes = {one: folder / _stem(one.file.name) for one in loose}
    for entry, held in inner.items():
        if entry in shared or _holds_students(entry, held):
            yield from _homes(held, entry, shared)
        elif any(_is_a_bot(one) or one.path not in helpers for one in held):
            homes |= dict.fromkeys(held, entry.with_suffix("") if is_zip(entry) else entry)
    known = set(homes.values())
    for one, home in homes.items():
        owner = folder / _BESIDE_A_NAME.sub("", home.name)  # `ann_report.pdf` is Ann's
        yield owner if owner in known else home, one


def _parted(
    files: list[Handin], folder: PurePosixPath
) -> tuple[list[Handin], dict[PurePosixPath, list[Handin]]]:
    """Those that lie in the folder itself, and those in each of its folders."""
    loose, inner = [], defaultdict(list)
    for one in files:
        first, *rest = one.file.relative_to(folder).parts or ("",)
        if rest or (first and one.is_folder):
            inner[folder / first].append(one)
        elif first:
            loose.append(one)
    return loose, inner


def _holds_students(folder: PurePosixPath, files: list[Handin]) -> bool:
    """As `Tuesday/` does with `Ann/bot.py` and `Ben/bot.py`, and `Ann/` does not with `v2/`."""
    loose, inner = _parted([one for one in files if _is_a_bot(one)], folder)
    people = [entry for entry in inner if _is_a_name(entry.name)]
    return bool(_MANY.fullmatch(folder.name)) or (len(people) > 1 and not loose)


def _is_a_name(name: str) -> bool:
    return not NAMES_NOBODY.fullmatch(name) and not _A_COPY.fullmatch(name)


def _stem(name: str) -> str:
    return re.sub(r"(?i)(?<=.)(\.py)?\.\w+$", "", name)


def _is_a_bot(one: Handin) -> bool:
    return _has(LIKE_A_BOT, one)


def _helpers_of(bots: Iterable[Handin]) -> set[Path]:
    return brought_along(bot.source for bot in bots if bot.source)


def _is_a_handin(one: Handin, helpers: set[Path]) -> bool:
    return _is_a_bot(one) or not (one.path in helpers or _NOBODYS.fullmatch(one.file.name))


def _named(students: list[Student]) -> list[Student]:
    """Namesakes are told apart by their ids, or else by numbers."""
    for student in students:
        student.name = " and ".join(person.name for person in student.people) or "(no name)"
    counts, seen = Counter(student.name for student in students), Counter[str]()
    for student in (student for student in students if counts[student.name] > 1):
        seen[student.name] += 1
        if student.has_a_site:
            student.name += f" ({student.people[0].id})"
        else:
            student.name += f" ({seen[student.name]})"
            student.people = (Person(student.name, student.name),)
    return sorted(students, key=lambda student: student.name.casefold())
