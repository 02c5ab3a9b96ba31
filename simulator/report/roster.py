"""A course site's grade book, with each student's result added and every other byte as it was."""

import codecs
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from simulator.common.files import encoding_of
from simulator.common.words import folded, legible
from simulator.errors import InputError
from simulator.planning.sites import SITES

Row = dict[str, Any]  # a student of the run, or a line of the roster by its folded headings
ADDED = ["status", "rank", "win_rate"]
_AS_THEY_ARE = "surrogateescape"  # for bytes of an unknown encoding
_QUOTED = r'"(?:[^"]|"")*"'
_IDS = [*(folded(site.id_column) for site in SITES), "studentid", "userid"]
_OTHER_IDS = re.compile(r".*(id|idnumber|identifier|username|login|mail|mailaddress)")
_NAMES = "student", "fullname", "name", "studentname", "identifier"
_FIRST, _LAST = ("firstname", "givenname"), ("lastname", "surname", "familyname")


def with_results(
    file: Path, students: pl.DataFrame, decimal_comma: bool, notice: Callable[[str], None]
) -> bytes:
    content = _read(file)
    # Python's `utf-16` would write it back in this machine's byte order.
    encoding = "utf-16-be" if content.startswith(codecs.BOM_UTF16_BE) else encoding_of(content)
    text = content.decode(encoding, _AS_THEY_ARE)
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    first_line = re.split(r"[\r\n]", re.sub(_QUOTED, "", text))[0]
    separator = max(",;\t", key=first_line.count)
    lines = list(_lines(text.removeprefix(mark), separator))
    header, *body = [cells for cells, _ in lines if any(map(_value, cells))] or [[]]
    titles = list(map(_value, header))
    rows = [dict(zip(map(folded, titles), map(_value, cells), strict=False)) for cells in body]
    if not any(_OTHER_IDS.fullmatch(t) or t in _NAMES + _LAST for t in map(folded, titles)):
        cure = "In its first line, head the students' column `Name` or `ID`."
        raise InputError(f"{file} has no column of names or of ids. {cure}")
    taken = [title for title in ADDED if title in titles]
    if taken and taken != ADDED:  # all three are from an earlier export
        raise InputError(f"{file} has a column `{taken[0]}` of its own. Rename that column.")

    width = max(map(len, [header, *body]))
    if not taken:
        header += [""] * (width - len(header)) + ADDED
        width = len(header)
    for cells in (header, *body):
        cells += [""] * (width - len(cells))
    places = [list(map(_value, header)).index(title) for title in ADDED]
    for cells, result in zip(body, _results(rows, students.to_dicts(), notice), strict=True):
        for place, title in zip(places, ADDED, strict=True):
            value = "" if result.get(title) is None else str(result[title])
            cells[place] = (
                f'"{value.replace(".", ",")}"' if decimal_comma and "." in value else value
            )
    text = mark + "".join(separator.join(cells) + end for cells, end in lines)
    return text.encode(encoding, _AS_THEY_ARE)


def _read(file: Path) -> bytes:
    try:
        content = file.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}.") from None
    if content.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{file} is a workbook. Export the grade book as CSV.")
    return content


def _lines(text: str, separator: str) -> Iterator[tuple[list[str], str]]:
    """The cells of each line with their quotes, which `csv` would drop, and the line's end."""
    cells = []
    for cell, end in re.findall(rf"((?:{_QUOTED})?[^{separator}\r\n]*)(\r\n|.|\n|\Z)", text):
        cells.append(cell)
        if end != separator:
            yield cells, end
            cells = []


def _value(cell: str) -> str:
    return (cell[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, cell) else cell).strip()


def _paired(
    rows: list[Row], students: list[Row], column: str
) -> tuple[dict[int, int], set[int], set[int]]:
    """Each row's student, if the two fit nobody else. Then the rows and students in doubt."""
    ways: list[tuple[Callable[[Row], set[str]], Callable[[Row], set[str]]]] = [
        (lambda student: {student["id"].casefold()}, lambda row: _ids_in(row, column)),
        (_own_id, _other_ids),
        (lambda student: _exactly(student["student"]), lambda row: _exactly(_name_in(row))),
        (lambda student: _loosely(student["student"]), lambda row: _loosely(_name_in(row))),
    ]
    pairs: dict[int, int] = {}
    unsure_rows, unsure_students = set[int](), set[int]()
    for of_student, of_row in ways:
        theirs, ours = list(map(of_row, rows)), list(map(of_student, students))
        fits = [(r, s) for r, row in enumerate(theirs) for s, one in enumerate(ours) if row & one]
        for r, s in fits:
            if s in pairs.values():
                continue
            rivals = [fit for fit in fits if r == fit[0] or s == fit[1]]
            if len(rivals) == 1 and r not in {*pairs, *unsure_rows} and s not in unsure_students:
                pairs[r] = s
            else:
                unsure_rows.add(r)
                unsure_students.add(s)
    return pairs, unsure_rows, unsure_students


