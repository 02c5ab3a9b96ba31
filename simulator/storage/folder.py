"""The folder of a run: held by one run at a time, and never overwritten by a different one."""

import itertools
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from simulator.common.files import PARTIAL, patiently, write_whole
from simulator.errors import InputError, RunError
from simulator.storage.integrity import as_json, checksum_of_data
from simulator.storage.released import format_1

FORMAT = 2
RUN_FILE = "run.json"
_LOCK = ".lock"
_LITTER = (_LOCK, ".gitkeep", ".ds_store", ".directory", "desktop.ini", "thumbs.db")


def write_run_file(folder: Path, run: dict[str, Any]) -> None:
    write_whole(folder / RUN_FILE, as_json(run | {"checksum": checksum_of_data(run)}, indent=1))


def read_run_file(folder: Path) -> dict[str, Any]:
    try:
        run: dict[str, Any] = json.loads((folder / RUN_FILE).read_bytes())
        is_newer = run["format"] > FORMAT
        is_whole = is_newer or _is_whole(run, run.pop("checksum", None))
    except (FileNotFoundError, NotADirectoryError):
        cure = (
            "Unzip it first."
            if folder.suffix.lower() == ".zip"
            else "Name a folder that `simulate run` wrote."
        )
        raise InputError(f"{folder} is not a run: it has no {RUN_FILE}. {cure}") from None
    except (ValueError, LookupError, TypeError, AttributeError, OSError):
        is_whole = False
    if not is_whole:
        raise InputError(
            f"{folder / RUN_FILE} is damaged, or is not a run's. Get the folder again from where "
            "it came, or run the config again into a new folder, with --out."
        )
    if is_newer:
        raise InputError(
            f"{folder} holds results of format {run['format']}, and this version reads up to "
            f"format {FORMAT}. Upgrade the simulator."
        )
    return run


def _is_whole(run: dict[str, Any], its_checksum: str | None) -> bool:
    if its_checksum or run["format"] != 1:
        return its_checksum == checksum_of_data(run)
    return format_1.is_whole_run(run)


class Folder:
    """Within `with`, the folder exists and is locked. `earlier` is the run that it holds."""

    def __init__(self, path: Path, inputs: Iterable[Path]) -> None:
        self.path, self._inputs = path, inputs
        self.earlier: dict[str, Any] = {}
        # The system ends the lock with the process, however that ends.
        self._lock = FileLock(path.absolute() / _LOCK, blocking=False)

    def __enter__(self) -> Self:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Choose a folder with --out.")
        self._is_new = not self.path.exists()
        self._take()
        try:
            self._look_inside()
        except BaseException:
            self._let_go()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._let_go()
        if self._is_new:
            with suppress(OSError):
                self.path.rmdir()  # only if nothing came of the run

    def _take(self) -> None:
        self.path.resolve().mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            cure = "Wait for it, or choose another folder with --out."
            raise InputError(f"another run is writing to {self.path}. {cure}") from None

    def _let_go(self) -> None:
        if self._lock.is_locked:
            file = Path(self._lock.lock_file)
            try:
                file.unlink(missing_ok=True)  # while no other run can have taken it
            except OSError:  # Windows removes no open file, so there afterwards is as safe
                self._lock.release()
                with suppress(OSError):
                    file.unlink()
            self._lock.release()

    def _look_inside(self) -> None:
        if (self.path / RUN_FILE).exists():
            self.earlier = read_run_file(self.path)
        elif any(not _is_litter(path) for path in self.path.iterdir()):
            cure = "Choose a new or empty folder with --out."
            raise InputError(f"{self.path} holds something other than a run. {cure}")

    def tidy(self) -> None:
        """Remove what a killed run was in the middle of writing."""
        for path in self.path.rglob(f".*{PARTIAL}"):
            path.unlink()

    def require_movable(self) -> None:
        """Refuse to move the working folder, or a file that the new run is made from."""
        for path in (Path(), *self._inputs):
            if path.resolve().is_relative_to(self.path.resolve()):
                what = path if path.name else "the working folder"
                raise InputError(
                    f"{self.path} holds an earlier run, which cannot be moved aside without "
                    f"moving {what} too. Choose another folder with --out."
                )

    def move_aside(self) -> Path:
        """Leave an empty folder in this one's place. Returns where the earlier run now is."""
        here = self.path.resolve()
        names = (here.with_name(f"{here.name}.{number}") for number in itertools.count(1))
        aside = next(name for name in names if not os.path.lexists(name))
        try:
            self._rename(here, aside)
        except PermissionError:
            raise RunError(
                f"the earlier run in {self.path} cannot be moved aside, so nothing was played. "
                "Close whatever has it or one of its files open, such as Excel or a terminal, "
                "or choose another folder with --out."
            ) from None
        self._lock.release()
        (aside / _LOCK).unlink(missing_ok=True)
        self._take()
        self.earlier = {}
        beside = self.path.parent / aside.name
        return beside if beside.resolve() == aside else aside  # the folder may be a link

    def _rename(self, here: Path, aside: Path) -> None:
        try:
            here.rename(aside)
        except PermissionError:
            # Windows renames no folder with an open file in it: not with our lock, nor with that
            # of a run that slips in meanwhile.
            self._let_go()
            patiently(lambda: here.rename(aside), here)


def _is_litter(path: Path) -> bool:
    name = path.name.lower()
    return name in _LITTER or name.startswith("._") or name.endswith(PARTIAL)
