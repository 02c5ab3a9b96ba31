"""What became of each file in `load`, so that no hand-in vanishes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from simulator.bots.faults import Fault
from simulator.bots.loading.sources import Source
from simulator.bots.loading.survey import A_GAME
from simulator.bots.notebooks import is_notebook, place_in
from simulator.common.words import legible
from simulator.games.families import FAMILIES, HANDICAPS
from simulator.planning.catalog import Catalog, brought_along, seems_a_bot
from simulator.planning.handins import Handin, from_here
from simulator.planning.sites import Person

ENTERED, NO_BOT, NOT_READ = "entered", "no_bot", "not_read"
_MOST_TOLD = 30


class Receipt(NamedTuple):
    handin: Handin
    status: str
    strategy: str | None = None  # the entrant that it gave
    message: str | None = None  # why it gave none
    line: int | None = None
    people: tuple[Person, ...] = ()  # with `names: student`
    note: str = ""  # on which of a student's files counts


def receipts_of(
    catalog: Catalog, entered: Iterable[tuple[str, Source | None]], in_use: Iterable[Source | None]
) -> Iterator[Receipt]:
    """`in_use` is what plays without being entered: the game, a handicap, a bot to beat."""
    entrants = [(name, source) for name, source in entered if source]
    used = [source for source in in_use if source]
    accounted_for = {source.path for source in used}
    playing = [*used, *(source for _, source in entrants)]
    helpers = brought_along(map(catalog.completed, playing)) - accounted_for
    folders = Counter(path.parent for path in {source.path for _, source in entrants})
    for handin in catalog.handins:
        if names := [name for name, source in entrants if source.path == handin.path]:
            yield from (Receipt(handin, ENTERED, name) for name in names)
        elif handin.path in helpers:
            # Among several students' files, it may be a classmate's hand-in.
            if handin.source and seems_a_bot(handin.source) and folders[handin.path.parent] > 1:
                why = "another file imports it, so it is taken for a helper. To enter it, name it"
                yield Receipt(handin, NOT_READ, None, f"{why} in `strategies`.")
        elif handin.path not in accounted_for:
            yield unentered(handin, catalog)


def less_what_was_read(receipts: Iterable[Receipt], played: Iterable[Source]) -> list[Receipt]:
    """A helper or a file of data may come to light only as its bot plays."""
    read = brought_along(played)
    return [
        one
        for one in receipts
        if one.strategy
        or one.handin.path not in read
        or (one.handin.source and seems_a_bot(one.handin.source))
    ]


def left_out(receipts: Iterable[Receipt]) -> list[str]:
    """A sentence for each of the first few that gave no entrant."""
    missing = [(legible(from_here(str(r.handin.path))), r.message) for r in receipts if r.message]
    lines = [f"{file} is left out: {why}" for file, why in missing[:_MOST_TOLD]]
    if more := len(missing) - len(lines):
        lines.append(f"So are {more:,} more. The `handins` table lists them all.")
    return lines


def doubles_in(loads: Sequence[Sequence[Handin]]) -> Iterator[str]:
    """Warnings of names that a reader cannot tell apart."""
    for handins in loads:
        paths = Counter(one.file for one in handins)
        spellings = {*paths, *(folder for path in paths for folder in path.parents)}
        alike = Counter(str(p.parent / re.sub(r"\s+(\.\w+)?$", r"\1", p.name)) for p in spellings)
        for path in (path for path, count in paths.items() if count > 1):
            yield f"Warning: `{path}` is in the zip {paths[path]} times."
        for name in sorted(name for name, count in alike.items() if count > 1):
            yield f"Warning: `{name}` is there twice, but for a space at the end of its name."


def unentered(handin: Handin, catalog: Catalog) -> Receipt:
    if not (source := handin.source):
        return Receipt(handin, NO_BOT if handin.is_folder else NOT_READ, None, handin.problem)
    classes, kind = catalog.surveyed(source), catalog.kind
    if classes is None or isinstance(classes, Fault) or catalog.bots_in([source], kind.under_all):
        return Receipt(handin, NOT_READ, None, "`strategies` does not name it.")
    base = FAMILIES[kind.under_all[0]].base.__name__
    if bots := [cls for cls in classes if cls.family not in (A_GAME, HANDICAPS.name)]:
        name, other = bots[0].class_name, FAMILIES[bots[0].family].title
        message = f"`{name}` plays {other}, not {kind.title}. Subclass {base}."
        line = _line_of(source, rf"class {name}\b")
        return Receipt(handin, NO_BOT, None, *_placed(source, message, line))
    if classes:
        return Receipt(handin, NO_BOT, None, f"it holds a {classes[0].family}, and no bot.")
    return Receipt(handin, NO_BOT, None, *why_no_bot(source, base))


def why_no_bot(source: Source, base: str) -> tuple[str, int | None]:
    """For a file that imports and has no class of ours: the cause with its cure, and a line."""
    return _placed(source, *_why_no_bot(source, base))


def _placed(source: Source, message: str, line: int | None) -> tuple[str, int | None]:
    if not line or not is_notebook(source.path):
        return message, line
    cell, line = place_in(source.path.name, source.files[source.path.name], line)
    return f"in {cell}: {message}", line


def _why_no_bot(source: Source, base: str) -> tuple[str, int | None]:
    if not _line_of(source, r"\S"):
        return "the file is empty.", None
    if line := _line_of(source, r"^class _\w*\(\w*Strategy"):
        return "a class whose name begins with `_` is not entered. Rename it.", line
    if line := _line_of(source, r"^[ \t]+class \w+\(\w*Strategy"):
        return "the class is not at the top level of its file. Move it to the left margin.", line
    if _line_of(source, r"def should_roll\(self") and (line := _line_of(source, r"^class \w")):
        cure = f"Write `class Name({base}):`, with `from simulator import {base}` at the top."
        return f"its class is not a subclass of {base}. {cure}", line
    cure = f"Write a subclass of {base}, or a function `should_roll(turn)` at the left margin."
    return f"nothing in it is a bot. {cure}", _line_of(source, r"(?i)def \w*roll")


def _line_of(source: Source, pattern: str) -> int | None:
    lines = enumerate(source.files[source.path.name].splitlines(), 1)
    return next((n for n, line in lines if re.search(pattern, line.decode(errors="replace"))), None)
