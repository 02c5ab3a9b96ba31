"""From `--param n=10..40`, a range or a list to the values that a parameter may take."""

import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from simulator.bots.loading.naming import refuse_thousands
from simulator.bots.loading.survey import Parameter
from simulator.config import values
from simulator.errors import InputError

_FORMS = "`n=10..40`, `n=10..40:5` (in steps of 5) or `n=10,20,40`"
_MOST_VALUES = 10**12


@dataclass(frozen=True)
class Steps:
    """Like a `range`, of exact decimals."""

    first: Decimal
    step: Decimal
    count: int

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> str:
        return f"{self.first + index * self.step:f}"


@dataclass(frozen=True)
class Axis:
    name: str
    parameter: Parameter
    choices: Steps | list[Any]

    def __len__(self) -> int:
        return len(self.choices)

    def value(self, index: int) -> Any:
        typed = values.parameter(self.choices[index], self.parameter.kind)
        return self.parameter.accept(self.name, typed)

    def edge_at(self, index: int) -> str:
        """For a number at an end of those to try, what lies beyond: `lower` or `higher`."""
        ends = range(len(self)) if isinstance(self.choices, list) else (0, len(self) - 1)
        numbers = [self.value(end) for end in ends]
        if len(self) == 1 or any(type(number) not in (int, float) for number in numbers):
            return ""
        return {min(numbers): "lower", max(numbers): "higher"}.get(self.value(index), "")

    def near(self, index: int) -> list[int]:
        """The index and others at doubling distances from it. A list has no order, so all of it."""
        if isinstance(self.choices, list):
            return list(range(len(self)))
        distances = [0, *(2**power for power in range(len(self).bit_length() + 1))]
        reached = (index + side * distance for distance in distances for side in (-1, 1))
        return sorted({min(max(other, 0), len(self) - 1) for other in reached})


def axis_of(name: str, parameter: Parameter, given: Any) -> Axis:
    axis = Axis(name, parameter, _choices(name, given, parameter))
    for index in axis.near(0):
        axis.value(index)  # so that a value of the wrong kind is refused before any play
    return axis


def _choices(name: str, given: Any, parameter: Parameter) -> Steps | list[Any]:
    if isinstance(given, str):
        is_range = ".." in given and parameter.kind != "str"
        return _steps(name, given, parameter) if is_range else _list(name, given)
    if isinstance(given, range) and given:
        first, last = sorted((given[0], given[-1]))
        return _steps(name, f"{first}..{last}:{abs(given.step)}", parameter)
    if isinstance(given, Mapping | Set):
        raise InputError(f"give the values of `{name}` as a list or a range.")
    choices = []
    for item in given if isinstance(given, Iterable) else values.listed(given):
        if (value := item.item() if isinstance(item, np.generic) else item) not in choices:
            choices.append(value)
    if not choices:
        raise InputError(f"`{name}` has no values to try. Give it some.")
    return choices


def _list(name: str, text: str) -> list[str]:
    refuse_thousands(name, text)
    items = [item.strip(" '\"") for item in text.removeprefix("[").removesuffix("]").split(",")]
    if not all(items) or re.search(r"[][()]|^\d+ ?[-:] ?\d", ",".join(items)):
        raise _unreadable(name, text)
    return list(dict.fromkeys(items))


def _steps(name: str, text: str, parameter: Parameter) -> Steps:
    ends, has_step, step_text = text.partition(":")
    first, last = map(values.as_number, ends.split("..", 1))
    if first is None or last is None or "..." in ends:
        raise _unreadable(name, text)
    if last < first:
        raise InputError(f"`{name}={text}` runs backwards. Write {last:f}..{first:f}.")
    step = values.as_number(step_text) if has_step else _usual_step(first, last, parameter.kind)
    if step is None or step <= 0:
        raise InputError(f"the step of `{name}` must be a number above 0, as in `10..40:5`.")
    if (count := int((last - first) / step) + 1) > _MOST_VALUES:
        raise InputError(f"`{name}` has over {_MOST_VALUES:,} values. Raise its step.")
    return Steps(first, step, count)


def _usual_step(first: Decimal, last: Decimal, kind: str) -> Decimal:
    """1, or for fractions a power of ten that makes at least 100 steps and reaches both ends."""
    finest = min(int(end.as_tuple().exponent) for end in (first, last))
    if kind == "int" or (kind != "float" and finest >= 0):
        return Decimal(1)
    return Decimal(10) ** min(finest, (last - first).adjusted() - 2)


def _unreadable(name: str, text: str) -> InputError:
    return InputError(f"cannot read {values.shown(f'{name}={text}')}. Write it like {_FORMS}.")
