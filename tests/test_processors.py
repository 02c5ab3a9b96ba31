"""Machine code is made only for the instruction sets that are tested, whatever the host offers."""

import os
import platform
import re
import subprocess
import sys

import every_game
import pytest
from support import play

from simulator.compiler import machine_code
from simulator.errors import RunError

AVX2 = "avx avx2 bmi bmi2 cx16 f16c fma lzcnt movbe popcnt sse3 sse4.1 sse4.2 ssse3 xsave"
AVX512 = f"{AVX2} avx512f avx512vl avx512bw avx512dq avx512cd"
# Its registers, masks and broadcasts, and what LLVM takes from it for vectors of 256 bits.
OF_AVX512 = re.compile(r"%zmm|%k\d|%[xy]mm(1[6-9]|[23]\d)|\{1to|vpternlog|vperm[it]2")
# Prints all the code of a Greedy kernel, as built on a host with this name and these features.
BUILD_ON = """
import os, sys, llvmlite.binding as llvm
llvm.get_host_cpu_name = lambda: sys.argv[1]
llvm.get_host_cpu_features = lambda: llvm.FeatureMap(dict.fromkeys(sys.argv[2].split(), True))

def emit_object(machine, module):
    os.write(1, machine.emit_assembly(module).encode())
    if "x i32>" in str(module):
        os._exit(0)  # before this machine has to run it
    return emit(machine, module)

emit, llvm.TargetMachine.emit_object = llvm.TargetMachine.emit_object, emit_object
import simulator
simulator.run(game="greedy", strategies=["bank_at"], games=10, workers=0, quiet=True)
"""
on_x86 = pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="for x86-64")


def code_built_on(name, features, cache):
    command = [sys.executable, "-c", BUILD_ON, name, features]
    variables = os.environ | {"SIMULATOR_CACHE": str(cache)}
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=True).stdout


@on_x86
@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("name", "features"),
    [("znver5", AVX512), ("diamondrapids", f"{AVX2} avx10.1 avx10.2"), ("sapphirerapids", AVX2)],
)
def test_code_built_on_a_host_with_avx512_holds_none_of_it(name, features, tmp_path):
    code = code_built_on(name, features, tmp_path)
    assert "%ymm" in code
    assert OF_AVX512.findall(code) == []


@on_x86
@pytest.mark.slow
def test_a_host_that_lacks_part_of_avx2_gets_plain_code(tmp_path):
    code = code_built_on("haswell", AVX2.replace("bmi2", ""), tmp_path)
    assert "%xmm" in code
    assert not re.search(r"%ymm|\t(v[pm]\w+|popcnt|shlx|pmulld)", code)


def test_an_untested_architecture_is_refused(monkeypatch):
    monkeypatch.setattr(machine_code.llvm, "get_process_triple", lambda: "riscv64-linux-gnu")
    with pytest.raises(RunError, match="runs on x86-64 and ARM64, and this machine is riscv64"):
        machine_code.instruction_set.__wrapped__()


@pytest.mark.slow_cases
@pytest.mark.parametrize("case", every_game.SAMPLES, ids=lambda case: "-".join(case.rules))
def test_every_way_of_playing_agrees_on_a_game_with_state(case, tmp_path):
    every_game.check(case, tmp_path)


def test_the_games_that_avx512_got_wrong():
    results = play("greedy", ["bank_at", "keep_few"], games=2000)
    assert dict(results.standings.select("strategy", "wins").rows())["bank_at"] == 984