def _results(rows: list[Row], students: list[Row], notice: Callable[[str], None]) -> list[Row]:
    """For each line of the roster."""
    ids = {student["id"].casefold() for student in students}
    column = max(_IDS, key=lambda title: sum(bool(ids & _ids_in(row, title)) for row in rows))
    pairs, unsure_rows, unsure_students = _paired(rows, students, column)
    results: list[Row] = []
    listed = {one for row in rows for one in _ids_in(row, column)}
    for r, row in enumerate(rows):
        name, own_id = _name_in(row), row.get(column) or min(_other_ids(row), default="")
        if r in pairs:
            results.append(student := students[pairs[r]])
            if _is_at_odds(student, row, rows, column if ids & listed else ""):
                whose = _called(student["student"], student["id"])
                notice(f"Check this match: {_called(name, own_id)} has the result of {whose}")
        elif not own_id and folded(name) in ("", "pointspossible"):  # Canvas's lines of settings
            results.append({})
        else:
            results.append({"status": "unmatched" if r in unsure_rows else "no_handin"})
            what = "Not sure which hand-in is theirs" if r in unsure_rows else "No hand-in"
            notice(f"{what}: {_called(name, own_id)}")
    for s, student in enumerate(students):
        if s not in pairs.values():
            what = "Not sure whose this is" if s in unsure_students else "Not in the roster"
            notice(f"{what}: {_called(student['student'], student['id'])}, {student['file']}")
    return results


def _is_at_odds(student: Row, row: Row, rows: list[Row], column: str) -> bool:
    """Whether the id or the name is another's. `column` is that in which ids were found."""
    ids = _ids_in(row, column)
    if ids and not _own_id(student) and student["id"].casefold() not in ids:
        return True
    spellings = _loosely(student["student"])
    namesakes = [one for one in rows if spellings & _loosely(_name_in(one))]
    return bool(namesakes) and row not in namesakes and student["id"] != student["student"]


def _called(name: str, own_id: str) -> str:
    return legible(f"{name} ({own_id})" if name and own_id not in ("", name) else name or own_id)


def _ids_in(row: Row, column: str) -> set[str]:
    """Moodle writes `Participant 4006831`, in the teacher's language."""
    cell = row.get(column, "").casefold()
    is_moodles = column in ("identifier", "id") and re.fullmatch(r"\D{6,}\d+", cell)
    return {cell, re.sub(r"\D", "", cell) if is_moodles else ""} - {""}


def _own_id(student: Row) -> set[str]:
    """A site's number means something only in its own column, unlike a folder's name."""
    is_general = student["id"] == student["student"] or "@" in student["id"]
    return {student["id"].casefold()} if is_general else set()


def _other_ids(row: Row) -> set[str]:
    return {cell.casefold() for title, cell in row.items() if cell and _OTHER_IDS.fullmatch(title)}


def _name_in(row: Row) -> str:
    whole, first, last = (next(filter(None, map(row.get, t)), "") for t in (_NAMES, _FIRST, _LAST))
    return f"{first} {last}".strip() or whole


def _words(name: str) -> list[str]:
    """With the surname last, also of `Lee, Ann`, and less the number that parts namesakes."""
    last, _, first = re.sub(r" \(\d+\)$", "", legible(name)).casefold().partition(",")
    return re.findall(r"[^\s,._]+", f"{first} {last}")


def _exactly(name: str) -> set[str]:
    return {" ".join(_words(name))} - {""}


def _loosely(name: str) -> set[str]:
    """Without accents or gaps, from any word on, as Canvas writes `leeann`."""
    name = re.sub(r" \(\d+\)$", "", name)  # which tells apart two folders of one name
    words = _words(re.sub("[\u0300-\u036f'\u2019-]", "", unicodedata.normalize("NFKD", name)))
    return {"".join(words[start:] + words[:start]) for start in range(len(words))}
