"""What `turn` shows. It is all ASCII, so that any terminal can."""

import itertools
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from simulator.commands.solve_text import percent
from simulator.exact.phrases import typed
from simulator.games.states import as_text
from simulator.report.columns import columns, width, wrapped

if TYPE_CHECKING:
    from simulator.exact.one_turn import TurnResults

_MOST_BARS, _LONGEST_BAR = 24, 50
_ROUND_SIZES = [n * 10**power for power in range(15) for n in (1, 2, 5)]
_TAIL = 0.005  # the chance of the highest results, which may share a bar


def turn_text(bot: str, fields: Mapping[str, str], results: "TurnResults") -> str:
    when = f"From {typed(fields)}, the turn of {bot}" if fields else f"The first turn of {bot}"
    verb = "scores" if results.mean >= 0 else "loses"
    lead = f"{when} {verb} {abs(results.mean):,.2f} points on average."
    if 0 in results.chances:
        lead += f" It scores nothing {percent(results.chances[0])} of the time."
    if lost := sum(chance for points, chance in results.chances.items() if points < 0):
        lead += f" It loses points {percent(lost)} of the time."
    return "\n".join([*wrapped(lead), "", *_chart(results.chances), *_next_rolls(results)])


def _chart(chances: Mapping[int, float]) -> list[str]:
    groups = _groups(chances)
    sums = [sum(chances[points] for points in group) for group in groups]
    names = [f"{g[0]:,} to {g[-1]:,}" if len(g) > 1 else f"{g[0]:,}" for g in groups]
    if len(groups[-1]) > 1 and groups[-1][0] > 0 and chances[groups[-1][-1]] < 1e-9:
        names[-1] = f"{groups[-1][0]:,} or more"  # there may be no highest
    head, *rows = columns(
        [("points", "chance"), *zip(names, map(percent, sums), strict=True)], ">>"
    )
    scale = min(width() - len(head) - 2, _LONGEST_BAR) / max(sums)
    bars = ("#" * round(scale * chance) for chance in sums)
    return [head, *(f"{row}  {bar}".rstrip() for row, bar in zip(rows, bars, strict=True))]


def _groups(chances: Mapping[int, float]) -> list[list[int]]:
    """Where results are many, a bar has a round range of them. 0 always has its own."""
    body, tail, rest = list(chances), list[int](), 0.0
    while len(chances) > _MOST_BARS and body[-1] > 0 and rest + chances[body[-1]] < _TAIL:
        rest += chances[body[-1]]
        tail.insert(0, body.pop())
    step, first = math.gcd(*body), min((points for points in body if points > 0), default=0)
    for size in [1, *(size for size in _ROUND_SIZES if size > step)]:
        places = {p: ((p - first) // size, p < 0, p == 0) for p in body}
        groups = [list(group) for _, group in itertools.groupby(body, places.get)]
        if len(groups) <= _MOST_BARS:
            break
    return [*groups, tail] if tail else groups


def _next_rolls(results: "TurnResults") -> list[str]:
    if not results.next_rolls:
        return []
    digits = 2 if max(abs(roll.gain) for roll in results.next_rolls) < 50 else 0
    marks = {0.0: " ", 1.0: "*"}
    cells = {
        (total, trait): f"{round(gain, digits) + 0:+,.{digits}f}{marks.get(round(banks, 9), '~')}"
        for total, trait, gain, banks in results.next_rolls
    }
    totals = sorted({total for total, _ in cells})
    traits = sorted({trait for _, trait in cells}, key=lambda trait: (str(type(trait)), trait))
    lines = ["", *wrapped("What one more roll gains on average, against banking now:")]
    fit = max((width() - 10) // (max(map(len, [*cells.values(), *map(str, traits)])) + 3), 1)
    label = results.trait.removeprefix("state.").replace("dice_left", "dice left")
    for some in (traits[first : first + fit] for first in range(0, len(traits), fit)):
        rows = [(f"{total:,}", *(cells.get((total, t), "") for t in some)) for total in totals]
        head = "total", *(f"{as_text(t) if results.trait else 'gain'} " for t in some)
        lines += ["", f"{'':9}{label}"] if results.trait else [""]
        lines += columns([head, *(row for row in rows if any(row[1:]))], ">" * len(head))
    notes = {"*": "* The bot banks here.", "~": "~ It banks in some of these positions."}
    used = [note for mark, note in notes.items() if any(mark in cell for cell in cells.values())]
    return [*lines, "", *wrapped(" ".join([*used, "A gain below zero is a loss."]))]
