"""A function's code, with that of the functions within it."""

import dis
from collections.abc import Iterator
from types import CodeType


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def steps_of(*codes: CodeType) -> Iterator[dis.Instruction]:
    for code in codes:
        for part in nested_code(code):
            yield from dis.get_instructions(part)


def line_of(step: dis.Instruction) -> int:
    """0 if it has none."""
    return (step.positions and step.positions.lineno) or 0
