"""Where the program finds its own files, and where it keeps what it can make again."""

import os
import tempfile
from functools import cache
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the two folders inside the package; a checkout has them beside it.
_BUNDLE = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
SHIPPED_BOTS = _BUNDLE / "strategies"
BUNDLED_CONFIGS = _BUNDLE / "configs"


def is_installed(file: str) -> bool:
    return "site-packages" in file or "dist-packages" in file


def users_home() -> Path:
    try:
        return Path.home()
    except RuntimeError:  # a container's user may have none
        return Path()


def is_above_homes(folder: Path) -> bool:
    """A path from such a folder would be an absolute one in all but name."""
    return folder == folder.parent or folder in users_home().parents


def shared_by(*paths: Path) -> Path | None:
    try:
        shared = Path(os.path.commonpath(paths))
    except ValueError:  # on two drives
        return None
    return None if is_above_homes(shared) else shared


def cache_folder(name: str) -> Path:
    """A writable folder for files that only save time."""
    usual = platformdirs.user_cache_dir("dice-simulator", appauthor=False)
    folder = Path(os.environ.get("SIMULATOR_CACHE") or usual, name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Not by `tempfile`, which on Windows answers a refusal by trying billions of names.
        trial = folder / f".{os.urandom(8).hex()}"
        trial.touch()
        trial.unlink()
    except OSError:
        folder = Path(_scratch().name, name)
        folder.mkdir(exist_ok=True)
    return folder


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="dice-simulator-", ignore_cleanup_errors=True)
