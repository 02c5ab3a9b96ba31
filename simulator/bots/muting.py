"""Keeping what bots print out of this process's own output."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path


@contextmanager
def muted() -> Iterator[None]:
    with (
        Path(os.devnull).open("w", errors="ignore") as nowhere,
        redirect_stdout(nowhere),
        redirect_stderr(nowhere),
    ):
        yield
