"""Find the config that a user names."""

from collections.abc import Callable
from pathlib import Path

from simulator.bots.loading.sources import is_python
from simulator.common.places import BUNDLED_CONFIGS
from simulator.common.words import suggestion
from simulator.errors import InputError


def bundled_configs() -> list[Path]:
    return sorted(BUNDLED_CONFIGS.glob("*.yaml"))


def located(file: Path, notice: Callable[[str], None]) -> Path:
    """The file itself, or the bundled config that `configs/NAME.yaml` means in a new folder."""
    if is_python(file):
        cure = f"Enter it in a config's `strategies`, or try it with `simulate check {file}`."
        raise InputError(f"{file} is a bot's file, not a config. {cure}")
    if file.exists():
        return file
    if file.parent in (Path(), Path("configs")):
        for bundled in bundled_configs():
            if file.name in (bundled.name, bundled.stem):
                notice(f"There is no {file} here, so the bundled config of that name is used.")
                return bundled
    known = [*file.parent.glob("*.y*ml"), *(Path("configs", c.name) for c in bundled_configs())]
    raise InputError(f"there is no config {file}. {suggestion(str(file), map(str, known))}")
