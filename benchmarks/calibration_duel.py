"""How often `duel` and `tune` are right, over many seeds, judged by the exact chances.

python benchmarks/calibration_duel.py [SEEDS]
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from statistics import median

import numpy as np
from numpy.typing import NDArray

from simulator.cli.options import assignments
from simulator.commands.arguments import match_of
from simulator.commands.duels.arena import Arena
from simulator.commands.duels.duel import duel
from simulator.commands.duels.space import Space
from simulator.commands.duels.tune import tune
from simulator.commands.solve import odds_between
from simulator.common.observer import Observer

MARGIN = 0.001
_NEIGHBOURS = 4  # exact chances take seconds each, so only those this near a winner are found


class Field:
    """One rival under one set of rules, played in this process."""

    def __init__(self, game: str, rival: str, rules: Sequence[str] = (), players: int = 2) -> None:
        self.title = " ".join([f"{rival}, {game}", *rules])
        self._open = ExitStack()
        opening = match_of(game, assignments(rules), [], Observer(), workers=0, players=players)
        self.match = self._open.enter_context(opening)
        self._rival = self.match.sound_bot(rival)
        self.exact = cache(self._exact)

    def arenas(self, seeds: int) -> Iterator[Arena]:
        for seed in range(seeds):
            seeded = replace(self.match, config=replace(self.match.config, seed=seed))
            yield Arena(seeded, self._rival, Observer())

    def _exact(self, bot: str) -> float:
        return odds_between(self.match, self.match.sound_bot(bot), self._rival).win_rate


class FullTable(Field):
    """Classic Pig among `hold_at` bots, whose chances are worked out here, without the simulator.

    None of them looks at a rival. So whoever needs the fewest turns wins, or the first of those.
    """

    def __init__(self, rival: int, players: int, target: int = 50) -> None:
        super().__init__(
            "pig", f"hold_at({rival})", ["preset=classic", f"target={target}"], players
        )
        self.title += f", {players} players"
        self._limit, self._players, self._target = rival, players, target

    def _exact(self, bot: str) -> float:
        own = _still_racing(int(re.findall(r"\d+", bot)[0]), self._target)
        rival, players = _still_racing(self._limit, self._target), self._players
        behind = (rival[1:] ** seat * rival[:-1] ** (players - 1 - seat) for seat in range(players))
        return float(-np.diff(own) @ sum(behind)) / players


def _still_racing(limit: int, target: int) -> NDArray[np.float64]:
    """The chance of being short of the target after 0, 1, 2 and more turns."""
    step = np.zeros((target, target))  # from one score to the next
    for score in range(target):
        reaches = np.zeros(target + 7)  # each total, in one turn
        reaches[0], stop = 1, min(limit, target - score)
        for total in range(stop):
            step[score, score] += reaches[total] / 6
            reaches[total + 2 : total + 7] += reaches[total] / 6
        step[score, score + stop :] += reaches[stop : target - score]
    scores, left = np.eye(target)[0], []
    for _ in range(500):
        left.append(scores.sum())
        scores = scores @ step
    return np.array(left)


@dataclass(frozen=True)
class Rates:
    right: float
    covered: float  # by the interval
    games: float  # the median


def duel_rates(field: Field, bot: str, margin: float, seeds: int, expected: str) -> Rates:
    entrant, exact = field.match.sound_bot(bot), field.exact(bot)
    duels = [duel(arena, entrant, margin) for arena in field.arenas(seeds)]
    return Rates(
        right=sum(d.verdict == expected for d in duels) / seeds,
        covered=sum(d.rate.low <= exact <= d.rate.high for d in duels) / seeds,
        games=median(d.games for d in duels),
    )


def tune_rates(field: Field, sizes: range, margin: float, seeds: int) -> tuple[Rates, Counter[int]]:
    """For `hold_at`, with how often each n won."""
    space = Space(field.match.lookup, "hold_at", {"n": f"{sizes[0]}..{sizes[-1]}"})
    runs = [(tune(arena, space, margin), arena.games) for arena in field.arenas(seeds)]
    winners = Counter(tuned.best["n"] for tuned, _ in runs)
    near = [n for n in sizes if any(abs(n - winner) <= _NEIGHBOURS for winner in winners)]
    best = max(field.exact(f"hold_at({n})") for n in near)
    return Rates(
        right=sum(best - field.exact(t.name) <= margin for t, _ in runs) / seeds,
        covered=sum(t.rate.low <= field.exact(t.name) <= t.rate.high for t, _ in runs) / seeds,
        games=median(games for _, games in runs),
    ), winners


def _show(case: str, rates: Rates) -> None:
    shares = f"right {rates.right:.1%}, interval holds {rates.covered:.1%}"
    print(f"{case}\n  {shares}, median {rates.games:,.0f} games", flush=True)


def full_tables(seeds: int) -> None:
    for field, bot, margins in [
        (FullTable(20, 3), "hold_at(22)", 2),
        (FullTable(25, 4), "hold_at(24)", 2),
        (FullTable(25, 8), "hold_at(24)", 1),
        (FullTable(25, 4), "hold_at(29)", 0.25),
    ]:
        gap = field.exact(bot) - 1 / field.match.config.players[0]
        margin = abs(gap) / margins
        expected = "even" if margins < 1 else "better" if gap > 0 else "worse"
        case = (
            f"duel {bot} against {field.title}: exact {field.exact(bot):.5f}, margin {margin:.5f}"
        )
        _show(f"{case}, {expected}", duel_rates(field, bot, margin, seeds, expected))
    field = FullTable(20, 4)
    _show(f"tune n=20..30, {field.title}", tune_rates(field, range(20, 31), 0.003, seeds // 5)[0])


def main(seeds: int = 200) -> None:
    full_tables(seeds)
    basic_dice = Field("basic_dice", "stand_on(4)")
    # The last number is the gap from a half, in margins. None takes the default margin.
    for field, bot, expected, margins in [
        (Field("pig", "hold_at(16)"), "hold_at(19)", "better", 2),
        (Field("greedy", "bank_at(300)", ["target=2000"]), "bank_at(400)", "worse", 2),
        (basic_dice, "stand_on(3)", "better", 2),
        (basic_dice, "stand_on(5)", "worse", 1),
        (Field("pig", "hold_at(19)"), "hold_at(17)", "even", None),
    ]:
        exact = field.exact(bot)
        margin = abs(exact - 0.5) / margins if margins else MARGIN
        case = f"duel {bot} against {field.title}: exact {exact:.5f}, margin {margin:.5f}"
        _show(f"{case}, {expected}", duel_rates(field, bot, margin, seeds, expected))

    field = Field("pig", "keep_pace")
    rates, winners = tune_rates(field, range(10, 41), MARGIN, seeds)
    _show(f"tune hold_at n=10..40 against {field.title}", rates)
    for n, wins in winners.most_common():
        print(f"  n={n}: chosen {wins} times, exact {field.exact(f'hold_at({n})'):.5f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
