"""What `solve`, `exact` and `advise` show."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from simulator.exact.phrases import typed
from simulator.exact.progress import Progress
from simulator.games.game import Game
from simulator.report.columns import columns

if TYPE_CHECKING:
    from simulator.exact.advice import Choice
    from simulator.exact.odds import Odds

_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"


@contextmanager
def share_bar(title: str) -> Iterator[Progress]:
    """A bar on standard error, which appears with the first news of progress."""
    bars: list[Any] = []

    def show(done: float) -> None:
        if not bars:
            pause = 0.2 if sys.stderr.isatty() else 5
            bars.append(tqdm(desc=title, total=1, bar_format=_BAR, mininterval=pause))
        bars[0].update(min(max(done, bars[0].n), 1) - bars[0].n)

    try:
        yield show
        for bar in bars:
            bar.n = 1
    finally:
        for bar in bars:
            bar.close()


def solution_text(game: Game, first_player_wins: float) -> str:
    return f"{game.title} for two, under best play: {game.first_seat} wins {first_player_wins:.6f}."


def odds_text(game: Game, bot: str, rival: str, odds: "Odds") -> str:
    seats = ("as the lead", "following") if not game.is_race else ("going first", "going second")
    chances = zip(
        (*seats, "on average"), (odds.as_first, odds.as_second, odds.win_rate), strict=True
    )
    lines = [f"The chance that {bot} beats {rival}:"]
    lines += columns([(seat, f"{chance:.6f}") for seat, chance in chances], "<>")
    if odds.mistakes:
        rows = [
            (typed(typed_fields(m.position)), m.played, m.best, f"{m.loss:.6f}", f"{m.cost:.8f}")
            for m in odds.mistakes
        ]
        lines += ["", f"The choices that cost {bot} most:"]
        lines += columns([("position", "played", "best", "loss", "cost"), *rows], "<<<>>")
        lines += ["", "loss: the chance given away each time. cost: the win rate lost to it."]
    return "\n".join(lines)


def advice_text(choices: Sequence["Choice"]) -> str:
    rows = [(choice.move, f"{choice.win_rate:.6f}") for choice in choices]
    heading = "The best move" if len(choices) > 1 else "The only move"
    table = columns([("move", "chance of winning"), *rows], "<>")
    return "\n".join([f"{heading}: {choices[0].move}.", "", *table])


def typed_fields(position: Mapping[str, Any]) -> dict[str, str]:
    """As the `advise` command takes them."""
    return {
        name: ",".join(map(str, value)) if np.ndim(value) else str(value)
        for name, value in position.items()
    }
