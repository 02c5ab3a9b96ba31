"""From entries to a library of machine code, or to the reason why there is none."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from simulator.native.entry import FAILED, Entry
from simulator.native.layout import LANES, READABLE
from simulator.native.pipeline import vectorise
from simulator.native.program import Program
from simulator.native.reach import WRITES_ARRAY, Reach, Uncompilable
from simulator.native.structs import INT, Struct
from simulator.native.vectors import LANE, WIDTH
from simulator.places import PACKAGE


def build(entries: dict[str, Entry], reach: Reach, key: str) -> dict[str, Any]:
    """A library for each entry, whose symbol is `key` followed by the entry's name."""
    programs, libraries = [Program(reach, key[:16], for_lanes) for for_lanes in (False, True)], {}
    for name, entry in entries.items():
        try:
            with warnings.catch_warnings(action="ignore"), global_compiler_lock, _quiet():
                library = _library(entry, programs[bool(entry.row)], key + name)
        except Exception as error:  # numba fails in many ways on code that it was not made for
            if not entry.row:
                raise _explained(error) from None
            continue
        if not entry.row or _is_vectorised(library.get_llvm_str()):
            libraries[name] = library
    return libraries


@contextmanager
def _quiet() -> Iterator[None]:
    """LLVM writes straight to standard error about each loop that it could not vectorise."""
    with os.fdopen(os.dup(2), "wb") as before, Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(before.fileno(), 2)


def _is_vectorised(code: str) -> bool:
    """No lane is stored by itself, and none calls the maths library."""
    return not re.search(
        r"store i32 |call .*@(?!llvm)|call .*@llvm\.(pow|exp|log|sin|cos|tan)", code
    )


def _library(entry: Entry, program: Program, symbol: str) -> Any:
    context = cpu_target.target_context
    kinds = tuple(Struct(record, program) if record else types.int64 for record in entry.arguments)
    dispatcher = program.function(entry.function)
    dispatcher.compile(kinds)
    compiled = dispatcher.overloads[kinds]

    library = context.codegen().create_library(symbol)
    library.enable_object_caching()
    module = library.create_ir_module(symbol)
    arguments = [context.get_value_type(kind) for kind in kinds]
    function = ir.Function(module, ir.FunctionType(INT, arguments), symbol)
    for argument, record in zip(function.args, entry.arguments, strict=True):
        if record:
            argument.add_attribute("noalias")
    if not entry.row:
        function.attributes.add("optsize")  # see `trusted`
    builder = ir.IRBuilder(function.append_basic_block())

    def answer(*values: Any) -> Any:
        callee = context.declare_function(module, compiled.fndesc)
        returns = compiled.signature.return_type
        status, result = context.call_conv.call_function(builder, callee, returns, kinds, values)
        result = context.cast(builder, result, returns, types.int64)
        return builder.select(status.is_error, INT(FAILED), result)

    builder.ret(_across_lanes(builder, entry.row, answer) if entry.row else answer(*function.args))
    library.add_ir_module(module)
    library.add_linking_library(compiled.library)
    library.finalize()
    return library


def _across_lanes(builder: Any, row: int, answer: Any) -> Any:
    state, position = builder.function.args
    for pointer in (state, position):
        pointer.attributes.dereferenceable = READABLE
        pointer.attributes.align = 8
    with cgutils.for_range(builder, INT(LANES)) as loop:
        lane = builder.gep(position, [builder.mul(loop.index, INT(4))], inbounds=True)
        result = builder.bitcast(builder.gep(lane, [INT(row)], inbounds=True), LANE.as_pointer())
        builder.store(builder.trunc(answer(state, lane), LANE), result)
        last_block = builder.block
    # LLVM's costs leave out mispredicted branches, so left to itself it often declines.
    vectorise(last_block.terminator, WIDTH)
    return INT(0)


_CURES = {
    r"Type of variable .* cannot be determined|type inference": "it is recursive; write a loop",
    r"Int value is too large": "it has an integer past 64 bits; a float compiles",
    r"Can(no|')t unify": "a variable or a result is not always of one type",
    r"readonly|immutable|setitem\(": WRITES_ARRAY,
    r"function (max|min|sorted)>|make_function|closure|yield": (
        "it uses `key=`, a lambda or a generator; write a `for` loop"
    ),
    r"Cannot bind": "a call does not fit its function's arguments; does each method take `self`?",
    r"FORMAT_|format spec": "it formats text; `print(a, b)` compiles",
}


def _explained(error: Exception) -> Uncompilable:
    """The user's innermost line and one sentence, out of numba's pages."""
    if isinstance(error, Uncompilable):
        return error
    text = re.sub(r"\x1b\[\d*m", "", str(error))
    places = re.findall(r'File "(.+?)", line (\d+)|\bat (\S.*?) \((\d+)\)', text)
    ours = (str(PACKAGE / "games"), "/numba/", "simulator/games/")
    file, line = next(
        (
            (a or c, int(b or d))
            for a, b, c, d in places
            if not any(part in (a or c) for part in ours)
        ),
        ("", 0),
    )
    if ours_said := re.search(r"^\s*(?:\w+Error: )?((?:`\w+` |its answer ).*)", text, re.MULTILINE):
        return Uncompilable(ours_said[1], file, line)
    for pattern, cure in _CURES.items():
        if re.search(pattern, text):
            return Uncompilable(cure, file, line)
    said = (s.strip() for s in text.splitlines() if s.strip() and not s.startswith("Failed in"))
    cure = "write it with numbers, loops and arrays, or move it to `prepare`"
    return Uncompilable(f"numba says: {next(said, repr(error))[:100]}; {cure}", file, line)
