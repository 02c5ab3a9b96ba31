"""Which stored runs may hold wrong figures, and what their readers are told."""

import re
from pathlib import Path
from typing import Any

from simulator.storage.integrity import read_inside

_AVX512 = (
    "This run may be wrong. It was made by a version that, on processors with AVX-512, miscounted "
    "games that set dice aside. Run its config again, which plays it afresh and audits it."
)


def doubts_about(folder: Path, run: dict[str, Any]) -> tuple[str, ...]:
    return (_AVX512,) if _may_be_miscompiled(folder, run) else ()


def _may_be_miscompiled(folder: Path, run: dict[str, Any]) -> bool:
    """Format 1 had another compiler, and a run with an audit was played without AVX-512."""
    if run["format"] != 2 or "audit" in run:
        return False
    if not run["own_game"]:
        return run["config"]["game"] in ("greedy", "farkle")
    # No code may be run to find out. A game can set dice aside only by naming one of these.
    code = _code_of(folder, run["recipes"][-1])
    is_direct = re.search(rb"RaceGame|Pig\b", code)
    return not is_direct or bool(re.search(rb"Keep|Greedy|Farkle", code))


def _code_of(folder: Path, recipe: dict[str, Any]) -> bytes:
    """Nothing, if its copy is damaged."""
    copies = [recipe["pickle"]] if "pickle" in recipe else recipe["files"].values()
    try:
        return b"".join(read_inside(folder, name) for name, _ in copies)
    except ValueError:
        return b""
