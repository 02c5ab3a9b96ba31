"""Two bots' chances in a race: follow the chance of every position from the start to the end."""

from collections import Counter
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.compiler.intrinsics import address_of, array_at
from simulator.compiler.program import CompiledMethod
from simulator.errors import InputError
from simulator.exact.guard import require_equal
from simulator.exact.keys import CHASING, FIRST_KEY, LOST, RACING, Start
from simulator.exact.links import StartOver
from simulator.exact.phrases import race_position
from simulator.exact.progress import Progress
from simulator.exact.race_model import too_large
from simulator.exact.steps import LEADER_MOVES, Steps
from simulator.exact.turn_walk import DROPPED, UNLIKELY, Ends, TurnWalker, end_of
from simulator.exact.visited import COUNT, HIGHEST, LEVELS, MOST_VISITED, Visited

UNACCOUNTED = 1e-7  # the most that may be missing from the two chances together
MOST_SWEEPS = 10_000
_MOST_REPEATS = 2000  # of one level; each further one counts as a sweep
_LONGEST_PLAY_OFF = 400
_LONGEST_CIRCLE = 256
_BATCH = 4096
_KEPT_RUNS = 12_000_000  # as many again have room for the moment
_GO_ON = -4
_TURNS_AT_A_TIME = 20_000  # machine code cannot be interrupted
# As numbers, after those of each seat's win: what is not followed, and what `_circulate` has moved.
_UNFOLLOWED, _NOWHERE = 2, 3
# What is known of a start. `_STAY` is its first target on the same level: 0 until known, or -1.
_STAY, _RUNS, _CODES, _CHANCES, _LENGTH = range(5)
_FLOWING, _VISITS, _STAYS, _LEAVES = range(4)
_CURSOR, _NOTED, _SWEEPS, _REPEATS, _QUIET = range(5)


class RaceOdds(NamedTuple):
    wins: list[float]  # by seat
    starts: NDArray[Any]  # a row of fields for each
    visits: NDArray[Any]  # how often a game has each, on average


def race_odds(steps: Steps, seats: list[TurnWalker], progress: Progress) -> RaceOdds:
    """Raises `StartOver`."""
    flow = _Flow(steps, seats)
    flow.run(progress)
    odds = flow.odds()
    flow.check(odds)
    vars(flow).clear()  # it is large, and its compiled method would keep it alive
    missing = 1 - sum(odds.wins)
    if not abs(missing) <= UNACCOUNTED:
        names = " and ".join(f"`{seat.bot.name}`" for seat in seats)
        raise InputError(
            f"a share of {missing:.2g} of the games between {names} never ends, or ends too late "
            "to follow. `simulate duel` can play them, and counts such games as unfinished"
        )
    return odds


def _winner(mover: int, key: int) -> int:
    return 1 - mover if key == LOST else mover


