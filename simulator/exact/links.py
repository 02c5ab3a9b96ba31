"""Every start that best play can come to, and where each end of its turn leads."""

from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.compiler.program import CompiledMethod
from simulator.errors import InputError
from simulator.exact.guard import mostly_low, require_equal
from simulator.exact.keys import FIRST_KEY, MAY_NOT, TOO_MUCH, WON, Keys, Start
from simulator.exact.phrases import race_position
from simulator.exact.progress import Progress
from simulator.exact.race_model import MOST_BYTES, RaceModel, too_large
from simulator.exact.steps import LEADER_MOVES, Heed, Steps
from simulator.games.race import BANKED, WIPED
from simulator.games.race_turn import OUTCOMES
from simulator.games.throws import WIPES

MOST_STARTS = 1_250_000
POINT_BITS = 21  # an *end* is its points, and above them its class of nodes and its outcome
_MOST_GROUPS = 2 ** (31 - POINT_BITS)
_MOST_RUNS = MOST_BYTES // 40
_BATCH, _ROOM = 4096, 1 << POINT_BITS
_CHECKED_ENDS = 24
_SAMPLED_TURNS, _SAMPLED_STARTS = 30, 64


class Links(NamedTuple):
    """A start's ends come in *runs*, which lead to `first`, the one after it, and so on to `last`.

    Those are keys, until a table of all starts gives each a *place*.
    """

    rows: NDArray[Any]  # by start: with so many points or more, its player banks
    node: NDArray[Any]  # in which its turn begins
    runs_from: NDArray[Any]
    runs_to: NDArray[Any]
    end: NDArray[Any]  # by run, from here on: the first that it covers
    first: NDArray[Any]
    last: NDArray[Any]
    group: NDArray[Any]  # by node: the bits of its class in an end, for a bank
    by_points: NDArray[Any]  # by outcome: whether the points matter

    def leads_to(self, start: int, outcome: int, points: int, node: int) -> Any:
        end = (int(self.group[node]) + outcome) * _ROOM + min(points, _ROOM - 1)
        run = last_up_to(self.end, int(self.runs_from[start]), int(self.runs_to[start]), end)
        return min(int(self.first[run]) + end - int(self.end[run]), int(self.last[run]))


def last_up_to(ordered: Any, low: int, high: int, value: int) -> int:
    """The place of the last item up to a value, in a stretch that starts with such a one."""
    while high - low > 1:
        middle = (low + high) >> 1
        is_low = int(ordered[middle]) <= value
        low, high = middle if is_low else low, high if is_low else middle
    return low


class _Batch(NamedTuple):
    starts: NDArray[Any]  # for each: its rows, its node, and how many runs it has
    end: NDArray[Any]  # by run, as in `Links`
    first: NDArray[Any]
    last: NDArray[Any]


class StartOver(Exception):
    """Ends that were taken as one must be told apart, as when a referee has read more."""


