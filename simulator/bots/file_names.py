"""`names: file`. A name follows from a hand-in's own folder, so that a late one renames nobody."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from simulator.bots.handins import Handin

_MOODLES = re.compile(r".*_assignsubmission_.*")
_SAYS_NOTHING = re.compile(r"src|source|code|bots?|strategies|python|submission.*", re.I)


def names_by_file(loads: Sequence[Sequence[Handin]], bots: set[Path]) -> dict[Path, str]:
    """For each Python file, of which `bots` seem to hold one. Of two, the older keeps a name."""
    wishes = []
    for handins in loads:
        held = Counter(folder for h in handins if h.path in bots for folder in h.file.parents)
        for handin in (handin for handin in handins if handin.source):
            own = Counter(() if handin.path in bots else handin.file.parents)
            wishes.append((handin, _wished(handin.file, held + own)))
    names: dict[Path, str] = {}
    for handin, wish in sorted(wishes, key=lambda w: (w[0].path not in bots, w[0].arrived)):
        longer = ("/".join(handin.path.parts[-n:]) for n in range(len(handin.file.parts) + 1, 9))
        choices = [wish, str(handin.file), *longer]
        names[handin.path] = next((name for name in choices if name not in names.values()), wish)
    return names


def _wished(file: PurePosixPath, held: Counter[PurePosixPath]) -> str:
    """`held` is how many bots' files each folder holds."""
    if not (home := _home(file)).parts:
        return file.stem
    name = re.sub(r"(?i)\.zip$", "", home.name)
    if held[home] == 1:
        return name
    is_a_students = held[home] == 2 < held[PurePosixPath()] or _MOODLES.fullmatch(home.name)
    return f"{name}/{file.stem}" if is_a_students else file.stem


def _home(file: PurePosixPath) -> PurePosixPath:
    """The folder that is likeliest to bear the student's name."""
    folders = list(reversed(file.parents))
    for folder in folders:
        if _MOODLES.fullmatch(folder.name):
            return folder
        if folder.suffix.lower() == ".zip":
            is_named = len(folder.parts) == 1 or re.search(r"_\d+_", folder.name)  # as by Canvas
            return folder if is_named else folder.parent
    telling = (f for f in file.parents if len(f.parts) < 2 or not _SAYS_NOTHING.fullmatch(f.name))
    return next(telling)
