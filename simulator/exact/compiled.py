"""numba, for the few loops that NumPy cannot write."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile on the first call. That takes about a second, too little to risk a stale cache."""
    return cast(F, njit(function))
