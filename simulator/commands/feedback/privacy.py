"""What one student's page may show: nothing that names a classmate, or is a classmate's code."""

import ast
import builtins
import keyword
import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any

from simulator.bots.faults import Fault
from simulator.bots.loading.recipe import Recipe
from simulator.bots.loading.sources import NEVER_HELPERS, Source, parsed
from simulator.common.words import snake_case
from simulator.games.families import FAMILIES
from simulator.planning.file_names import NAMES_NOBODY

HIDDEN = "[a classmate]"
_TELLING_LINE = 12  # letters, from which a line of code is somebody's
_IN_OUR_WORDS = "timeout", "exit", "crash"
_AROUND_A_FOLDER = "/", "\\", "'", '"'
# Somebody may be called Max, Will or `total`. Spelled just so, these are words and not names.
_WORDS = {
    *dir(builtins),
    *keyword.kwlist,
    *NEVER_HELPERS,
    *(field for family in FAMILIES.values() for field in dir(family.turn)),
    *("turn", "self", "roll", "bank", "a", "an", "do", "he", "no", "so", "to"),
    *("will", "may", "win", "chance", "chase", "hope", "mark", "max", "page"),
}


class Privacy:
    """`handins` are the rows of the whole class, and `bots` their recipes by name."""

    def __init__(
        self,
        handin: Mapping[str, Any],
        handins: Sequence[Mapping[str, Any]],
        bots: Mapping[str, Recipe],
    ) -> None:
        others = [row for row in handins if row["file"] != handin["file"]]
        sources = [bots[row["strategy"]].source for row in others if row["strategy"] in bots]
        rivals = [source for source in sources if source]
        self.files: dict[Path, list[str]] = {}  # that are surely this student's, the bot's first
        self._borrows = False
        bot = bots.get(handin["strategy"])
        if bot and bot.source:
            self.files = _own_files(handin, bot.source, others, rivals)
            self._borrows = bool(handin["file"]) and len(self.files) < len(_files_of(bot.source))
        known = {line.strip() for lines in self.files.values() for line in lines}
        lines = {line.strip() for s in rivals for line in _lines(s.files[s.path.name])} - known
        self._lines = [" ".join(line.split()) for line in lines if len(line) >= _TELLING_LINE]
        code = "\n".join(next(iter(self.files.values()), []))
        imports = " ".join(re.findall(r"(?m)^\s*(?:import|from) +(.*?)(?: import |#|$)", code))
        imported = set(re.findall(r"\w+", imports)) - NEVER_HELPERS
        self._words = _WORDS - imported
        self._variables = set() if self._borrows else _words_in_names(code) - imported
        mine = _names(handin, handins, bots)
        names = mine.union(*(_names(row, handins, bots) for row in others))
        # The longest first, so that `Ann Lee` is one name though there is also an `Ann`.
        self._mine = "|".join(map(_pattern, mine)) or "(?!)"
        self._names = "|".join(map(_pattern, sorted(names, key=lambda n: (-len(n), n)))) or "(?!)"

    def without_names(self, text: str) -> str:
        def shown(found: re.Match[str]) -> str:
            before, after = found.string[: found.start()], found.string[found.end() :]
            may_be_a_folder = before.endswith(_AROUND_A_FOLDER) and after.startswith(
                _AROUND_A_FOLDER
            )
            words = self._variables if may_be_a_folder else self._variables | self._words
            is_a_word = found[0] in words and not after.startswith(".py")
            return found[0] if is_a_word or re.fullmatch(self._mine, found[0], re.I) else HIDDEN

        return re.sub(rf"(?i)(?<![^\W_])(?:{self._names})(?![^\W_])", shown, _normal(text))

    def told(self, fault: Fault) -> Fault:
        """A message can quote whatever the bot has read, so it may be cut down to its kind."""
        message = fault.message
        is_quoting = self._borrows or any(line in message for line in self._lines)
        if is_quoting and fault.kind not in _IN_OUR_WORDS:
            name = re.split(r"\W", message)[0]
            if fault.kind == "illegal":
                message = "it gave an answer that is not allowed"
            else:
                message = name if isinstance(getattr(builtins, name, None), type) else "it failed"
            message += ". The rest is left out, as it may quote a file that is not yours"
        return replace(fault, message=self.without_names(message), file=str(_whole(fault.file)))


def _own_files(
    handin: Mapping[str, Any], own: Source, others: list[Mapping[str, Any]], rivals: list[Source]
) -> dict[Path, list[str]]:
    """Beside other hand-ins, or at the top of them all, a helper may be anybody's."""
    handed_in, bot_file = PurePosixPath(handin["file"]), _whole(own.path)
    is_shared = any(_whole(rival.path).is_relative_to(bot_file.parent) for rival in rivals)
    if own.path.name == handed_in.name:  # or a site says whose each is
        is_shared |= all(PurePosixPath(r["file"]).is_relative_to(handed_in.parent) for r in others)
    files, found = _files_of(own), {}
    for path in sorted(files, key=lambda path: path != bot_file):
        is_the_bot = str(path).startswith(str(bot_file))  # or a notebook's cell
        if is_the_bot or (path.is_relative_to(bot_file.parent) and not is_shared):
            found[path] = _lines(files[path])
    return found


def _files_of(source: Source) -> dict[Path, bytes]:
    return dict(zip(map(_whole, source.paths), source.files.values(), strict=True))


def _whole(path: Path | str) -> Path:
    return Path(os.path.normpath(Path(path).absolute()))


def _lines(content: bytes) -> list[str]:
    return [line.decode("utf-8-sig", "replace") for line in content.splitlines()]


def _words_in_names(code: str) -> set[str]:
    """Those that its variables, attributes and functions are made of."""
    nodes = ast.walk(parsed(code))
    names = (getattr(node, part, "") for node in nodes for part in ("id", "attr", "arg", "name"))
    return {word for name in names if name for word in name.split("_")}


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def own_path(handin: Mapping[str, Any], handins: Sequence[Mapping[str, Any]]) -> tuple[str, ...]:
    """Its path less the folders that hold the whole class, so that it starts with its student."""
    parts = PurePosixPath(handin["file"]).parts
    folders = zip(*(PurePosixPath(row["file"]).parts[:-1] for row in handins), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, folders)))
    return parts[shared:]


def _names(
    row: Mapping[str, Any], handins: Sequence[Mapping[str, Any]], bots: Mapping[str, Recipe]
) -> set[str]:
    """Its students' names and ids, its entrant's unless that is only a class's, and its file's."""
    name = row["strategy"] or ""
    stem = re.sub(r"(\.[A-Za-z]\w{1,4})+$", "", "".join(own_path(row, handins)[:1]))
    is_of_a_class = name in bots and name == snake_case(bots[name].call.name)
    names = {stem, re.split(r"_\d{4}", stem)[0], "" if is_of_a_class else name}
    names |= {one[key] for one in row["people"] for key in ("student", "id")}
    # A short number is likelier a part of the student's code than somebody's id.
    return {
        n for n in names if not re.fullmatch(r"[ ,_]*|\d{,4}", n) and not NAMES_NOBODY.fullmatch(n)
    }


def _pattern(name: str) -> str:
    """It finds `Lee, Ann` as `ann_lee` too."""
    words = [re.escape(word) for word in re.split(r"[\s,_]+", _normal(name)) if word]
    orders = dict.fromkeys(r"[\W_]*".join(order) for order in (words, words[::-1]))
    return f"(?:{'|'.join(orders)})"
