"""Is one bot better than another? Play until the answer is known."""

from collections.abc import Iterator
from dataclasses import dataclass

from simulator.commands.duels.arena import Arena
from simulator.commands.duels.evidence import Evidence, WinRate
from simulator.planning.entrants import Entrant


@dataclass(frozen=True)
class Duel:
    verdict: str
    games: int
    rate: WinRate


def duel(arena: Arena, bot: Entrant, margin: float) -> Duel:
    return next(
        Duel(verdict, games, rate)
        for games, rate in looks(arena, bot)
        if (verdict := verdict_on(rate, margin, arena.players))
    )


def looks(arena: Arena, bot: Entrant) -> Iterator[tuple[int, WinRate]]:
    """The bot's win rate after ever more games."""
    evidence, rate = Evidence(1, arena.players), WinRate(1 / arena.players, 0, 1)
    while True:
        status = f"{bot.name} wins {rate.low:.2%} to {rate.high:.2%}"
        evidence.add(arena.play([bot], evidence.deals_to_next_look, status))
        rate = evidence.win_rate()
        yield arena.players * evidence.deals, rate


def verdict_on(rate: WinRate, margin: float, players: int) -> str | None:
    """An interval of half the margin's width always has one, so every duel ends."""
    even = 1 / players
    if even - margin <= rate.low and rate.high <= even + margin:
        return "even"
    may_yet_be_even = abs(rate.win_rate - even) <= margin and rate.width > margin / 2
    if may_yet_be_even or rate.low <= even <= rate.high:
        return None
    return "better" if rate.win_rate > even else "worse"
