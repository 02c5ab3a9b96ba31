"""From LLVM's assembly to code that can be called: all use of llvmlite is here.

The cache is keyed by the assembly itself, so no edit and no setting can leave stale code in it.
"""

import ctypes
import hashlib
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from simulator.common.cache import cached_bytes

# Stands in a symbol for the digest, since all code that a process loads shares one set of names.
UNIQUE = "$unique"
_loaded: set[str] = set()


@cache
def _features() -> str:
    return str(llvm.get_host_cpu_features().flatten())


def has_feature(name: str) -> bool:
    return f"+{name}" in _features().split(",")


def _new_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(
        llvm.get_host_cpu_name(),
        _features(),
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
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _new_machine())


def addresses(assembly: str, symbols: Sequence[str], on_compile: Callable[[], None]) -> list[int]:
    """`on_compile` is called if the code is not in the cache."""
    toolchain = llvmlite.__version__, llvm.get_process_triple(), llvm.get_host_cpu_name()
    facts = repr((toolchain, _features())) + assembly
    key = hashlib.blake2b(facts.encode(), digest_size=16).hexdigest()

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
    machine, module = _new_machine(), llvm.parse_assembly(assembly)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(2)
    # Loops over a few seats only lose by these, and the wide ones are vectors already.
    tuning.loop_unrolling = tuning.loop_vectorization = tuning.loop_interleaving = False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return bytes(machine.emit_object(module))
