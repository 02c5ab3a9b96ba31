"""Helpers that need one body in Python and another when compiled."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from simulator.words import shortened

F = TypeVar("F", bound=Callable[..., Any])

# From a function to the one that the compiler takes in its place.
TWINS: dict[Callable[..., Any], Callable[..., Any]] = {}


class IllegalAnswer(Exception):
    """A bot gave an answer that the rules do not offer."""

    def __init__(self, answer: object, wanted: str) -> None:
        super().__init__(f"returned {shortened(repr(answer))}, but must return {wanted}")


def compiled_as(twin: Callable[..., Any]) -> Callable[[F], F]:
    def register(function: F) -> F:
        TWINS[function] = twin
        return function

    return register


def silence(*_: object) -> None:
    """Do nothing. The compiler drops the call."""


def as_bool(answer: object) -> int:
    """A bot's yes or no as 1 or 0. The compiler checks the answer's type instead."""
    if answer is True:
        return 1
    if answer is False:
        return 0
    if isinstance(answer, np.bool_):
        return int(answer)
    raise IllegalAnswer(answer, "True or False")


@compiled_as(lambda values: values)
def frozen(values: Sequence[int]) -> tuple[int, ...]:
    """Numbers that a bot cannot change: a tuple, or a read-only array when compiled."""
    return tuple(values)
