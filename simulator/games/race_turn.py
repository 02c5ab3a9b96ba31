"""The position in a race as a bot sees it, which a user can also build."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np

from simulator.config.values import shown
from simulator.errors import InputError
from simulator.games.board import MAX_PLAYERS
from simulator.games.dice import MAX_TURNS, MOST_DICE, Throw
from simulator.games.house_ruling import throws_under
from simulator.games.options import Option
from simulator.games.position_rules import values_for
from simulator.games.positions import (
    checked_fields,
    count_of,
    items_of,
    require_agreement,
    require_known,
)
from simulator.games.race_game import RaceGame
from simulator.games.race_rules import OUT_OF_REACH
from simulator.games.race_rules import RaceRules as RaceRules
from simulator.games.rules import BILLION
from simulator.games.stateful_game import own_names
from simulator.games.states import matching
from simulator.games.turn import Turn, not_compiled, with_fields

OUTCOMES = "banked", "bust", "wiped"


class PastTurn(NamedTuple):
    seat: int
    rolls: int
    outcome: str
    total: int
    score: int  # after it


class _OneDie(RaceGame):
    def score(self, throw: Throw) -> int:
        return 0 if 1 in throw else sum(throw)


@with_fields
class RaceTurn(Turn):
    """The position in which a bot decides, in any race."""

    rules: RaceRules
    total: int
    score: int
    best_rival: int
    need: int
    chasing: bool
    would_lead: bool
    turn_number: int
    seat: int
    dice_left: int
    hot_dice: bool
    _offer: int
    _throw: int  # its number in `Throws`
    _turns: int  # so far, of which `_log` has a row each
    _rivals: Annotated[list[int], MAX_PLAYERS - 1]
    _node: int
    busts: int  # in a row, under `bust_limit`
    _memory: int  # a place in `Throws.starts`, as is the next
    _table: int
    _kept: int  # all that is kept for the player between turns, as one number
    _rival_kept: int  # likewise, for the best rival
    _play_off: bool
    _outcome: int  # once the turn has ended: its place in `OUTCOMES`, from 1
    _landed: int  # the score that it has come to then
    _log: Any
    _game: ClassVar[type[RaceGame]] = _OneDie

    def __init__(
        self, *, game: Any = None, rules: Mapping[str, Any] | None = None, **fields: Any
    ) -> None:
        """A position for a unit test. `game` is a `RaceGame`, and `rules` are changes to it."""
        fields = checked_fields(self, fields, "throw", "history", "state", "busts")
        game = self._game if game is None else game
        vars(self)["rules"] = _rules_for(game, rules)
        _show_scores(self, fields)
        self._set(busts=count_of(fields, "busts", 0))
        _show_dice(self, fields, is_any_race=game is _OneDie)
        past = [_log_row(turn) for turn in items_of("history", fields.pop("history", ()))]
        vars(self)["_log"] = np.array(past)
        self._set(_turns=len(past))
        require_agreement(self, fields)

    @property
    def rivals(self) -> tuple[int, ...]:
        """The others' scores, next to play first."""
        return tuple(self._rivals[: self.players - 1])

    @property
    @not_compiled("`turn.throw` does not compile; `turn.total` and `turn.dice_left` do")
    def throw(self) -> Throw:
        """The faces of the last throw, lowest first."""
        return self.rules._throws.throw(self._throw)

    @property
    @not_compiled("`turn.history` does not compile; counts that are kept on `self` do")
    def history(self) -> tuple[PastTurn, ...]:
        """The game's earlier turns, oldest first."""
        return tuple(
            PastTurn(seat + 1, rolls, OUTCOMES[outcome], total, score)
            for seat, rolls, outcome, total, score in self._log[: self._turns].tolist()
        )

    @property
    def state(self) -> Any:
        """Of the turn, in a game that keeps one."""
        return self._state(self._node)

    @property
    def memory(self) -> Any:
        """What the game remembers for this player."""
        return self._state(self.rules._throws.starts[self._memory])

    @property
    def table(self) -> Any:
        """What the game remembers for everyone."""
        return self._state(self.rules._throws.starts[self._table])

    @property
    def outcome(self) -> str:
        """How the turn has ended. It is empty until then."""
        return ("", *OUTCOMES)[self._outcome]

    @property
    def _is_compiled(self) -> bool:
        """Compiled code has its own."""
        return False

    def _state(self, node: int) -> Any:
        """Compiled code has its own."""
        return self.rules._throws.states[node]

    def _options(self) -> tuple[Option, ...]:
        throws = self.rules._throws
        if self._throw:
            return throws.offered(self._throw, self._offer)
        return throws.options(self._offer)


