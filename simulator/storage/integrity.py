"""How a file in a run's folder is known to be as it was written."""

import hashlib
import json
from pathlib import Path
from typing import Any

from simulator.errors import InputError


class Damaged(InputError):
    """A file in a run's folder is not as it was written."""

    def __init__(self, problem: str) -> None:
        cure = "Get the folder again from where it came, or run the config again."
        super().__init__(f"{problem}. {cure}")
        self.problem = problem


def as_json(data: Any, indent: int | None = None) -> str:
    return json.dumps(data, indent=indent, default=repr) + "\n"


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def checksum_of_data(data: Any) -> str:
    """Whatever the spaces and the ends of lines in its file."""
    return checksum(as_json(data).encode())


def read_inside(folder: Path, name: str) -> bytes:
    """Neither a name nor a link from someone else's folder may lead out of it."""
    if Path(name).anchor or not (folder / name).resolve().is_relative_to(folder.resolve()):
        raise ValueError(f"`{name}` leads outside the folder")
    try:
        return (folder / name).read_bytes()
    except OSError:
        raise ValueError(f"{name} is missing") from None
