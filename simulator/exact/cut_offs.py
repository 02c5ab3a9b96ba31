"""Scores and totals have no bound. This says how far the solver looks, and from which starts."""

import copy
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.errors import InputError
from simulator.exact.best_turn import BY_ROLLING, BestTurn, one_turn
from simulator.exact.keys import CHASING, PLAY_OFF, PLAY_OFF_AGAIN, RACING, Keys, Start
from simulator.exact.links import MOST_STARTS
from simulator.exact.race_model import RaceModel, too_large
from simulator.exact.steps import Heed, Steps
from simulator.games.race import NOBODY

NEGLIGIBLE = 1e-12
RARE = 1e-8


class CutOffs:
    """All are in steps, and are multiplied by `stretch`."""

    def __init__(self, steps: Steps, best: BestTurn, also: Sequence[Start]) -> None:
        self._steps, model, rules = steps, steps.model, steps.model.rules
        self.step, self._most_points = model.step, model.most_points
        # These are doubled as need be. The last two are for the ceiling, and the highest score.
        self.stretch = self.height = self.width = 1
        refuse_if_large(steps, seats=1)
        entry, least_bank = (-(-points // model.step) for points in (rules.entry, rules.least_bank))
        closes = _chances_to_close(best)
        self.depth = len(closes) - 1  # a gap that no turn closes
        for name, least in ("entry", entry), ("least_bank", least_bank):
            if closes[min(max(least - _margin(model), 0), self.depth)] < RARE:
                raise too_large(
                    f"fewer than one turn in {1 / RARE:,.0f} can reach `{name}`. Lower it"
                )
        # A lead is safe once the rival's reply is a far smaller risk than the safest roll with one.
        risks = model.throws.fails.sum(axis=1)[model.throws.in_play]
        safe = int(np.argmax(closes < risks[risks > 0].min(initial=1) / 4))
        is_answered = rules.catch_up != "none" or rules._plays_off
        self.lead = (safe if is_answered else 0) + _longest_forced_run(model)
        # From this score plus total, a player banks while nobody is across.
        self.reach = max(model.line, model.line - 1 + least_bank, entry) + self.lead
        self._floor = max(least_bank, entry if rules._plays_off else entry - model.line)
        usual = (rules._race.rounds or 0) * int(model.throws.usual_run[0]) or rules.finish_line
        highest = max([usual, *(min(start.score, start.rival) for start in also)])
        self._high, self._also = -(-highest // model.step), list(also)

    def ceiling(self, height: int) -> int:
        """In points. Where both scores are higher, they are lowered alike."""
        room = 2 * self._steps.board.bust_penalty // self.step
        if self._steps.referees:
            room = max(room, 3 * self.lead)
        return int(self._high + height * (room + 1)) * self.step

    def doubled(self) -> "CutOffs":
        other = copy.copy(self)
        other.stretch *= 2
        return other

    @property
    def most_rows(self) -> int:
        lowest = self._steps.board.lowest_score // self.step
        rows = (self.reach + self.depth + self.lead) * self.stretch + self._floor - lowest
        return min(rows, self._most_points) + 1

    def rows(self, board: Any, window: Any) -> Any:
        """Of the open turn, from `window[0]` points, and at least `window[1]`. It is compiled."""
        turn, step, beyond = board.turn, self.step, self._floor + self.lead * self.stretch + 1
        gap, is_racing = turn.best_rival - turn.score, board.has_line() and board.leader == NOBODY
        if is_racing:
            gap, beyond = self.reach * self.stretch * step - turn.score, 0
        rows = (max(gap - window[0] * step, 0) + step - 1) // step
        rows = rows if is_racing else min(rows, self.depth * self.stretch + window[1])
        return max(min(max(rows + beyond, window[1]), self._most_points + 1 - window[0]), 1)

    def keys(self, heed: Heed) -> Keys:
        """With the short cuts that are right under these rules."""
        steps, model, rules = self._steps, self._steps.model, self._steps.model.rules
        race, rounds = rules._race, rules._race.rounds or 0
        seats_differ = rules._plays_off or rules.catch_up == "equal_turns" or "seat" in heed.fields
        zero_matters = bool(rules.entry or model.throws.fails[:, 1].any())
        floor_matters = bool(race.bust_limit and race.bust_penalty and rules._plays_off)
        has_no_referee = not steps.referees
        by_gap = {
            RACING: rounds and has_no_referee and not (zero_matters or floor_matters),
            CHASING: has_no_referee if rules._plays_off else not model.throws.rulings,
            PLAY_OFF: has_no_referee,
            PLAY_OFF_AGAIN: has_no_referee,
        }
        far = (self.depth + rounds * self.lead) * self.stretch
        span = 4 * (far + self.most_rows + model.longest_roll)
        span *= self.width * (1 if by_gap[RACING] else 1 + rounds)
        span += 2 * (self.ceiling(self.height) - race.lowest_score) // self.step
        phases = [phase for phase, holds in by_gap.items() if holds and model.is_known]
        return steps.keys(
            span,
            2 * rounds,
            seats=2 if seats_differ or not model.is_known else 1,
            by_gap=sum(1 << phase for phase in phases),
            far=far * self.step,
            zero_matters=zero_matters,
            ceiling=self.ceiling(self.height),
            floor_matters=floor_matters,
        )

    def seeds(self, keys: Keys) -> NDArray[Any]:
        """Beyond the opening, whatever a bot at a larger table or a user may ask about."""
        refuse_if_large(self._steps, keys.seats)
        firsts = [(keys.key(start), count) for start, count in self._rows_of_seeds(keys)]
        return np.concatenate([np.arange(key, key + count) for key, count in firsts])

    def _rows_of_seeds(self, keys: Keys) -> Iterator[tuple[Start, int]]:
        """Each is the first of so many, in which the rival's score goes up by steps."""
        steps, depth = self._steps, self.depth * self.stretch
        rules, step, lowest, centre = steps.model.rules, self.step, keys.lowest, keys.centre
        rounds, line = rules._race.rounds or 0, rules.finish_line
        yield from ((start, 1) for start in [steps.opening, *self._also])
        for rest in product(range(keys.kepts), range(keys.kepts), range(keys.tables)):
            for offset, seat in product(range(0, step, steps.grain), range(keys.seats)):
                level = 0 if offset else 1  # only then can the two scores be equal
                if keys.goes_by_gap(RACING):
                    for turns in range(seat, 2 * rounds, 2):
                        rival = centre - depth * step + offset
                        yield Start(seat, centre, rival, RACING, turns, *rest), 2 * depth + level
                if not rounds:
                    count = len(range(lowest + offset, line, step))
                    for score in range(lowest, line, steps.grain):
                        yield Start(seat, score, lowest + offset, RACING, 0, *rest), count
                is_chaser = rules.catch_up != "none" and (seat or rules.catch_up != "equal_turns")
                if is_chaser and keys.goes_by_gap(CHASING):
                    chase = Start(seat, centre, centre + offset, CHASING, 0, *rest)
                    yield chase, depth + level
                    if keys.zero_matters:
                        yield chase._replace(score=0, rival=steps.model.line * step + offset), depth

    def too_many(self, size: str) -> InputError:
        return _too_many(self._steps, size)


def refuse_if_large(steps: Steps, seats: int, most: int = MOST_STARTS, spread: int = 1) -> None:
    """At once, by the scores and all else that is kept between turns."""
    board = steps.board
    scores = 1 if board.has_rounds else -((board.lowest_score - board.finish_line) // steps.grain)
    size = seats * (scores * int(board.kept_sizes.prod())) ** 2 * board.table_size
    size *= max(spread // (steps.model.step // steps.grain) ** 2, 1)
    if size > most:
        raise _too_many(steps, f"about {size:,} positions", most)


def _too_many(steps: Steps, size: str, most: int = MOST_STARTS) -> InputError:
    rules, race = steps.model.rules, steps.model.rules._race
    cures = ["Lower `rounds`" if race.rounds else "Lower `target`"]
    if race.bust_limit:
        cures.append("lower `bust_limit`")
    if rules._throws.rulings:
        cures.append("remember less between turns")
    if (step := rules._throws.step) > 1 and rules._handicap:
        cures.append(f"keep the handicap to multiples of {step:,}")
    cures.append(f"use rounder {'points' if steps.grain == step else '`head_start` and penalties'}")
    limit = f", and the limit is {most:,}" if size.endswith("positions") else ""
    return too_large(f"they take {size} between turns{limit}. {', or '.join(cures)}")


def _margin(model: RaceModel) -> int:
    """The steps by which a chaser must pass the leader."""
    return 1 if model.rules.catch == "beat" else 0


def _chances_to_close(best: BestTurn) -> NDArray[Any]:
    """By gap: that one turn catches a leader. The last is negligible."""
    model, throws = best.model, best.model.throws
    depth, margin = 2 * model.longest_roll, _margin(model)
    while True:
        catches = np.arange(depth + 2 + throws.payout.max() // model.step) >= depth + margin
        table = best.table(*one_turn(catches, model, depth + 1))
        closes = table[depth::-1, throws.starts, BY_ROLLING].max(axis=1)
        if closes[-1] <= NEGLIGIBLE:
            return np.asarray(closes)
        depth *= 2


def _longest_forced_run(model: RaceModel) -> int:
    """How far forced rolls can carry a player."""
    throws, longest, gains = model.throws, model.longest_roll, model.gains.clip(1)
    carries, distance = np.ones((longest, model.nodes)), 0  # by distance, in a ring, and node
    while carries[(distance - 1) % longest, throws.in_play].max() > RARE:
        further = carries[(distance - gains) % longest, throws.node] * throws.must_roll
        carries[distance % longest], distance = model.by_node(further), distance + 1
    return distance
