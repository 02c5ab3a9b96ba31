"""numba, for the few loops that NumPy cannot write."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile on the first call, which is too quick to be worth the risks of numba's disk cache.

    The function cannot allocate: without reference counts, a row of an array costs nothing.
    """
    return cast(F, njit(function, nogil=True, _nrt=False))
