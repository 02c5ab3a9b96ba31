"""How each course site names what it exports, and where it says who handed that in."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import yaml

from simulator.bots.loading.sources import is_python
from simulator.common.words import legible
from simulator.errors import InputError


class Person(NamedTuple):
    name: str
    id: str


def _in_the_name(found: re.Match[str], notes: str) -> list[Person]:
    return [Person(found.groupdict().get("name") or found["id"], found["id"])]


def _in_the_receipt(found: re.Match[str], notes: str) -> list[Person]:
    """A title and a user's name may both hold `_`, so only the receipt can part them."""
    stated = re.match(r"[^:\n]*: *(.*) \((.+)\)\s*\n", f"{notes}\n")
    return [Person(*stated.groups())] if stated else _in_the_name(found, notes)


def _in_the_metadata(found: re.Match[str], notes: str) -> list[Person]:
    # The whole file can take a minute to parse, with each autograder's output in it.
    entry = re.search(rf"(?m)^{found['id']}:.*\n([ \t].*\n|\r?\n)*", f"{notes}\n")
    try:
        listed = entry and yaml.load(entry[0], yaml.BaseLoader)[found["id"]][":submitters"]
        people = [
            Person(one[":name"], one.get(":sid") or one.get(":email") or found["id"])
            for one in listed or ()
        ]
    except (yaml.YAMLError, LookupError, TypeError):
        problem = f"submission_metadata.yml is damaged at `{found['id']}`"
        raise InputError(f"{problem}. Export the submissions again.") from None
    return people or _in_the_name(found, notes)


class Site(NamedTuple):
    """`pattern` matches a file or a folder, after its parent's name and a slash.

    Its groups are the student's `name` and `id`, and what tells one `attempt` from the next. A site
    that renames files puts `home` before each file's `own` name, and may give them an `order`.
    """

    title: str
    pattern: str
    id_column: str  # of its grade book
    notes: str = ""  # a file of the site's beside the match, with the groups in braces
    people: Callable[[re.Match[str], str], list[Person]] = _in_the_name
    needs_notes: bool = False
    is_vague: bool = False  # so that a student's own file may match by chance


SITES = (
    Site(
        "Moodle",
        r".*/(?P<home>(?P<name>.+?)_(?P<id>\d+))_assignsubmission_[a-z]+_?(?P<own>.*)",
        "Identifier",
    ),
    Site(
        "Blackboard",
        r".*/(?P<home>.+_(?P<id>[^_]+)_attempt_(?P<attempt>\d{4}(-\d\d){5}))(\.txt|_(?P<own>.+))",
        "Username",
        "{home}.txt",
        _in_the_receipt,
    ),
    Site(
        "Canvas",
        r".*/(?P<home>(?P<name>.*?)(_LATE|_late)?_(?P<id>\d+))"
        r"_((?P<order>[1-9]\d*)_(?P<own>.+)|(text|link)\.html)",
        "ID",
        is_vague=True,
    ),
    Site(
        "Gradescope",
        r".*/(?P<id>submission_(?P<attempt>\d+))",
        "SID",
        "submission_metadata.yml",
        _in_the_metadata,
        needs_notes=True,
    ),
    Site(
        "GitHub Classroom",
        r"(?P<title>.+)-submissions(\.zip)?/(?P=title)-(?P<id>.+)",
        "github_username",
    ),
)


class Mark(NamedTuple):
    """What a site has written into a name."""

    site: Site
    found: re.Match[str]
    notes: Path | None

    def part(self, group: str) -> str:
        return self.found.groupdict().get(group) or ""

    @property
    def order(self) -> int:
        return int(self.part("order") or 0)

    @property
    def own_name(self) -> str:
        """Of a file that the site has renamed. Canvas makes a second `bot.py` into `bot-1.py`."""
        own = self.part("own")
        return re.sub(r"(?<=.)-\d+(?=(\.[^.]+)?$)", "", own) if self.order else own

    def people(self) -> tuple[Person, ...]:
        notes = self.notes.read_text("utf-8-sig", "replace") if self.notes else ""
        people = self.site.people(self.found, notes)
        return tuple(Person(*(legible(text).strip() for text in one)) for one in people)


def marks_among(names: Mapping[Path, str], folder: str, holds_all: bool) -> dict[Path, Mark]:
    """Of a folder's entries. One name may look like a site's by chance, so most of them must."""
    beside = {name: entry for entry, name in names.items()}
    found = {entry: _mark_on(name, folder, beside) for entry, name in names.items()}
    marks = {entry: mark for entry, mark in found.items() if mark}
    others = [entry for entry in names.keys() - marks if entry.is_dir() or is_python(entry)]
    is_a_class = holds_all or len({mark.part("id") for mark in marks.values()}) > 1
    # A site gives each file its own number, unlike the date in `pig_2026_10_ann.py`.
    numbered = {names[e]: (mark.part("id"), mark.order) for e, mark in marks.items() if mark.order}
    are_apart = len(set(numbered.values())) == len(numbered)
    if is_a_class and are_apart and len(marks) >= len(others):
        return marks
    return {entry: mark for entry, mark in marks.items() if not mark.site.is_vague}


def _mark_on(name: str, parent: str, beside: Mapping[str, Path]) -> Mark | None:
    for site in SITES:
        if found := re.fullmatch(site.pattern, f"{parent}/{name}"):
            notes = beside.get(site.notes.format_map(found.groupdict()))
            if notes or not site.needs_notes:
                return Mark(site, found, notes)
    return None
