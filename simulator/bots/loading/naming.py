"""How a bot is named in text: `alice.cautious(22, bold=True)`. Parsed, never evaluated."""

import ast
import re
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simulator.common.words import shortened
from simulator.errors import InputError

_LONGEST = 2_000
_WORDS = {"true": True, "false": False, "none": None}


@dataclass(frozen=True)
class Call:
    name: str
    args: tuple[Any, ...] = ()
    named: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        shown = [*map(written, self.args), *(f"{k}={written(v)}" for k, v in self.named.items())]
        return f"{self.name}({', '.join(shown)})" if shown else self.name


def written(value: Any) -> str:
    value = value.item() if isinstance(value, np.generic) else value
    # An address would make the name, and so the tables, differ from run to run.
    return re.sub(r" at 0x[0-9a-f]+", "", " ".join(repr(value).split()))


def parse_call(text: str) -> Call:
    example = "Write it like `hold_at`, `hold_at(20)` or `hold_at(n=20)`."
    match = re.fullmatch(r"\s*([^()]*[^()\s])\s*(\(.*\))?\s*", text[:_LONGEST], re.DOTALL)
    if not match or len(text) > _LONGEST:
        raise InputError(f"`{shortened(text)}` does not name a bot. {example}")
    name, arguments = match[1], match[2] or "()"
    refuse_thousands(shortened(text), arguments)
    try:
        with warnings.catch_warnings(action="ignore"):
            call = ast.parse(f"bot{arguments}", mode="eval").body
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
            raise ValueError
        named = {keyword.arg: _value(keyword.value) for keyword in call.keywords if keyword.arg}
        if len(named) != len(call.keywords):
            raise ValueError
        return Call(name, tuple(map(_value, call.args)), named)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        cause = "parameters can only be numbers, text, true, false and lists of them, each set once"
        raise InputError(f"in `{shortened(text)}`, {cause}. {example}") from None


def refuse_thousands(name: str, values: str) -> None:
    """Where commas part the values, `1,000` would pass for two."""
    if re.search(r"\d,0\d\d\b", values):
        raise InputError(f"`{name}` has a comma within a number. Write 1000 or 1_000.")


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Name(id=word):
            return _WORDS.get(word.lower(), word)
        case ast.Constant(value=None | bool() | int() | float() | str() as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.List(elts=items):
            return list(map(_value, items))
        case ast.Tuple(elts=items):
            return tuple(map(_value, items))
    raise ValueError
