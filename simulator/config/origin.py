"""Where each value of a config came from, so that a refusal can point at it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from simulator.errors import InputError

Where = tuple[str | int, ...]  # keys and list positions, from the top of the config


class Refusal(InputError):
    """Bad input whose place in the config is known, at least in part."""

    def __init__(self, message: str, where: Where = ()) -> None:
        super().__init__(message)
        self.where = where


@contextmanager
def at(*where: str | int) -> Iterator[None]:
    """Put `where` in front of the place of any refusal from within."""
    try:
        yield
    except InputError as error:
        raise Refusal(str(error), (*where, *getattr(error, "where", ()))) from None


@dataclass(frozen=True)
class Origin:
    file: Path | None = None
    lines: dict[Where, int] = field(default_factory=dict)
    overridden: frozenset[str] = frozenset()  # keys that did not come from the file

    @contextmanager
    def cited(self) -> Iterator[None]:
        """Give any refusal from within its file and line."""
        try:
            yield
        except Refusal as refusal:
            where = refusal.where
            if self.file is None or (where and where[0] in self.overridden):
                raise InputError(str(refusal)) from None
            known = (where[:length] for length in range(len(where), 0, -1))
            line = next((self.lines[place] for place in known if place in self.lines), 1)
            raise at_line(self.file, line, str(refusal)) from None


def at_line(file: Path, line: int, message: str) -> InputError:
    return InputError(f"{file}, line {line}: {message}")
