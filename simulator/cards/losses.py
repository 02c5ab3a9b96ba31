"""The win rate that each setting of a dial gives away, over a sample's choices of its kind."""

from collections.abc import Collection
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from simulator.cards.card import ANSWER, BONUS, LIMIT, MARGIN
from simulator.cards.measures import FORCES_A_ROLL, REACHES_GOAL, TOTAL, Measure, of_the_dice
from simulator.cards.rules import Change, Dial, Lines, Start
from simulator.cards.sample import Sample


class Choices:
    """Each is a row. The rest of the card is taken to play as best play does."""

    dial: Dial
    unsaid: Collection[Measure] = ()  # columns that no line may speak of
    amounts: Any  # the sizes of the moves, which are of the order of the dial's values

    def __init__(self, sample: Sample, turns: Any, nodes: Any, every: Any, holder: str) -> None:
        """`every` has all the nodes that such a choice can be about, in the sample or not."""
        self.columns = {measure: column[turns] for measure, column in sample.columns.items()}
        self.keys: dict[Measure, list[int]] = {}  # all the values of those that go by the node
        every = np.unique(every)
        for measure, values in of_the_dice(sample.model.throws, every.tolist(), holder).items():
            self.columns[measure] = np.array(values, np.int32)[np.searchsorted(every, nodes)]
            self.keys[measure] = sorted(set(values))
        self.size, self.weights = len(turns), sample.weights[turns]
        self._values, self.loss_of = lru_cache(64)(self._work_out), cache(self._loss_of)

    def loss(self, values: Any) -> float:
        raise NotImplementedError

    def moves(self, values: Any) -> tuple[Any, Any, Any, Any]:
        """Moves that were open: each one's row and size, and if best play and the card make it."""
        raise NotImplementedError

    def _loss_of(self, lines: Lines) -> float:
        return self.loss(self.values(lines)) if self.size else 0.0

    def values(self, lines: Lines) -> Any:
        return self._values(lines.start, lines.changes)

    def _work_out(self, start: Start, changes: tuple[Change, ...]) -> Any:
        if changes:
            return changes[-1].applied(self._values(start, changes[:-1]), self.columns)
        if start.measure is None:
            return np.full(self.size, start.amounts[0], np.int32)
        places = np.searchsorted(start.keys, self.columns[start.measure])
        return np.array(start.amounts, np.int32)[places]


class Banking(Choices):
    """Short of the goal for `LIMIT`, and from there on for `MARGIN`."""

    def __init__(self, sample: Sample, name: str) -> None:
        self.dial, stops = Dial(name), np.array(sample.stops).reshape(-1, 6)
        paths, turns, nodes, totals, _, is_late = stops.astype(int).T
        past, is_free = totals - sample.to_go[turns], sample.is_chasing[turns] == 0
        has_margin = (past >= 0) & (sample.is_answerable[turns] > 0)
        rows = np.flatnonzero(has_margin if name == MARGIN else (past < 0) & is_free)
        firsts = np.searchsorted(paths[rows], paths[rows])
        rows = rows[is_late[rows[firsts]] == 0]
        # In layers: the first stop of each path, then the second, and so on.
        depths = np.arange(len(rows)) - np.searchsorted(paths[rows], paths[rows])
        order = np.argsort(depths, kind="stable")
        before = np.argsort(order)[order - 1]
        bounds = np.cumsum(np.bincount(depths))
        self._layers = [(slice(a, b), before[a:b]) for a, b in pairwise(bounds)]
        rows = rows[order]
        self.amounts = (past if name == MARGIN else totals)[rows].astype(np.int32)
        self._edges = edges = stops[rows, 4] * sample.weights[turns[rows]]
        # To roll on saves this stop's loss by banking, and risks the next one's.
        if_banked = edges.clip(0)
        self._start, self._by_rolling = if_banked[depths[order] == 0].sum(), -edges
        for layer, earlier in self._layers:
            self._by_rolling[earlier] += if_banked[layer]
        super().__init__(sample, turns[rows], nodes[rows], _bank_nodes(sample.model.throws), "turn")

    def loss(self, values: Any) -> float:
        rolls_on = self.amounts < values
        for layer, earlier in self._layers:
            rolls_on[layer] &= rolls_on[earlier]
        return float(self._start + np.einsum("i,i", self._by_rolling, rolls_on))

    def moves(self, values: Any) -> tuple[Any, Any, Any, Any]:
        return np.arange(self.size), self.amounts, self._edges <= 0, self.amounts >= values