class _Flow:
    """Starts pass their chance on from the lowest level up.

    What falls back waits for the next sweep, and what has crossed the line waits until the race
    before it is done. No bot is asked about a start that no game comes to.
    """

    def __init__(self, steps: Steps, seats: list[TurnWalker]) -> None:
        self._steps, self._seats, self._ends = steps, seats, list[Ends]()
        rounds = steps.board.last_round
        self._keys = steps.keys(LEVELS, 2 * rounds + _LONGEST_PLAY_OFF if rounds else 0)
        self._visited, self._pending = Visited(self._keys), np.zeros(MOST_VISITED)
        self._facts, self._mass = np.zeros((MOST_VISITED, 5), np.int64), np.zeros((MOST_VISITED, 4))
        self._flowing, self._state = np.zeros(MOST_VISITED, np.int32), np.zeros(5, np.int64)
        # A *run* of ends: where it stops, its first target, and whether the others follow that.
        self._runs = np.zeros((2 * _KEPT_RUNS, 3), np.int32)
        words = np.frombuffer(memoryview(steps.turn), np.int64)
        self._words, self._wanted = words, np.zeros(_BATCH, np.int64)
        self._shown = np.zeros((_BATCH, len(self._words)), np.int64)
        self._compiled = CompiledMethod(self._sweep)

    def run(self, progress: Progress) -> None:
        steps, board, done = self._steps, self._steps.board, 0.0
        last = 2 * (board.last_round or steps.model.line - board.lowest_score // self._keys.step)
        opening = self._keys.key(steps.opening)
        while count := self._settled(opening, 0):
            if any(seat.is_full for seat in self._seats):
                self._forget()
            elif count != _GO_ON:
                self._walk(count)
            undecided = max(1 - self._pending[:2].sum(), UNLIKELY)
            share = min(self._state[_CURSOR] / last, 1) + np.log(undecided) / np.log(UNLIKELY)
            done, opening = max(done, share / 2), 0
            progress(done)

    def _settled(self, opening: int, checked: int) -> int:
        has_begun = False

        def carry() -> int:
            nonlocal has_begun
            if has_begun:  # a referee has failed halfway, and is now asked in another way
                raise StartOver
            has_begun = True
            return self._compiled(opening, checked)

        count = self._steps.settled(carry)
        if any(self._steps.heed() != seat.heed for seat in self._seats):
            raise StartOver
        if self._visited.is_full():
            size = f"over {MOST_VISITED:,} positions"
            raise too_large(f"a game between these bots can come to {size}. Lower `target`")
        return count

    def _walk(self, count: int) -> None:
        wanted, turn, found = self._wanted[:count], self._steps.turn, []
        # A chaser's turn comes up once, so its chance is known by now.
        is_chaser = self._keys.start(self._visited.key[wanted])[3] == CHASING
        unlikely = UNLIKELY / np.where(is_chaser, self._pending[wanted].clip(UNLIKELY, 1), 1)
        for words, rarest in zip(self._shown, unlikely.tolist(), strict=False):
            self._words[:] = words
            found.append(self._seats[turn.seat - 1].ends(rarest))
        self._ends += found  # which keeps alive the arrays that it points to
        self._facts[wanted] = [(0, 0, *ends.addresses) for ends in found]

    def _forget(self) -> None:
        """All but the walks of the level in hand."""
        facts = self._facts[: self._visited.sizes[COUNT]]
        is_old = self._visited.level[: len(facts)] != self._state[_CURSOR]
        facts[is_old, _LENGTH], wanted = 0, set(facts[~is_old, _CODES].tolist())
        self._ends = [ends for ends in self._ends if ends.addresses[0] in wanted]
        for seat in self._seats:
            seat.forget()

    def odds(self) -> RaceOdds:
        numbers = np.flatnonzero(self._mass[: self._visited.sizes[COUNT], _VISITS])
        starts = np.column_stack(self._keys.start(self._visited.key[numbers]))
        return RaceOdds(self._pending[:2].tolist(), starts, self._mass[numbers, _VISITS])

    def check(self, odds: RaceOdds) -> None:
        """Of each seat, likely turns before and after the line, in plain Python."""
        draw, plain, board = Random(0), self._steps.in_python(), self._steps.board
        self._pending[_NOWHERE], opening = 0, race_position(self._steps.opening, 0)
        require_equal("the sum of all chances", opening, self._pending.sum(), 1, UNACCOUNTED)
        seat, score, rival, phase = odds.starts.T[:4]
        is_near = np.maximum(rival, board.finish_line) - score <= np.median(board.throws.points)
        kinds = 4 * seat + 2 * (phase == RACING) + is_near
        for rows in (np.flatnonzero(kinds == kind) for kind in np.unique(kinds)):
            (row,) = draw.choices(rows, odds.visits[rows].tolist())
            plain.open(start := Start(*odds.starts[row].tolist()))
            self._seats[start.seat].check(race_position(start, 0))
            plain.open(start)
            self._check_steps(plain, start, self._seats[start.seat].ends(1e-9))

    def _check_steps(self, plain: Steps, start: Start, ends: Ends) -> None:
        """Where the chance of one start goes."""
        wanted = Counter[int]()
        for code, chance in zip(ends.codes.tolist(), ends.chances.tolist(), strict=True):
            outcome, total, node, hot_dice, plain.turn.rolls = end_of(code)
            if outcome != DROPPED:
                key = plain.after(self._keys, outcome, total, node, hot_dice)
                wanted[key if key >= FIRST_KEY else _winner(start.seat, key)] += chance
        keys, pending = self._visited.key, self._pending
        own = int((keys[: self._visited.sizes[COUNT]] == self._keys.key(start)).argmax())
        self._facts[own], self._mass[own, _FLOWING] = (0, 0, *ends.addresses), 1
        pending[: self._visited.sizes[COUNT]], keys[:2] = 0, range(2)
        self._settled(0, own)
        pending[_UNFOLLOWED] = pending[_NOWHERE] = 0
        pending[self._facts[own, _STAY]] += self._mass[own, _STAYS]
        numbers = np.flatnonzero(pending[: self._visited.sizes[COUNT]])
        found = dict(zip(keys[numbers].tolist(), pending[numbers].tolist(), strict=True))
        for key in found | wanted:
            what = "the chance of a position after this turn"
            require_equal(what, race_position(start, 0), found.get(key, 0), wanted[key])

    # The rest is compiled.

    def _sweep(self, opening: int, checked: int) -> int:
        """Returns how many turns must be walked first, or 0 at the end."""
        if checked:
            return self._pass_on(checked)
        if opening:
            self._pending[self._visited.number(opening)] = 1.0
        state, visited, done = self._state, self._visited, 0
        while state[_QUIET] < 3 and state[_SWEEPS] < MOST_SWEEPS and not visited.is_full():
            count = self._list_unwalked()
            if count or done > _TURNS_AT_A_TIME:
                return count or _GO_ON
            number, flowing = visited.first_in_level[state[_CURSOR]], 0
            while number:
                if self._pending[number] > UNLIKELY:
                    flowing = self._circulate(number, flowing)
                    if flowing == LEADER_MOVES:
                        return LEADER_MOVES
                number = visited.next_in_level[number]
            for index in range(flowing):
                self._pass_on(self._flowing[index])
            done += flowing
            self._move_on(flowing)
        return 0

    def _move_on(self, flowing: int) -> None:
        """A level, and then a stage, is gone through again until nothing flows in it."""
        state, stage = self._state, self._state[_CURSOR] // LEVELS
        if flowing:
            state[_REPEATS], state[_QUIET] = state[_REPEATS] + 1, 0
            if state[_REPEATS] > _MOST_REPEATS:
                state[_SWEEPS] += 1
            return
        state[_REPEATS] = 0
        if state[_CURSOR] < self._visited.sizes[HIGHEST + stage]:
            state[_CURSOR] += 1
        else:
            state[_CURSOR] = LEVELS * (1 - stage if state[_QUIET] else stage)
            state[_SWEEPS], state[_QUIET] = state[_SWEEPS] + 1, state[_QUIET] + 1

    def _list_unwalked(self) -> int:
        number, count = self._visited.first_in_level[self._state[_CURSOR]], 0
        while number and count < _BATCH:
            if self._pending[number] > UNLIKELY and not self._facts[number, _LENGTH]:
                self._open(number)
                words, self._wanted[count] = array_at(address_of(self._steps.turn), "int64"), number
                for word in range(len(self._words)):
                    self._shown[count, word] = words[word]
                count += 1
            number = self._visited.next_in_level[number]
        return count

    def _circulate(self, first: int, flowing: int) -> int:
        """Busts pass the same scores to and fro, which sums as a geometric series."""
        facts, mass, number, length = self._facts, self._mass, first, 0
        chance, stays, leaves = self._pending[first], 1.0, 0.0
        while number > 0 and facts[number, _LENGTH] and length < _LONGEST_CIRCLE:
            if not facts[number, _STAY] and self._link(number) == LEADER_MOVES:
                return LEADER_MOVES
            leaves, stays = leaves + stays * mass[number, _LEAVES], stays * mass[number, _STAYS]
            number, length = facts[number, _STAY], length + 1
            if number == first:
                if not leaves:  # the game never ends
                    self._pending[_UNFOLLOWED] += chance
                chance = chance / leaves if leaves else 0.0
                break
        number, self._pending[first] = first, 0
        for _ in range(length):
            if mass[number, _FLOWING] == 0 and chance > 0:
                self._flowing[flowing] = number
                flowing += 1
            mass[number, _FLOWING] += chance
            chance, number = chance * mass[number, _STAYS], facts[number, _STAY]
        if number > 0 and (number != first or not length):
            self._pending[number] += chance
        return flowing

    def _link(self, number: int) -> Any:
        """Find where each end of its turn leads. Returns its first run."""
        facts, mass, visited = self._facts[number], self._mass[number], self._visited
        codes, chances = array_at(facts[_CODES], "int64"), array_at(facts[_CHANCES], "float64")
        self._open(number)
        facts[_STAY], mass[_STAYS], mass[_LEAVES] = -1, 0, 0
        first, seat = self._state[_NOTED] + 1, self._steps.board.seat
        last, before, rows = first - 1, -2, 0
        for row in range(facts[_LENGTH]):
            outcome, total, node, hot_dice, self._steps.turn.rolls = end_of(codes[row])
            target = _UNFOLLOWED
            if outcome != DROPPED:
                key = self._steps.after(self._keys, outcome, total, node, hot_dice)
                if key == LEADER_MOVES:
                    return LEADER_MOVES
                target = visited.number(key) if key >= FIRST_KEY else _winner(seat, key)
            if facts[_STAY] < 0 and target > _NOWHERE:
                facts[_STAY] = target if visited.level[target] == visited.level[number] else -1
            mass[_STAYS if target == facts[_STAY] else _LEAVES] += chances[row]
            target = _NOWHERE if target == facts[_STAY] else target
            rise = target - before
            if not 0 <= rise <= 1 or (rows > 1 and rise != self._runs[last, 2]):
                last, rows, rise = last + 1, 0, 0
                self._runs[last, 1] = target
            self._runs[last, 0], self._runs[last, 2] = row + 1, rise
            before, rows = target, rows + 1
        if last < _KEPT_RUNS:
            facts[_RUNS], self._state[_NOTED] = first, last
        return first

    def _pass_on(self, number: int) -> int:
        facts, mass, pending = self._facts[number], self._mass[number], self._pending
        run, row = facts[_RUNS] or self._link(number), 0
        chances, flowing = array_at(facts[_CHANCES], "float64"), mass[_FLOWING]
        while row < facts[_LENGTH]:
            stop, target, rise = self._runs[run, 0], self._runs[run, 1], self._runs[run, 2]
            for end in range(row, stop):
                pending[target + (end - row) * rise] += flowing * chances[end]
            run, row = run + 1, stop
        mass[_VISITS], mass[_FLOWING] = mass[_VISITS] + flowing, 0
        return 0

    def _open(self, number: int) -> None:
        self._steps.open(self._keys.start(self._visited.key[number]))
