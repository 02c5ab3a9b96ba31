"""From the bytes that an editor saved to the text that its user saw."""

import re
from pathlib import Path

from simulator.common.files import text_of
from simulator.config.origin import at_line
from simulator.errors import InputError

MOST_BYTES = 1_000_000


def read_text(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            data = opened.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}.") from None
    if len(data) > MOST_BYTES:
        raise at_line(file, 1, "a config can have at most 1 MB. Use a range for long lists.")
    try:
        text = text_of(data)
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise at_line(
            file, line, "this is not text in a known encoding. Save it as UTF-8."
        ) from None
    lines = re.split(r"\r\n|\r|\n", text.lstrip("\ufeff").rstrip("\x1a"))
    return "\n".join(map(_tidied, lines)) + "\n"


def _tidied(line: str) -> str:
    """Tabs and no-break spaces look like spaces, but YAML takes neither."""
    line = re.sub("[\u00a0\u202f]", " ", line).rstrip()
    body = line.lstrip(" \t")
    return line[: len(line) - len(body)].expandtabs(4) + body.replace("\t", " ")
