"""What `duel`, `tune` and `balance` show."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from typing import Any

import yaml
from tqdm import tqdm

from simulator.commands.duels.balance import Balanced
from simulator.commands.duels.duel import Duel
from simulator.commands.duels.evidence import WinRate
from simulator.commands.duels.tune import Tuned
from simulator.common.words import counted, spelled
from simulator.games import Game
from simulator.games.rules import Rule
from simulator.report.columns import columns
from simulator.report.notation import Measured, gap_words, percent
from simulator.report.rule_words import starting_scores

_INTERVAL = "likely range (95%)"


@contextmanager
def status_line(quiet: bool) -> Iterator[Callable[[str], None]]:
    """Progress without a bar, since nobody knows how many games it will take."""
    is_terminal = sys.stderr.isatty() and not quiet
    pause = 0.2 if is_terminal else 10
    due = time.monotonic() + pause
    with tqdm(
        bar_format="{desc}", leave=False, dynamic_ncols=True, disable=not is_terminal
    ) as line:

        def show(status: str) -> None:
            nonlocal due
            if not quiet and time.monotonic() >= due:
                due = time.monotonic() + pause
                if is_terminal:
                    line.set_description_str(status)
                else:
                    tqdm.write(status, file=sys.stderr)

        yield show


def duel_text(bot: str, rival: str, duel: Duel, margin: float, players: int) -> str:
    if duel.verdict != "even":
        share = percent(Measured(*astuple(duel.rate)))
        if share.removeprefix("about ") == f"{100 / players:.0f}%":
            share = f"just {'over' if duel.verdict == 'better' else 'under'} an even share"
        wins = f"It wins {share} of their games."
        said = [f"{bot} is {duel.verdict} than {rival}.", wins]
    elif players == 2:
        most = f"Neither wins more than {100 * (0.5 + margin):g}% of their games in the long run."
        said = [f"{bot} and {rival} are even.", most]
    else:
        near = f"In the long run {bot} is within {100 * margin:g} in 100 games of an even share."
        said = [f"{bot} and {rival} are even.", near]
    return "\n".join(
        [*said, *_seating(rival, players), "", *_rate_table(bot, duel.rate, duel.games)]
    )


def _seating(rival: str, players: int) -> list[str]:
    table = f"That is at a table of {spelled(players)}, with {rival} in all the other seats."
    return [table, f"An even share of the wins is {100 / players:.4g}%."] if players > 2 else []


def tune_text(tuned: Tuned, rival: str, size: int, players: int) -> str:
    if tuned.tried == size:
        finding = f"the best of {counted(size, 'candidate')}, or too close to the best to matter"
    else:
        finding = f"the best found, in {tuned.tried:,} of {size:,} candidates"
    wins = f"It wins {percent(Measured(*astuple(tuned.rate)))} of its games against {rival}."
    edges = [
        f"{name}={tuned.best[name]} is at the edge of your range, so a {edge} one may be better."
        for name, edge in tuned.edges.items()
        if edge
    ]
    table = _rate_table(tuned.name, tuned.rate, tuned.fresh_games)
    said = f"{tuned.name} is {finding}.", wins, *_seating(rival, players), *edges
    return "\n".join([*said, "", *table])


def balance_text(game: Game, rules: Any, bot: str, sizes: Sequence[Balanced]) -> str:
    rows = [["players", "starting scores", "lead before", "lead after", _INTERVAL, "games"]]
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
    lines = [line for size in sizes for line in (*_advice(size), "")]
    lines += [f"The best seat's lead, in games out of 100, in {game.title} as {bot} plays it:", ""]
    lines += columns(rows, "><>>>>")
    for size in filter(_helps, sizes):
        players, changed = len(size.starts), _changed(game.house_rules, rules)
        changed["head_start"] = size.starts
        line = yaml.safe_dump(changed, default_flow_style=True, sort_keys=False, width=math.inf)
        lines += ["", f"For {players} players, and no other number, put these lines in the config:"]
        lines += [f"players: {players}", f"rules: {line.strip()}"]
    return "\n".join(lines)


def _helps(size: Balanced) -> bool:
    is_no_better = any(size.given) and size.before.value <= size.after.value
    return size.starts != size.given and not is_no_better


def _advice(size: Balanced) -> list[str]:
    before, after = (gap_words(Measured(*gap)) for gap in (size.before, size.after))
    now = f"As it stands, the best seat wins {before} than the worst."
    if _helps(size):
        return [starting_scores(size.starts), now, f"With these scores it wins {after}."]
    none = "no other" if any(size.given) else "no"
    kept = f"Keep it so: {none} head start is clearly fairer."
    return [starting_scores(size.given), kept, now]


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


def _rate_table(bot: str, rate: WinRate, games: int) -> list[str]:
    """With enough decimals to show the interval's width."""
    share = f".{max(2, -math.floor(math.log10(rate.width)) - 1)}%"
    figures = f"{rate.win_rate:{share}}", f"{rate.low:{share}} to {rate.high:{share}}", f"{games:,}"
    return columns([["bot", "wins", _INTERVAL, "games"], [bot, *figures]], "<>>>")