class Linker:
    """`cut_offs` says how many rows each turn has."""

    def __init__(self, steps: Steps, keys: Keys, cut_offs: Any, heed: Heed) -> None:
        self.steps, self.keys, self.cut_offs = steps, keys, cut_offs
        self._heed = [heed]  # a list is no part of the shape by which compiled code is kept
        self._model = model = steps.model
        self._examples, classes = steps.classes(heed)
        self._group, self._by_points = classes * len(OUTCOMES), np.array(heed.totals, np.int64)
        if self._group.max() + len(OUTCOMES) > _MOST_GROUPS:
            raise too_large("a turn can end in too many ways. Read less of its state between turns")
        self._least = int(model.throws.points.min() > 0)
        self._has_wipes = bool(model.throws.fails[:, WIPES].any())
        # A game is asked only about ends that a turn can come to.
        self._asks_game = bool(model.throws.rulings)
        rows = cut_offs.most_rows + model.longest_roll if self._asks_game else 1
        self._possible = _possible_ends(model, self._group, rows)
        self._fewest = (self._possible >= 0).argmax(axis=0)  # points, by group
        self._starts = np.zeros((_BATCH, len(Start._fields)), np.int64)
        self._found = np.zeros((_BATCH, 3), np.int64)
        self._runs, self._window = np.zeros((2 * _ROOM, 3), np.int64), np.zeros(2, np.int64)
        self._compiled = CompiledMethod(self._link)

    def of(self, starts: Any, lowest: int = 0, rows: int = 0) -> tuple[NDArray[Any], Links]:
        """For turns whose points begin at `lowest`, and have at least so many rows.

        Returns the keys that they lead to, in order, and links to places among those.
        """
        self._window[:] = lowest, rows
        links = self._joined(list(self._batches(np.array(starts))))
        keys = _covered(links.first, links.last)
        return keys, _placed(links, keys)

    def spread(self, keys: NDArray[Any]) -> int:
        """How many pairs of remainders the two scores are seen to leave, in whole steps."""
        draw, seen = np.random.default_rng(0), set[tuple[int, int]]()
        for _ in range(_SAMPLED_TURNS):
            sample = draw.choice(keys[keys >= FIRST_KEY], _SAMPLED_STARTS)
            starts = np.column_stack(self.keys.start(sample))
            seen.update(map(tuple, (starts[:, 1:3] % self.keys.step).tolist()))
            keys = np.append(self.of(starts)[0], sample)
        return len(seen)

    def closed(self, seeds: NDArray[Any], progress: Progress) -> tuple[NDArray[Any], Links]:
        """The keys of these starts and all that follow them, in order, and links between places."""
        self._window[:], known = 0, np.union1d(range(FIRST_KEY), seeds)
        fresh, waves, batches, runs = known[FIRST_KEY:], [known[:FIRST_KEY]], list[_Batch](), 0
        while len(fresh):
            if self.keys.is_clipped(fresh):
                self.cut_offs.width *= 2
                raise StartOver
            waves.append(fresh)
            found = []
            for batch in self._batches(np.column_stack(self.keys.start(fresh))):
                batches.append(batch)
                led_to = _covered(batch.first, batch.last)
                found.append(led_to[known[np.searchsorted(known, led_to, "right") - 1] != led_to])
                runs += len(batch.end)
                if runs > _MOST_RUNS:
                    raise self.cut_offs.too_many(f"over {MOST_BYTES / 1e9:.0f} GB")
                progress(sum(len(batch.starts) for batch in batches) / len(known))
            fresh = np.unique(np.concatenate(found))
            fresh = np.union1d(fresh, np.setdiff1d(self.keys.twins(fresh), known))
            known = np.union1d(known, fresh)
            if len(known) > MOST_STARTS:
                raise self.cut_offs.too_many(f"at least {len(known):,} positions")
        if not any((batch.first <= WON).any() for batch in batches):
            raise InputError("under these rules no game ever ends, so nobody wins.")
        for number, batch in enumerate(batches):  # one at a time, since they can be large
            batches[number] = _placed(batch, known)
        no_runs = np.zeros(0, np.int32)
        ends = _Batch(np.zeros((FIRST_KEY, 3), np.int64), no_runs, no_runs, no_runs)
        links, order = self._joined([ends, *batches]), np.argsort(np.concatenate(waves))
        return known, Links._make([*(column[order] for column in links[:4]), *links[4:]])

    def _joined(self, batches: list[_Batch]) -> Links:
        starts, end, first, last = map(np.concatenate, zip(*batches, strict=True))
        rows, node, runs = starts.T.astype(np.int32)
        runs_to = np.cumsum(runs, dtype=np.int32)
        by_start = rows.copy(), node.copy(), runs_to - runs, runs_to
        return Links(*by_start, end, first, last, self._group, self._by_points)

    def _batches(self, starts: NDArray[Any]) -> Iterator[_Batch]:
        while count := min(len(starts), _BATCH):
            self._starts[:count] = starts[:count]
            count = self.steps.settled(lambda: self._compiled(count))  # noqa: B023
            if [self.steps.heed()] != self._heed:
                raise StartOver
            if not count:
                self._model.refuse_if_long(2 * MOST_BYTES)
            found = self._found[:count].copy()
            end, first, last = self._runs[: found[:, 2].sum()].T
            batch = _Batch(found, end.astype(np.int32), first.copy(), last.copy())
            self.steps.audit()
            self._check(starts[:count], self._joined([batch]))
            yield batch
            starts = starts[count:]

    def _check(self, starts: NDArray[Any], links: Links) -> None:
        """Some ends again, as plain Python."""
        draw, steps, model = Random(str(starts[0])), self.steps.in_python(), self._model
        for place in draw.choices(range(len(starts)), k=min(_CHECKED_ENDS, 4 * len(starts))):
            steps.open(start := Start(*starts[place].tolist()))
            outcome, node = draw.randrange(len(OUTCOMES)), draw.choice(self._examples.tolist())
            points = mostly_low(draw, links.rows[place] + model.longest_roll)
            points = points if self._by_points[outcome] else 0
            plain = self._end(steps, self._group[node] + outcome, points + int(self._window[0]))
            where = race_position(start, model.total_of(points, node))
            what = f"the position after a turn that is {OUTCOMES[outcome]}"
            require_equal(what, where, links.leads_to(place, outcome, points, node), plain, 0)

    # The rest is compiled.

    def _link(self, count: int) -> int:
        """Returns how many starts there was room for."""
        steps, runs, groups = self.steps, 0, len(self._examples) * len(OUTCOMES)
        for place in range(count):
            steps.open(self._starts[place])
            found, before = self._found[place], runs
            found[0], found[1] = self.cut_offs.rows(steps.board, self._window), steps.turn._node
            rows = found[0] + self._model.longest_roll
            if rows >= _ROOM or runs + groups * rows > len(self._runs):
                return place
            for group in range(groups):
                for points in range(rows if self._by_points[group % len(OUTCOMES)] else 1):
                    key = self._end(steps, group, points + self._window[0])
                    if key == LEADER_MOVES:
                        return LEADER_MOVES
                    runs = self._extend(runs, (group << POINT_BITS) + points, key)
            found[2] = runs - before
        return count

    def _end(self, steps: Steps, group: int, points: int) -> Any:
        outcome, node = group % len(OUTCOMES), self._examples[group // len(OUTCOMES)]
        turn, total = steps.turn, points * self._model.step + self._model.throws.payout[node]
        if outcome == BANKED:
            if self._model.is_exact and turn.score + total > turn.need:
                return TOO_MUCH
            if total < max(steps.board.least(), self._least):
                return MAY_NOT
        if outcome == WIPED and not self._has_wipes:
            return MAY_NOT
        if self._asks_game:
            points = points if self._by_points[outcome] else self._fewest[group]
            node = self._possible[points, group] if points < len(self._possible) else node
            if node < 0:
                return MAY_NOT
            total = points * self._model.step + self._model.throws.payout[node]
        return steps.after(self.keys, outcome, total, node, False)

    def _extend(self, runs: int, end: int, key: int) -> int:
        if end % _ROOM:
            run = self._runs[runs - 1]
            if key == run[2] or (key == run[2] + 1 and key == run[1] + end - run[0]):
                run[2] = key
                return runs
        self._runs[runs, 0], self._runs[runs, 1], self._runs[runs, 2] = end, key, key
        return runs + 1


def _possible_ends(model: RaceModel, group: NDArray[Any], rows: int) -> NDArray[Any]:
    """By points and group: a node in which a turn can end so, or -1."""
    throws = model.throws
    model.refuse_if_long(8 * rows * (model.nodes + _MOST_GROUPS))
    reached, possible = model.reached(rows), np.full((rows, _MOST_GROUPS), -1, np.int32)
    may_bank = np.isin(range(model.nodes), throws.node[throws.must_roll == 0])
    for outcome, nodes_that_can in enumerate([may_bank, True, throws.fails[:, WIPES] > 0]):
        points, nodes = np.nonzero(reached & nodes_that_can)
        possible[points, group[nodes] + outcome] = nodes
        reached[0, throws.starts] = True  # where a turn can bust, but not bank
    return possible


def _placed(runs: Any, keys: NDArray[Any]) -> Any:
    """The same runs, which now lead to places among these keys."""
    first, last = (np.searchsorted(keys, k).astype(np.int32) for k in (runs.first, runs.last))
    return runs._replace(first=first, last=last)


def _covered(first: NDArray[Any], last: NDArray[Any]) -> NDArray[Any]:
    """All the keys of these runs, once each."""
    order = np.argsort(first)
    stops = np.maximum.accumulate(last[order] + 1)
    starts = np.maximum(first[order], np.append(0, stops[:-1]))
    lengths = stops - starts
    return np.asarray(np.repeat(stops - np.cumsum(lengths), lengths) + np.arange(lengths.sum()))
