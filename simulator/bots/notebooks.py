"""A notebook as Python. Each cell is compiled as a file of its own, so a fault names its cell."""

import ast
import json
import re
import warnings
from pathlib import PurePath

from simulator.errors import InputError

_HEADING = "# Cell {} of the notebook\n"
_HEADINGS = re.compile("(?m)^" + _HEADING.format(r"(\d+)"))
_MAGIC = re.compile(r"(\s*)((\w+ *= *)?[%!?]|pip3? +install |[\w.]+\?+$)")
_HOLDS_NO_PYTHON = re.compile(r"\s*%%(?!time\b|capture\b|(write)?file .*\.py\b)")


def is_notebook(file: PurePath | str) -> bool:
    return PurePath(file).suffix.lower() == ".ipynb"


def notebook_of(file: str) -> str:
    """The file itself, unless it is a cell."""
    return re.sub(r"(?i)(?<=\.ipynb), cell \d+$", "", file)


def with_its_line(message: str, line: int | None) -> str:
    """After the cell, if the message begins with one."""
    if line and (found := re.match(r"in (.*?, cell \d+): ", message)):
        return f"{found[1]}, line {line}: {message[found.end() :]}"
    return f"line {line}: {message}" if line else message


def script_of(notebook: bytes) -> bytes:
    """Its code cells under headings, less magics and shell lines. Text cells are counted too."""
    if notebook.startswith(b"# Cell "):  # a run's own copy
        return notebook.replace(b"\r\n", b"\n")
    try:
        cells = enumerate(json.loads(notebook)["cells"], 1)
        codes = {n: "".join(cell["source"]) for n, cell in cells if cell["cell_type"] == "code"}
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError("it is damaged, or is not a notebook. Download it again.") from None
    codes = {n: code for n, code in codes.items() if code and not _HOLDS_NO_PYTHON.match(code)}
    if not codes:
        raise InputError("the notebook has no code. Save it, then download it again.")
    parts = (f"{_HEADING.format(n)}{_less_magics(code)}\n\n" for n, code in codes.items())
    return "".join(parts).encode(errors="replace")


def cells_of(name: str, script: bytes) -> dict[str, bytes]:
    """In order, by names such as `pig.ipynb, cell 3`. Any other file has none."""
    _, *parts = _HEADINGS.split(script.decode(errors="replace") if is_notebook(name) else "")
    numbered = zip(parts[::2], parts[1::2], strict=True)
    return {f"{name}, cell {n}": code.rstrip().encode() + b"\n" for n, code in numbered}


def place_in(name: str, script: bytes, line: int) -> tuple[str, int]:
    """Where its author finds this line of a script: in a cell, or else in the file itself."""
    if cells := cells_of(name, b"".join(script.splitlines(keepends=True)[:line])):
        cell, code = cells.popitem()
        return cell, code.count(b"\n")
    return name, line


def _less_magics(code: str) -> str:
    """Only lines that Python refuses are taken for magics, since `% 2` may go on with a sum."""
    lines = re.split(r"\r\n?|\n", code)
    while (at := _refused(lines)) is not None and (magic := _MAGIC.match(lines[at])):
        while lines[at].endswith("\\") and at + 1 < len(lines):
            lines[at], at = "", at + 1
        lines[at] = magic[1] and f"{magic[1]}pass"
    return "\n".join(lines)


def _refused(lines: list[str]) -> int | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse("\n".join(lines))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return min(getattr(error, "lineno", None) or 1, len(lines)) - 1
    return None
