"""Data files that a bot's code points to, though a run may never open them.

`feedback` plays other tables, and a broken bot opens nothing. A spare is copied with its bot and is
no hand-in. It decides nothing until it is read, since it may as well be the bot's own log.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

_NO_DATA = re.compile(r"(?i)(readme|[._]).*|.*\.(py|ipynb|pdf|md|docx?|zip)\b.*")
_PLACEHOLDER = re.compile(r"\{[^}]*\}|%\w*?[a-z]|\*")
_WORD = re.compile(r"[^\W\d_]+")
_MARKS_OF_A_MADE_FOLDER = ("run.json", "bots"), (".lock",), ("pyvenv.cfg",)


def is_made(folder: Path) -> bool:
    """By Python, or by a run."""
    return folder.name == "__pycache__" or any(
        all(os.access(folder / name, os.F_OK) for name in names)
        for names in _MARKS_OF_A_MADE_FOLDER
    )


def spares_of(bot: Path, texts: Iterable[str], is_own_folder: bool) -> tuple[str, ...]:
    """By path from the bot's folder. `texts` are the strings in its code."""
    names = (text for text in texts if not re.search(r"\s", text))
    pieces = {piece for name in names for piece in _PLACEHOLDER.split(name)}
    words = {word for piece in pieces for word in _WORD.findall(piece)}
    endings = {Path(f"x{piece}").suffix for piece in pieces if not piece[:1].isalnum()} - {""}

    def is_spelled(name: str) -> bool:
        """As `limit_2` is by `f"limit_{players}"`, and as the bot's own name is."""
        rest = re.sub(rf"^{re.escape(bot.stem)}(?![^\W_])", "", name)
        return bool(_WORD.search(name)) and words.issuperset(_WORD.findall(rest))

    found = []
    for folder, inner, files in os.walk(bot.parent):
        place = Path(folder).relative_to(bot.parent)
        is_named = bool(place.parts) and is_spelled(place.parts[0])
        is_a_classmates = place.parts and not is_own_folder and any(".py" in f for f in files)
        if is_a_classmates or (place.parts and is_made(Path(folder))):
            inner.clear()
            continue
        inner[:] = [
            f for f in inner if f[0] != "." and (is_own_folder or is_named or is_spelled(f))
        ]
        for file in (place / name for name in files if not _NO_DATA.fullmatch(name)):
            signs = [is_own_folder, is_named, file.suffix in endings]
            if signs.count(True) > 1 or (is_spelled(file.stem) and is_spelled(file.name)):
                found.append(file.as_posix())
    return tuple(sorted(found))
