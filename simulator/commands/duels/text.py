"""What `duel`, `tune` and `balance` show."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import yaml
from tqdm import tqdm

from simulator.commands.duels.balance import Balanced
from simulator.commands.duels.duel import Duel
from simulator.commands.duels.evidence import WinRate
from simulator.commands.duels.tune import Tuned
from simulator.common.words import counted
from simulator.games import Game
from simulator.games.rules import Rule
from simulator.report.columns import columns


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


def balance_text(game: Game, rules: Any, bot: str, sizes: Sequence[Balanced]) -> str:
    rows = [["players", "starting scores", "gap before", "gap after", "95% interval", "games"]]
    rows += [
        [
            str(len(size.starts)),
            str(list(size.starts)),
            f"{100 * size.before.value:.2f}",
            f"{100 * size.after.value:.2f}",
            f"{100 * size.after.low:.2f} to {100 * size.after.high:.2f}",
            f"{size.fresh_games:,}",
        ]
        for size in sizes
    ]
    lines = [f"The fairest starting scores for {game.title}, with {bot} in every seat:", ""]
    lines += [*columns(rows, "><>>>>"), ""]
    lines += ["The gap is the best seat's win rate less the worst's, in points, on fresh deals."]
    for size in sizes:
        lines += ["", *_advice(game, rules, size)]
    return "\n".join(lines)


def _advice(game: Game, rules: Any, size: Balanced) -> list[str]:
    players = len(size.starts)
    if size.starts == size.given and not any(size.starts):
        return [f"For {players} players, no head start is clearly fairer than none."]
    if any(size.given) and size.before.value <= size.after.value:
        return [f"For {players} players, keep the present starting scores, {list(size.given)}."]
    changed = _changed(game.house_rules, rules)
    changed["head_start"] = size.starts
    line = yaml.safe_dump(changed, default_flow_style=True, sort_keys=False, width=math.inf)
    advice = f"For {players} players, and no other number, put these lines in the config:"
    return [advice, f"players: {players}", f"rules: {line.strip()}"]


def _changed(house_rules: Mapping[str, Rule], rules: Any) -> dict[str, Any]:
    """Those that are not at their defaults, since the answer holds only under them."""
    changed: dict[str, Any] = {}
    for name, rule in house_rules.items():
        value = getattr(rules, name)
        if rule.members and (members := _changed(rule.members, value)):
            changed[name] = members
        elif not rule.members and value != rule.default:
            changed[name] = str(value) if isinstance(value, str) else value
    return changed


def _within(margin: float) -> str:
    return f"to within {margin:.10f}".rstrip("0") + " in win rate"


def _rate(rate: WinRate, games: str) -> str:
    """With enough decimals to show the interval's width."""
    share = f".{max(2, -math.floor(math.log10(rate.width)) - 1)}%"
    interval = f"{rate.low:{share}} to {rate.high:{share}}"
    return f"{rate.win_rate:{share}} of {games} (95% interval: {interval})"