def log_of(position: Any) -> Any:
    """A row for each turn of the game in hand. Only the rows that are written take memory."""
    if "_log" not in vars(position):
        vars(position)["_log"] = np.zeros((MAX_TURNS, len(PastTurn._fields)), np.int64)
    return position._log


def _rules_for(game: Any, changes: Any) -> RaceRules:
    cls = game if isinstance(game, type) else type(game)
    if not issubclass(cls, RaceGame):
        raise InputError(f"`game` must be a `RaceGame`, such as `Farkle`, but is {shown(game)}.")
    try:
        made = cls() if game is cls else game
        values = values_for(made, changes)
        return RaceRules._of(cls.__name__, values, throws_under(made, values), own_names(made))
    except InputError:
        raise
    except Exception as error:  # from the game's own code, or its annotations
        raise InputError(f"{cls.__name__} cannot be played: {error!r}.") from error


def _log_row(turn: Any) -> tuple[int, ...]:
    parts = PastTurn._fields
    if not isinstance(turn, list | tuple) or len(turn) != len(parts):
        raise InputError(
            f"each turn in `history` must be ({', '.join(parts)}), but one is {turn!r}."
        )
    given = {f"history.{part}": value for part, value in zip(parts, turn, strict=True)}
    require_known("way for a turn to end", given["history.outcome"], OUTCOMES)
    return (
        count_of(given, "history.seat", 1, MAX_PLAYERS, least=1) - 1,
        count_of(given, "history.rolls", 0),
        OUTCOMES.index(given["history.outcome"]),
        count_of(given, "history.total", 0),
        count_of(given, "history.score", 0, least=-BILLION),
    )


def _show_scores(turn: RaceTurn, given: Mapping[str, Any]) -> None:
    rules, line = turn.rules, turn.rules.finish_line
    others = len(given.get("rivals", [0]))
    if not 0 < others < MAX_PLAYERS:
        raise InputError(f"`rivals` must have 1 to {MAX_PLAYERS - 1} scores, but has {others}.")
    players = count_of(given, "players", 1 + others, MAX_PLAYERS, least=2)
    score_of = partial(count_of, least=rules._race.lowest_score)
    is_chasing = max(given.get("rivals") or [score_of(given, "best_rival", 0)]) >= line
    # Under `equal_turns` the first seat never answers a player who has crossed.
    usual = 2 if is_chasing and rules.catch_up == "equal_turns" else 1
    seat = count_of(given, "seat", usual, players, least=1)
    starts = _padded(rules._starts(players), players)
    rivals = [*starts[seat:], *starts[: seat - 1]]
    if "rivals" in given:
        rivals = [score_of({"rivals": score}, "rivals", 0) for score in given["rivals"]]
    elif "best_rival" in given:
        rivals = [score_of(given, "best_rival", 0)] * (players - 1)
    best = max(rivals, default=0)
    score, total = score_of(given, "score", starts[seat - 1]), count_of(given, "total", 0)
    chasing = best >= line
    need = best + (rules.catch == "beat") if chasing else line
    if rounds := rules._race.rounds:
        is_last = (given.get("turn_number", 1), seat) == (rounds, players)
        need = best + 1 if is_last else OUT_OF_REACH
        chasing = is_last and score < need
    turn._set(players=players, seat=seat, score=score, total=total, best_rival=best, need=need)
    turn._set(chasing=chasing, would_lead=score + total >= need)
    turn._set(turn_number=count_of(given, "turn_number", 1), rolls=count_of(given, "rolls", 1))
    turn._rivals[: players - 1] = _padded(rivals, players - 1)


def _padded(scores: Sequence[int], length: int) -> list[int]:
    return [*scores[:length], *[0] * (length - len(scores))]


def _show_dice(turn: RaceTurn, given: dict[str, Any], is_any_race: bool) -> None:
    throws, most = turn.rules._throws, turn.rules.dice
    throw, state = tuple(given.pop("throw", ())), given.pop("state", {})
    state = state._asdict() if hasattr(state, "_asdict") else state
    if not isinstance(state, Mapping):
        raise InputError(f"`state` must be a dict of its fields, but is {shown(state)}.")
    node, *_ = matching(throws.states, state)
    left = int(throws.dice_left[node])
    if not throws.has_state:
        left = count_of(given, "dice_left", len(throw) or most, MOST_DICE if is_any_race else most)
        node = min(left, most)
    try:
        number = throws.number_of(node if throws.has_state else len(throw), throw) if throw else 0
    except KeyError:
        raise InputError(f"the dice of this game cannot show `throw={throw}`.") from None
    is_hot = bool(turn.total and not throw and left == most and throws.hot_dice.any())
    turn._set(_throw=number, _offer=throws.throw_offer[number], _node=node, dice_left=left)
    turn._set(hot_dice=bool(given.get("hot_dice", is_hot)))
