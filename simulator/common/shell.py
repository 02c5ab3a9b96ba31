"""Commands for the user to paste."""

import re
import shlex
import sys
from pathlib import PurePath


def command_line(*words: object) -> str:
    """One spelling for sh, cmd and PowerShell where there is one, or else this system's."""
    return " ".join(_quoted(w.as_posix() if isinstance(w, PurePath) else str(w)) for w in words)


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w./:=+-]+", word):
        return word
    if not re.search(r'[$`"!\\]', word):
        return f'"{word}"'
    if sys.platform != "win32":
        return shlex.quote(word)
    if re.search(r'[$`"]', word):  # PowerShell reads these even between double quotes
        return "'{}'".format(word.replace("'", "''"))
    return '"{}"'.format(re.sub(r"(\\+)$", r"\1\1", word))
