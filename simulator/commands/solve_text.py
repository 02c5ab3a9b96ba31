"""What `solve`, `exact` and `advise` show."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from simulator.exact.phrases import games_in
from simulator.exact.progress import Progress
from simulator.games.game import Game
from simulator.report.columns import columns, wrapped

if TYPE_CHECKING:
    from simulator.exact.advice import Choice
    from simulator.exact.odds import Odds

_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"


@contextmanager
def share_bar(title: str) -> Iterator[Progress]:
    """A bar on standard error, which appears with the first news of progress."""
    bar: Any = None

    def show(done: float) -> None:
        nonlocal bar
        if bar is None:
            pause = 0.2 if sys.stderr.isatty() else 5
            bar = tqdm(desc=title, total=1, bar_format=_BAR, mininterval=pause)
        bar.update(min(max(done, bar.n), 1) - bar.n)

    try:
        yield show
        if bar is not None:
            bar.n = 1
    finally:
        if bar is not None:
            bar.close()


def percent(chance: float) -> str:
    """Only what is impossible or certain is shown so."""
    if 1e-12 < min(chance, 1 - chance) < 0.0005:
        return "under 0.1%" if chance < 0.5 else "over 99.9%"
    return f"{chance:.1%}"


def solution_text(game: Game, first_player_wins: float) -> str:
    return f"{game.title} for two, under best play: {game.first_seat} wins {first_player_wins:.6f}."


def odds_text(game: Game, bot: str, rival: str, odds: "Odds") -> str:
    first, second = (
        ("going first", "going second") if game.is_race else ("as the lead", "following")
    )
    chances = {first: odds.as_first, second: odds.as_second, "on average": odds.win_rate}
    lines = wrapped(f"{bot} wins {percent(odds.win_rate)} of its games against {rival}.")
    lines += ["", f"The chance that {bot} beats {rival}:"]
    lines += columns([(seat, f"{chance:.6f}") for seat, chance in chances.items()], "<>")
    if odds.habits:
        lost = games_in(0.5 - odds.win_rate)
        lines += ["", *wrapped(f"Best play would win half. These habits lose it {lost}:")]
        for habit in odds.habits:
            lines += wrapped(habit.text, "  - ")
        if odds.is_sampled:
            lines += ["", *wrapped("Their sum is exact. Its split is from a sample of turns.")]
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