class Keeping(Choices):
    """Each option of each throw is a row."""

    def __init__(self, sample: Sample) -> None:
        self.dial, throws = Dial(BONUS), sample.model.throws
        picks, turns, totals, options, self._losses = _options(sample, is_asked=False)
        every = throws.node[_open_options(throws, is_asked=False)]
        super().__init__(sample, turns, throws.node[options], every, "option")
        self.amounts, self.columns[TOTAL] = throws.points[options], totals.astype(np.int32)
        self.columns[FORCES_A_ROLL] = throws.must_roll[options]
        if len(_bank_nodes(throws)):
            reaches = totals + self.amounts >= sample.to_go[turns]
            self.columns[REACHES_GOAL] = reaches.astype(np.int32)
            if not sample.model.is_exact:  # scores gain little here, and would slow `exact` down
                self.unsaid = [one for one in sample.columns if one.code != "turn.chasing"]
        self._firsts = np.flatnonzero(np.diff(picks, prepend=-1))

    def _taken(self, values: Any) -> Any:
        """The last digits of a rank tell the row, and give a tie to the first."""
        ranks = (values + self.amounts).astype(np.int64) * self.size - np.arange(self.size)
        return -np.maximum.reduceat(ranks, self._firsts) % self.size

    def loss(self, values: Any) -> float:
        return float(self._losses[self._taken(values)].sum())

    def moves(self, values: Any) -> tuple[Any, Any, Any, Any]:
        rows = np.arange(self.size)
        return rows, self.amounts, self._losses == 0, np.isin(rows, self._taken(values))


class Answering(Choices):
    """Each question is a row, with a column for each answer that a card could name."""

    def __init__(self, sample: Sample) -> None:
        throws = sample.model.throws
        picks, turns, totals, options, losses = _options(sample, is_asked=True)
        named = {
            int(throws.first_option[offer]) + place: answer
            for offer, answers in throws.answers.items()
            for place, answer in enumerate(answers)
        }
        answers = list(dict.fromkeys(named.values()))
        are_numbers = all(type(answer) is int for answer in answers)
        are_dice = all(throws.dice_left[throws.node[n]] == answer for n, answer in named.items())
        noun = "number of dice" if are_dice else ""
        self.dial = Dial(ANSWER, () if are_numbers else tuple(answers), noun)
        coded = [named[n] if are_numbers else answers.index(named[n]) for n in options.tolist()]
        self.amounts, given = np.unique(coded, return_inverse=True)
        _, firsts, rows = np.unique(picks, return_index=True, return_inverse=True)
        # In place of an answer that is not on offer, a card gives the nearest number, or the first.
        self._given = np.zeros((len(firsts), len(self.amounts)), int)
        for column, wanted in enumerate(self.amounts):
            gaps = self.amounts[given] - wanted
            order = np.lexsort((abs(gaps + 0.25) if are_numbers else gaps != 0, rows))
            self._given[:, column] = order[firsts]
        self._columns, self._losses = given, losses
        every = throws.source[_open_options(throws, is_asked=True)]
        super().__init__(sample, turns[firsts], throws.source[options[firsts]], every, "turn")
        self._rows, self.columns[TOTAL] = rows, totals[firsts].astype(np.int32)

    def _taken(self, values: Any) -> Any:
        columns = np.searchsorted((self.amounts[1:] + self.amounts[:-1]) // 2, values)
        return self._given[np.arange(self.size), columns]

    def loss(self, values: Any) -> float:
        return float(self._losses[self._taken(values)].sum())

    def moves(self, values: Any) -> tuple[Any, Any, Any, Any]:
        is_taken = np.isin(range(len(self._rows)), self._taken(values))
        return self._rows, self.amounts[self._columns], self._losses == 0, is_taken


def choices_in(sample: Sample) -> dict[str, Choices]:
    """Of each kind that the game has, by the name of its dial."""
    throws, found = sample.model.throws, list[Choices]()
    if len(_bank_nodes(throws)):
        found += Banking(sample, LIMIT), Banking(sample, MARGIN)
    if len(_open_options(throws, is_asked=False)):
        found.append(Keeping(sample))
    if len(_open_options(throws, is_asked=True)):
        found.append(Answering(sample))
    return {choices.dial.name: choices for choices in found}


def _bank_nodes(throws: Any) -> Any:
    may_bank = (throws.must_roll == 0) & (throws.is_end[throws.node] == 0)
    return throws.node[may_bank & np.isin(throws.source, throws.in_play)]


def _open_options(throws: Any, is_asked: bool) -> Any:
    """Those of the offers that leave a choice: of questions, or else of throws."""
    sources = throws.source[: throws.first_option[throws.choices]]
    is_wanted = (throws.question[sources] > 0) == is_asked
    return np.flatnonzero(is_wanted & np.isin(sources, throws.in_play))


def _options(sample: Sample, is_asked: bool) -> tuple[Any, ...]:
    """The columns of `Sample.options`, for questions or for throws."""
    rows, throws = np.array(sample.options).reshape(-1, 5), sample.model.throws
    rows = rows[np.isin(rows[:, 3], _open_options(throws, is_asked))]
    picks, turns, totals, options = rows[:, :4].astype(int).T
    return picks, turns, totals, options, rows[:, 4] * sample.weights[turns]
