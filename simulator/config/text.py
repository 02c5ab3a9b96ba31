"""From the bytes that an editor saved to the text that its user saw."""

import codecs
import re
from pathlib import Path

from simulator.config.origin import at_line
from simulator.errors import InputError

MOST_BYTES = 1_000_000
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def read_text(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            data = opened.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}.") from None
    if len(data) > MOST_BYTES:
        raise at_line(file, 1, "a config can have at most 1 MB. Use a range for long lists.")
    try:
        text = _decoded(data)
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise at_line(
            file, line, "this is not text in a known encoding. Save it as UTF-8."
        ) from None
    lines = re.split(r"\r\n|\r|\n", text.lstrip("\ufeff").rstrip("\x1a"))
    return "\n".join(map(_tidied, lines)) + "\n"


def _decoded(data: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return data.decode(encoding)
    if b"\0" in data[:2]:
        return data.decode("utf-16-be" if data[0] == 0 else "utf-16-le")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252")  # what older Windows editors save


def _tidied(line: str) -> str:
    """Tabs and no-break spaces look like spaces, but YAML takes neither."""
    line = re.sub("[\u00a0\u202f]", " ", line).rstrip()
    body = line.lstrip(" \t")
    return line[: len(line) - len(body)].expandtabs(4) + body.replace("\t", " ")
