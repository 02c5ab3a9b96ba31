"""What one student's page may show: nothing that names a classmate, or is a classmate's code."""

import builtins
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
from simulator.common.words import snake_case
from simulator.planning.file_names import NAMES_NOBODY

HIDDEN = "[a classmate]"
_TELLING_LINE = 12  # letters, from which a line of code is somebody's
_IN_OUR_WORDS = "timeout", "exit", "crash"


class Privacy:
    """`handins` are the rows of the whole class, and `bots` their recipes by name."""

    def __init__(
        self,
        handin: Mapping[str, Any],
        handins: Sequence[Mapping[str, Any]],
        bots: Mapping[str, Recipe],
    ) -> None:
        others = [row for row in handins if row["file"] != handin["file"]]
        own = (bot := bots.get(handin["strategy"])) and bot.source
        sources = [bots[row["strategy"]].source for row in others if row["strategy"] in bots]
        rivals = [source for source in sources if source]
        self.files: dict[Path, list[str]] = {}  # that are surely this student's, the bot's first
        self._borrows = False
        if own:
            # Beside other hand-ins, or at the top of them all, a helper may be anybody's.
            folder, home = PurePosixPath(handin["file"]).parent, _whole(own.path).parent
            is_shared = not folder.parts or any(_whole(s.path).is_relative_to(home) for s in rivals)
            is_shared |= all(PurePosixPath(row["file"]).is_relative_to(folder) for row in others)
            files = dict(zip(map(_whole, own.paths), own.files.values(), strict=True))
            for path in sorted(files, key=lambda path: path != _whole(own.path)):
                is_the_bot = str(path).startswith(str(_whole(own.path)))  # or a notebook's cell
                if is_the_bot or (path.is_relative_to(home) and not is_shared):
                    self.files[path] = _lines(files[path])
            self._borrows = bool(handin["file"]) and len(self.files) < len(files)
        known = {line.strip() for lines in self.files.values() for line in lines}
        lines = {line.strip() for s in rivals for line in _lines(s.files[s.path.name])} - known
        self._lines = [" ".join(line.split()) for line in lines if len(line) >= _TELLING_LINE]
        mine = _names(handin, handins, bots)
        names = mine.union(*(_names(row, handins, bots) for row in others))
        # The longest first, so that `Ann Lee` is one name though there is also an `Ann`.
        self._mine = "|".join(map(_pattern, mine)) or "(?!)"
        self._names = "|".join(map(_pattern, sorted(names, key=lambda n: (-len(n), n)))) or "(?!)"

    def without_names(self, text: str) -> str:
        def shown(found: re.Match[str]) -> str:
            return found[0] if re.fullmatch(self._mine, found[0], re.I) else HIDDEN

        return re.sub(rf"(?i)(?<![^\W_])(?:{self._names})(?![^\W_])", shown, _normal(text))

    def told(self, fault: Fault) -> Fault:
        """A message can quote whatever the bot has read, so it may be cut down to its kind."""
        message = fault.message
        is_quoting = self._borrows or any(line in message for line in self._lines)
        if is_quoting and fault.kind not in _IN_OUR_WORDS:
            name = re.match(r"\w*", message)[0]  # type: ignore[index]
            is_pythons = isinstance(getattr(builtins, name, None), type)
            message = name if is_pythons else "it failed"
            message = (
                "it gave an answer that is not allowed" if fault.kind == "illegal" else message
            )
            message += ". The rest is left out, as it may quote a file that is not yours"
        return replace(fault, message=self.without_names(message), file=str(_whole(fault.file)))


def _whole(path: Path | str) -> Path:
    return Path(os.path.normpath(Path(path).absolute()))


def _lines(content: bytes) -> list[str]:
    return [line.decode("utf-8-sig", "replace") for line in content.splitlines()]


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
    """That of its entrant, unless it is only a class's, and that of its folder or file."""
    name = row.get("student") or row["strategy"] or ""
    stem = re.sub(r"(\.[A-Za-z]\w{1,4})+$", "", "".join(own_path(row, handins)[:1]))
    is_of_a_class = name in bots and name == snake_case(bots[name].call.name)
    names = {stem, re.split(r"_\d{4}", stem)[0], "" if is_of_a_class else name}
    return {one for one in names if one.strip(" ,_") and not NAMES_NOBODY.fullmatch(one)}


def _pattern(name: str) -> str:
    """It finds `Lee, Ann` as `ann_lee` too, and leaves Python's `max(` though there is a Max."""
    words = [re.escape(word) for word in re.split(r"[\s,_]+", _normal(name)) if word]
    orders = dict.fromkeys(r"[\W_]*".join(order) for order in (words, words[::-1]))
    return f"(?:{'|'.join(orders)})" + r"(?!\()" * hasattr(builtins, name.lower())
