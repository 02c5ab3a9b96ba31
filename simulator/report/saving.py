"""Files that the user asked for, in a folder of their choice."""

from collections.abc import Mapping
from pathlib import Path

from simulator.common.files import write_whole
from simulator.errors import InputError, RunError


def save_all(folder: Path, files: Mapping[str, str | bytes]) -> list[Path]:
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
