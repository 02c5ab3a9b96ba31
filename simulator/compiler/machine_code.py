"""From LLVM's assembly to code that can be called: all use of llvmlite is here.

The cache is keyed by the assembly itself, so no edit and no setting can leave stale code in it.
"""

import ctypes
import hashlib
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import llvmlite
import llvmlite.binding as llvm

from simulator.common.cache import cached_bytes
from simulator.errors import RunError

# Stands in a symbol for the digest, since all code that a process loads shares one set of names.
UNIQUE = "$unique"
_loaded: set[str] = set()
_OLDEST_LLVM = 15  # of llvmlite 0.44, which Colab has


class InstructionSet(NamedTuple):
    name: str
    architecture: tuple[str, ...]  # how LLVM's name for such a host begins
    cpu: str  # LLVM's name for the set
    needs: str = ""  # the host's features


# Only the sets that the tests run, and never the host's own: LLVM miscompiles a kernel for AVX-512.
AVX2, _, _ = _TESTED = (
    InstructionSet(
        "x86-64 with AVX2",
        ("x86_64",),
        "x86-64-v3",
        "avx avx2 bmi bmi2 f16c fma lzcnt movbe popcnt sse4.2",
    ),
    InstructionSet("plain x86-64", ("x86_64",), "x86-64"),
    InstructionSet("ARM64", ("aarch64", "arm64"), "generic"),
)


@cache
def instruction_set() -> InstructionSet:
    """The best of the tested sets that this machine can run."""
    host = llvm.get_process_triple()
    for known in (known for known in _TESTED if host.startswith(known.architecture)):
        if all(llvm.get_host_cpu_features().get(feature) for feature in known.needs.split()):
            return known
    raise RunError(f"the simulator runs on x86-64 and ARM64, and this machine is {host}.")


def processor() -> str:
    """The instruction set and the compiler, in words."""
    return f"{instruction_set().name}, LLVM {'.'.join(map(str, llvm.llvm_version_info))}"


def _parsed(assembly: str) -> Any:
    if llvm.llvm_version_info[0] > _OLDEST_LLVM:
        return llvm.parse_assembly(assembly)
    # It knows `ptr` only if it is told to, and numba in the same process must not be told.
    return llvm.parse_assembly(assembly, llvm.ContextRef(llvm.ffi.lib.LLVMPY_ContextCreate(True)))


def _new_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    # Or LLVM gives up on the kernel's one big object, and loads its fields again after each store.
    llvm.set_option("", "-capture-tracking-max-uses-to-explore=100000")
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(
        instruction_set().cpu,
        reloc="static" if target.name.startswith("x86") else "default",
        codemodel="jitdefault",
        jit=True,
    )


@cache
def _engine() -> Any:
    if sys.platform == "win32":
        # Several of a process's libraries have these, and only Python's rounds as Python does.
        library = ctypes.CDLL("ucrtbase")
        for name in ("exp", "log", "sqrt", "floor", "fmod", "pow"):
            llvm.add_symbol(name, ctypes.cast(library[name], ctypes.c_void_p).value)
    return llvm.create_mcjit_compiler(_parsed(""), _new_machine())


def addresses(assembly: str, symbols: Sequence[str], on_compile: Callable[[], None]) -> list[int]:
    """`on_compile` is called if the code is not in the cache."""
    toolchain = llvmlite.__version__, llvm.get_process_triple(), instruction_set().cpu
    key = hashlib.blake2b((repr(toolchain) + assembly).encode(), digest_size=16).hexdigest()

    def build() -> bytes:
        on_compile()
        return _object_code(assembly.replace(UNIQUE, key))

    if key not in _loaded:
        _engine().add_object_file(
            llvm.ObjectFileRef.from_data(cached_bytes("compiled", key, build))
        )
        _engine().finalize_object()
        _loaded.add(key)
    return [_engine().get_function_address(symbol.replace(UNIQUE, key)) for symbol in symbols]


def _object_code(assembly: str) -> bytes:
    machine, module = _new_machine(), _parsed(assembly)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(2)
    # Loops over a few seats only lose by these, and the wide ones are vectors already.
    tuning.loop_unrolling = tuning.loop_vectorization = tuning.loop_interleaving = False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return bytes(machine.emit_object(module))
