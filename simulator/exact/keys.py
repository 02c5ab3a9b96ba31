"""The start of a turn between two players, and the one number by which it goes."""

from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

# In place of a key: the mover has lost or won, may not bank, or would pass an exact target.
LOST, WON, MAY_NOT, TOO_MUCH = range(FIRST_KEY := 4)
# `PLAY_OFF_AGAIN` is the first turn of a play-off, for a player who has also had the one before.
RACING, CHASING, PLAY_OFF, PLAY_OFF_AGAIN = range(PHASES := 4)
NO_CEILING = 2**40


class Start(NamedTuple):
    seat: int  # from 0
    score: int
    rival: int
    phase: int = RACING
    turns: int = 0  # so far, under `rounds`
    kept: int = 0  # these three are as in `RaceTurn`
    rival_kept: int = 0
    table: int = 0


@dataclass(eq=False)
class Keys:
    """The rival's score is the last digit, so a turn's banks lead to keys that follow each other.

    With short cuts, starts from which the game goes on alike share a key.
    """

    lowest: int  # these four are of scores
    unit: int
    step: int
    steps: int
    most_turns: int
    kepts: int
    tables: int
    # The rest are the short cuts.
    seats: int = 2  # how many differ
    by_gap: int = 0  # a bit for each phase in which only the gap between the scores matters
    far: int = 0  # the widest such gap
    zero_matters: bool = False  # a score of 0 is an exception to that
    ceiling: int = NO_CEILING  # a score above which only the gap is kept
    floor_matters: bool = False  # below the ceiling, since a penalty may meet it

    def __post_init__(self) -> None:
        self.zero_matters, self.floor_matters = bool(self.zero_matters), bool(self.floor_matters)
        self.ratio = self.step // self.unit
        self.radix, self.centre = self.steps * self.ratio, self.steps // 2 * self.step
        # A bool is compiled in, so that `optimal` is quick to translate where the rules are plain.
        self._floors, self._has_parts = self.unit > 1, self.ratio > 1
        self._lowers = not all(self.goes_by_gap(phase) for phase in range(CHASING, PHASES))
        self._keeps_more = self.most_turns > 0 or self.kepts * self.tables > 1

    @property
    def layout(self) -> list[int]:
        return [int(number) for number in astuple(self)]

    def goes_by_gap(self, phase: Any) -> Any:
        return self.by_gap >> phase & 1

    def key(self, start: Any) -> Any:
        seat, score, rival, phase, turns, kept, rival_kept, table = start
        score, rival = self._floored(score), self._floored(rival)
        is_low = self.zero_matters and min(score, rival) <= 0
        is_low = is_low or (self.floor_matters and max(score, rival) <= self.ceiling)
        if self.goes_by_gap(phase) and not is_low:
            score, rival = self.centre, self.centre + max(-self.far, min(rival - score, self.far))
        elif self._lowers and phase != RACING and min(score, rival) > self.ceiling:
            excess = min(score, rival) - self.ceiling
            score, rival = score - excess, rival - excess
        stage = 2 * phase + (seat if self.seats > 1 else 0)
        if self._keeps_more:
            stage = (min(turns, self.most_turns) * PHASES * 2 + stage) * self.tables + table
            stage = (stage * self.kepts + kept) * self.kepts + rival_kept
        line = stage * self.radix + self._digit(score)
        return FIRST_KEY + line * self.radix + self._digit(rival)

    def start(self, key: Any) -> tuple[Any, ...]:
        """Its fields. It serves an array of keys too."""
        rest, rival = _split(key - FIRST_KEY, self.radix)
        rest, score = _split(rest, self.radix)
        rest, rival_kept = _split(rest, self.kepts)
        rest, kept = _split(rest, self.kepts)
        rest, table = _split(rest, self.tables)
        rest, seat = _split(rest, 2)
        turns, phase = _split(rest, PHASES)
        return seat, self._score(score), self._score(rival), phase, turns, kept, rival_kept, table

    def is_clipped(self, keys: Any) -> bool:
        """Whether a score may be higher than one of these keys can say."""
        highest = self.lowest + (self.steps - 1) * self.step
        return any(scores.max(initial=0) >= highest for scores in self.start(keys)[1:3])

    def is_lowered(self, keys: Any) -> bool:
        """Whether one of these keys may stand for scores above the ceiling."""
        _, score, rival, phase, *_ = self.start(keys)
        are_high = (score >= self.ceiling) & (rival >= self.ceiling)
        is_exact = (self.goes_by_gap(phase) == 1) & (not self.floor_matters)
        return bool((are_high & (phase != RACING) & ~is_exact).any())

    def twins(self, keys: Any) -> Any:
        """Of those in `PLAY_OFF_AGAIN`: the keys by which a bot finds the same turns."""
        phase_size = 2 * self.tables * (self.kepts * self.radix) ** 2
        return keys[self.start(keys)[3] == PLAY_OFF_AGAIN] - phase_size

    def _floored(self, score: int) -> int:
        return score - (score - self.lowest) % self.unit if self._floors else score

    def _digit(self, score: int) -> int:
        score -= self.lowest
        steps = min(score // self.step, self.steps - 1)
        if self._has_parts:
            return int(score % self.step // self.unit * self.steps + steps)
        return int(steps)

    def _score(self, digit: Any) -> Any:
        units, steps = _split(digit, self.steps)
        return self.lowest + steps * self.step + units * self.unit


def _split(number: Any, radix: int) -> tuple[Any, Any]:
    return number // radix, number % radix
