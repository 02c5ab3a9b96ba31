"""Notices and a progress bar, on standard error."""

import sys
from typing import Any

from tqdm import tqdm

from simulator.common.observer import Observer

_BAR = "{percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} games, {rate_fmt}, {remaining} left"


class Notices(Observer):
    def __init__(self) -> None:
        super().__init__()
        self._stream = sys.stderr  # as it is now: it is redirected while bots run in this process

    def say(self, text: str) -> None:
        tqdm.write(text, file=self._stream)


class Progress(Notices):
    _bar: Any = None

    def progress(self, done: int, total: int) -> None:
        if self._bar is not None and (done < self._bar.n or total != self._bar.total):
            self._bar.leave = False
            self.close()
        if self._bar is None:
            self._bar = tqdm(
                total=total,
                initial=done,
                file=self._stream,
                unit=" games",
                unit_scale=True,
                bar_format=_BAR,
                dynamic_ncols=True,
                smoothing=0.1,
                mininterval=0.2 if self._stream.isatty() else 5,
            )
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


def observer_for(quiet: bool) -> Observer:
    return Observer() if quiet else Progress()
