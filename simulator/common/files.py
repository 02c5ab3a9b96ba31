"""Files that appear whole or not at all, and the text in those that people save."""

import errno
import json
import os
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from simulator.errors import InputError, RunError

PARTIAL = ".partial"


def encoding_of(content: bytes) -> str:
    encoding = json.detect_encoding(content)  # YAML's rule is the same as JSON's
    try:
        content.decode(encoding)
    except UnicodeDecodeError:
        return "cp1252"  # as older Windows programs save, and releases have read
    return encoding


def text_of(content: bytes) -> str:
    """Raises `UnicodeDecodeError`."""
    return content.decode(encoding_of(content))


def patiently(rename: Callable[[], object], path: Path) -> None:
    """Windows refuses while `path` is open, as it is for a moment in a virus scanner."""
    for seconds in (0.01, 0.05, 0.2, 0.5, 0):
        with suppress(PermissionError):
            rename()
            return
        time.sleep(seconds)
    problem = f"{path.name} is read-only, or is open in a program such as Excel and must be closed"
    raise PermissionError(errno.EACCES, problem)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` only if the block succeeds."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}{PARTIAL}")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        patiently(lambda: partial.replace(path), path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    with whole_file(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def save_all(folder: Path, files: Mapping[str, str | bytes]) -> list[Path]:
    """Files that the user asked for, in a folder of their choice."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            write_whole(folder / name, content)
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"a file is in the way of {folder}. Choose another folder.") from None
    except OSError as error:
        problem = f"cannot write to {folder}: {error.strerror or error}"
        raise RunError(f"{problem}. Mend that, or choose another folder.") from None
    return [folder / name for name in files]
