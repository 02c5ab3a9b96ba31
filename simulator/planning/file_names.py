"""`names: file`. A name follows from a hand-in's own folder, so that a late one renames nobody."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from simulator.common.words import legible
from simulator.planning.archives import is_zip
from simulator.planning.handins import Handin

_MOODLES = re.compile(r".*_assignsubmission_.*")
NAMES_NOBODY = re.compile(
    r"(?i)((my|pig|greedy|farkle|dice|bots?|strateg(y|ies)|player|main|src|source|code|python"
    r"|project|assignment|homework|hw|lab|solution|final|new|old|copy|version|v)[\W\d_]*)+"
)


def names_by_file(loads: Sequence[Sequence[Handin]], bots: set[Path]) -> dict[Path, str]:
    """For each Python file, of which `bots` seem to hold one. Of two, the older keeps a name."""
    wishes = []
    for handins in loads:
        held = Counter(folder for h in handins if h.path in bots for folder in h.file.parents)
        for handin in (handin for handin in handins if handin.source):
            own = Counter(() if handin.path in bots else handin.file.parents)
            wishes.append((handin, _wished(handin.file, held + own)))
    names: dict[str, Path] = {}
    for handin, wish in sorted(wishes, key=lambda w: (w[0].path not in bots, w[0].arrived)):
        parts = [legible(part) for part in handin.path.parts]
        longer = ("/".join(parts[-n:]) for n in range(len(handin.file.parts) + 1, len(parts) + 1))
        choices = (name for name in (wish, str(handin.file), *longer) if name not in names)
        names[next(choices, str(handin.path))] = handin.path
    return {path: name for name, path in names.items()}


def _wished(file: PurePosixPath, held: Counter[PurePosixPath]) -> str:
    """`held` is how many bots' files each folder holds."""
    if not (home := _home(file, held)).parts:
        return file.stem
    name = home.stem if is_zip(home) else home.name
    if held[home] == 1:
        return name
    # Otherwise it may be the folder that wraps the whole class, whose name says nothing.
    is_a_students = len(home.parts) > 1 or is_zip(home) or _MOODLES.fullmatch(home.name)
    return (
        f"{name}/{file.stem}" if is_a_students or NAMES_NOBODY.fullmatch(file.stem) else file.stem
    )


def _home(file: PurePosixPath, held: Counter[PurePosixPath]) -> PurePosixPath:
    """The folder that is likeliest to bear the student's name."""
    marked = (f for f in reversed(file.parents) if _MOODLES.fullmatch(f.name) or is_zip(f))
    home = next(marked, file.parent)
    while len(home.parts) > 1 and held[home.parent] == held[home]:
        if not is_zip(home) and not NAMES_NOBODY.fullmatch(home.name):
            break
        home = home.parent
    return home
