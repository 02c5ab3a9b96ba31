"""What `duel` and `tune` show."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from simulator.duels.duel import Duel
from simulator.duels.evidence import WinRate
from simulator.duels.tune import Tuned
from simulator.words import counted


@contextmanager
def status_line(quiet: bool = False) -> Iterator[Callable[[str], None]]:
    """Progress without a bar, since nobody knows how many games it will take."""
    is_terminal = sys.stderr.isatty() and not quiet
    pause = math.inf if quiet else 0.2 if is_terminal else 10
    due = time.monotonic() + pause
    with tqdm(
        bar_format="{desc}", leave=False, dynamic_ncols=True, disable=not is_terminal
    ) as line:

        def show(status: str) -> None:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + pause
                if is_terminal:
                    line.set_description_str(status)
                else:
                    tqdm.write(status, file=sys.stderr)

        yield show


def duel_text(bot: str, rival: str, duel: Duel, margin: float) -> str:
    if duel.verdict == "even":
        verdict = f"{bot} and {rival} are even, {_within(margin)}."
    else:
        verdict = f"{bot} is {duel.verdict} than {rival}."
    return f"{verdict}\n{bot} wins {_rate(duel.rate, f'{duel.games:,} games')}."


def tune_text(tuned: Tuned, rival: str, size: int, margin: float) -> str:
    if tuned.tried == size:
        finding = f"{tuned.name} is the best of {counted(size, 'candidate')}, {_within(margin)}."
    else:
        finding = f"{tuned.name} is the best found, in {tuned.tried:,} of {size:,} candidates."
    games = f"{tuned.fresh_games:,} fresh games"
    return f"{finding}\nAgainst {rival} it wins {_rate(tuned.rate, games)}."


def _within(margin: float) -> str:
    return f"to within {margin:.10f}".rstrip("0") + " in win rate"


def _rate(rate: WinRate, games: str) -> str:
    """With enough decimals to show the interval's width."""
    share = f".{max(2, -math.floor(math.log10(rate.width)) - 1)}%"
    interval = f"{rate.low:{share}} to {rate.high:{share}}"
    return f"{rate.win_rate:{share}} of {games} (95% interval: {interval})"
