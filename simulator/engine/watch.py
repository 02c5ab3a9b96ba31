"""A few words in which a worker says what it is doing, for whoever watches it for hangs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

# `BEATS` goes up whenever a bot is given control, and `ENTRANT` says which.
BEATS, ACTIVITY, ENTRANT, TABLE, GAME, COMPILATIONS = range(6)
WATCH_WORDS = 6
OWN_WORK, IMPORTING, PREPARING, PLAYING = range(4)

Watch = NDArray[Any]


def unwatched() -> Watch:
    return np.zeros(WATCH_WORDS, np.int64)


@contextmanager
def watching(watch: Watch, activity: int) -> Iterator[None]:
    watch[BEATS] += 1
    watch[ACTIVITY] = activity
    try:
        yield
    finally:
        watch[ACTIVITY] = OWN_WORK
