"""Both x86 sets play every shipped game by the rules. `make test-arm` does the same for ARM64."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="for x86-64"),
]
HIDE_FEATURES = "import llvmlite.binding as llvm; llvm.get_host_cpu_features = llvm.FeatureMap"
# If that variable is set, NumPy goes by it and not by the processor.
WITHOUT_AVX = "qemu-x86_64", "-cpu", "Nehalem", "-U", "OPENBLAS_CORETYPE"
# Neither of these commands imports Polars, which needs AVX2.
SOLVE_AND_DUEL = """
import simulator
from simulator.compiler.machine_code import instruction_set
keys = {"rules": {"target": 1000}, "workers": 0, "quiet": True}
print(instruction_set().name)
print(simulator.solve("greedy", **keys))
print(simulator.duel("greedy", "optimal", "keep_few", seed=1, margin=0.1, **keys))
"""


def printed_by(code, cache, *emulator):
    paths = filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")])
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "SIMULATOR_CACHE": str(cache)}
    command = [*emulator, sys.executable, "-c", code]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize(
    ("name", "first"),
    [("x86-64 with AVX2", ""), ("plain x86-64", HIDE_FEATURES)],
    ids=["avx2", "plain"],
)
def test_every_shipped_game_is_played_by_the_rules(name, first, tmp_path):
    printed = printed_by(f"{first}\nimport every_game; every_game.main({name!r})", tmp_path)
    assert {line.partition(":")[0] for line in printed} == {name}


@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs Debian's qemu-user")
def test_plain_code_runs_on_a_processor_without_avx(tmp_path):
    name, *figures = printed_by(SOLVE_AND_DUEL, tmp_path / "old", *WITHOUT_AVX)
    assert name == "plain x86-64"
    assert figures == printed_by(SOLVE_AND_DUEL, tmp_path / "here")[1:]
