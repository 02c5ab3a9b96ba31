"""The folder of a run: held by one run at a time, and never overwritten by a different one."""

import fcntl
import itertools
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from simulator.errors import InputError
from simulator.files import PARTIAL

FORMAT = 1
RUN_FILE = "run.json"


def read_run_file(folder: Path) -> dict[str, Any]:
    try:
        run: dict[str, Any] = json.loads((folder / RUN_FILE).read_bytes())
        is_newer = run["format"] > FORMAT
    except (FileNotFoundError, NotADirectoryError):
        cure = "Name a folder that `simulate run` wrote."
        raise InputError(f"{folder} is not a run: it has no {RUN_FILE}. {cure}") from None
    except (ValueError, LookupError, TypeError, OSError):
        raise InputError(f"{folder / RUN_FILE} is damaged, or is not a run's.") from None
    if is_newer:
        raise InputError(
            f"{folder} holds results of format {run['format']}, and this version reads up to "
            f"format {FORMAT}. Upgrade the simulator."
        )
    return run


class Folder:
    """Within `with`, the folder exists and is locked. `earlier` is the run that it holds."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.earlier: dict[str, Any] = {}

    def __enter__(self) -> Self:
        self._lock = self._locked()
        try:
            self._look_inside()
        except BaseException:
            os.close(self._lock)
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_new:
            with suppress(OSError):
                self.path.rmdir()  # only if nothing came of the run
        os.close(self._lock)

    def _locked(self) -> int:
        """The lock is on the folder itself, and ends with the process, however that ends."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Choose a folder with --out.")
        self._is_new = not self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        lock = os.open(self.path, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.path.samestat(os.fstat(lock), self.path.stat()):
                raise BlockingIOError  # the run that had it has just moved it aside
        except BlockingIOError:
            os.close(lock)
            cure = "Wait for it, or choose another folder with --out."
            raise InputError(f"another run is writing to {self.path}. {cure}") from None
        return lock

    def _look_inside(self) -> None:
        if (self.path / RUN_FILE).exists():
            self.earlier = read_run_file(self.path)
        elif any(not _is_litter(path) for path in self.path.iterdir()):
            cure = "Choose a new or empty folder with --out."
            raise InputError(f"{self.path} holds something other than a run. {cure}")

    def tidy(self) -> None:
        """Remove what a killed run was in the middle of writing."""
        for path in self.path.glob(f".*{PARTIAL}"):
            path.unlink()

    def move_aside(self) -> Path:
        """Leave an empty folder in this one's place. Returns where the earlier run now is."""
        here = self.path.resolve()
        names = (here.with_name(f"{here.name}.{number}") for number in itertools.count(1))
        aside = here.rename(next(name for name in names if not os.path.lexists(name)))
        here.mkdir(exist_ok=True)
        old_lock, self._lock, self.earlier = self._lock, self._locked(), {}
        os.close(old_lock)
        return aside if self.path.is_absolute() else Path(os.path.relpath(aside))


def _is_litter(path: Path) -> bool:
    return path.name in (".DS_Store", ".gitkeep") or path.name.endswith(PARTIAL)
