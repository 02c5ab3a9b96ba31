"""Ask a game what every throw is worth, and refuse one that cannot be played."""

import math
import numbers
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np

from simulator.common.words import shortened
from simulator.games.dice import MOST_DICE, Dice, Throw, throws_of
from simulator.games.race_game import WIPE, Keep, RaceGame
from simulator.games.throws import ForcedOption, Option, Scored, Throws

MOST_THROWS = 1_000_000
MOST_POINTS = 10_000_000  # for one option
MOST_OPTIONS = 250  # that differ, for one throw
_MOST_KEEPS = 100_000
_MOST_USUAL_POINTS = 25_000_000
_RETURNS = "Return points, `WIPE`, a `Keep`, or a list of `Keep`s"


class BadGame(Exception):
    """The rules as a whole cannot be played."""


class BadThrow(Exception):
    """`score` went wrong on a throw. If it raised, that is the cause of this."""

    def __init__(self, throw: Throw, problem: str = "") -> None:
        super().__init__(problem)
        self.throw = throw


def tabulate(
    game: RaceGame, watch: Callable[[Throw | None], None] = lambda throw: None, twice: bool = False
) -> Throws:
    """`watch` is told of each throw before the game is, and None after the last.

    With `twice`, a `score` that is left to chance is noticed.
    """
    faces, most = tuple(game.faces), game.dice
    if not is_whole(most) or not 1 <= most <= MOST_DICE:
        raise BadGame(f"`dice` must be a whole number from 1 to {MOST_DICE}, but is {most!r}")
    if not all(isinstance(face, numbers.Integral) for face in faces):
        raise BadGame(f"`faces` must be whole numbers, but is {shortened(repr(faces))}")
    if not faces:
        raise BadGame("`faces` is empty. Give the die some")
    if (size := math.comb(len(set(faces)) + most - 1, most)) > MOST_THROWS:
        raise BadGame(
            f"{most} dice of {len(set(faces)):,} faces make {size:,} different throws, and the "
            f"limit is {MOST_THROWS:,}. Use fewer"
        )

    def ask(count: int) -> list[Scored]:
        found = []
        for throw in throws_of(faces, count):
            watch(throw)
            found.append(_scored(game, throw))
            repeats = range(twice * (1 + 200 // len(found)) * (len(found) < 5000))
            if any(_scored(game, throw) != found[-1] for _ in repeats[:8]):
                cure = "It must depend on the throw and the rules alone"
                raise BadThrow(throw, f"`score` gives two different answers. {cure}")
        return found

    scored: dict[int, list[Scored]] = {}
    wanted = {most}
    for count in range(most, 0, -1):
        if count in wanted:
            scored[count] = ask(count)
            wanted |= {option.dice_left for throw in scored[count] for option in throw.options}
        elif any(any(throw.taken) for throw in scored[most]):
            try:  # no turn comes to these, but `rules.options` may be asked
                scored[count] = ask(count)
            except BadThrow:
                scored[count] = [Scored()] * len(throws_of(faces, count))
    watch(None)
    throws = Throws(Dice(faces, most), dict(sorted(scored.items())))
    _require_an_end(throws)
    return throws


def _scored(game: RaceGame, throw: Throw) -> Scored:
    try:
        answer: Any = game.score(throw)
        is_many = isinstance(answer, Iterable) and not isinstance(answer, str | bytes | Mapping)
        keeps = list(islice(answer, _MOST_KEEPS + 1)) if is_many else [answer]
    except (Exception, SystemExit) as error:
        raise BadThrow(throw) from error
    if answer is WIPE:
        return Scored(wipes=True)
    if is_whole(answer):
        keeps = [Keep(answer)] * bool(answer)
    if not all(isinstance(keep, Keep) for keep in keeps):
        shown = shortened(repr(keeps if is_many else answer))
        raise BadThrow(throw, f"`score` returns {shown}. {_RETURNS}, all in whole numbers")
    taken: dict[Option, Throw] = {}
    for option, dice in sorted((_option(game, throw, keep) for keep in keeps), key=_rank):
        taken.setdefault(option, dice)
    if len(keeps) > _MOST_KEEPS or len(taken) > MOST_OPTIONS:
        raise BadThrow(throw, f"`score` offers over {MOST_OPTIONS} options. Offer fewer")
    return Scored(tuple(taken), tuple(taken.values()))


def _rank(choice: tuple[Option, Throw]) -> tuple[int, int, bool]:
    """Of two options that differ only in forcing a roll, the free one is kept."""
    return -choice[0].points, len(choice[1]), choice[0].must_roll


def is_whole(value: Any) -> bool:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    return is_number and abs(value) < math.inf and value == int(value)


def _option(game: RaceGame, throw: Throw, keep: Keep) -> tuple[Option, Throw]:
    if not is_whole(keep.points) or not 0 < keep.points <= MOST_POINTS:
        wanted = f"a whole number from 1 to {MOST_POINTS:,}; for a bust, return 0 or no `Keep`"
        raise BadThrow(
            throw, f"`score` offers {shortened(repr(keep.points))} points. Give {wanted}"
        )
    try:
        dice = tuple(sorted(keep.dice))
        was_thrown = Counter(dice) <= Counter(throw) and all(map(is_whole, dice))
    except TypeError:
        dice, was_thrown = (), False
    if not was_thrown:
        problem = f"a `Keep` sets aside {shortened(repr(keep.dice))}, which is not among the dice"
        raise BadThrow(throw, f"{problem}. List faces of the throw, as in `dice={throw[:1]}`")
    if not isinstance(keep.must_roll, bool | np.bool_) and keep.must_roll not in (0, 1):
        raise BadThrow(
            throw, f"`must_roll` is {shortened(repr(keep.must_roll))}. Give True or False"
        )
    is_hot = game.hot_dice and len(dice) == len(throw)
    left = game.dice if is_hot else len(throw) - len(dice)
    kind = ForcedOption if keep.must_roll and left else Option
    return kind(int(keep.points), left, is_hot), tuple(map(int, dice))


def _offers(throws: Throws, count: int) -> list[tuple[Option, ...]]:
    return [throws.options[offer] for offer in set(throws.offer_of[count].tolist())]


def _require_an_end(throws: Throws) -> None:
    if not any(_offers(throws, throws.dice.most)):
        raise BadGame("nothing scores, so nobody can finish. Give some throw a value")
    safe = set(throws.in_play)
    while risky := {
        count
        for count in safe
        if not all(any(o.dice_left in safe for o in offer) for offer in _offers(throws, count))
    }:
        safe -= risky
    if safe:
        throw = next(iter(throws_of(throws.dice.faces, max(safe))))
        problem = (
            "a turn need never end: this throw, and every other that can follow, lets it go on"
        )
        raise BadThrow(throw, f"{problem}. Make some throw a bust")
    if throws.usual_run[0] > _MOST_USUAL_POINTS:
        raise BadGame(
            f"a turn that rolls on makes over {_MOST_USUAL_POINTS:,} points on average, which is "
            "the limit. Use smaller points"
        )


def largest_bank(throws: Throws) -> float:
    """The most that one turn can bank: 0 if every roll is forced, and often without bound."""
    options = {
        n: {(o, o.must_roll) for offer in _offers(throws, n) for o in offer} for n in throws.in_play
    }
    most = dict.fromkeys([0, *options], -math.inf)
    for round in range(2 * len(most)):
        for count, choices in options.items():
            gains = (
                o.points + max(most[o.dice_left], -math.inf if forced else 0)
                for o, forced in choices
            )
            if (best := max(gains, default=-math.inf)) > most[count]:
                most[count] = best if round < len(most) else math.inf  # still growing: a circle
    return max(most[throws.dice.most], 0)
