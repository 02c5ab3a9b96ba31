"""A race as a bot sees it: its house rules, and the position, which a user can also build."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np

from simulator.config.values import shown
from simulator.errors import InputError
from simulator.games.board import MAX_PLAYERS
from simulator.games.dice import MAX_TURNS, MOST_DICE, Throw
from simulator.games.house_ruling import throws_under
from simulator.games.position_rules import values_for
from simulator.games.positions import (
    checked_fields,
    count_of,
    items_of,
    require_agreement,
    require_known,
)
from simulator.games.race_game import RaceGame
from simulator.games.rules import Rules
from simulator.games.throws import Option, Throws, options_with_dice
from simulator.games.turn import Turn, not_compiled, with_fields

OUTCOMES = "banked", "bust", "wiped"


class RaceRules(Rules):
    """The house rules of a race, with the table that its game makes under them."""

    target: int
    finish: str
    catch_up: str
    catch: str
    dice: int
    faces: tuple[int, ...]
    hot_dice: bool
    entry: int
    least_bank: int
    head_start: int | tuple[int, ...]
    handicap: str
    _throws: Throws
    _handicap: Any  # its recipe, or None

    @staticmethod
    def _of(title: str, values: Mapping[str, Any], throws: Throws, handicap: Any) -> "RaceRules":
        is_hot = bool(throws.hot_dice.any())
        always = {"dice": throws.dice.most, "faces": throws.dice.faces, "hot_dice": is_hot}
        return RaceRules.of(
            f"{title.replace(' ', '')}Rules",
            values,
            **{name: value for name, value in always.items() if name not in values},
            _throws=throws,
            _handicap=handicap,
        )

    @property
    def finish_line(self) -> int:
        """The least score that crosses."""
        return self.target + (self.finish == "over")

    def options(self, dice: Sequence[int]) -> tuple[Option, ...]:
        """What `keep` would be offered after this roll: for building tables in `prepare`."""
        return options_with_dice(self._throws, tuple(sorted(dice)))

    def _starts(self, players: int) -> tuple[int, ...]:
        given = self.head_start
        return given if isinstance(given, tuple) else tuple(given * s for s in range(players))

    def _identity(self) -> Any:
        return super()._identity(), self._throws.digest, self._handicap and self._handicap.identity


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
    _throw: int  # its place in `Throws.faces`
    _turns: int  # so far, of which `_log` has a row each
    _rivals: Annotated[list[int], MAX_PLAYERS - 1]
    _log: Any
    _game: ClassVar[type[RaceGame]] = _OneDie

    def __init__(
        self, *, game: Any = None, rules: Mapping[str, Any] | None = None, **fields: Any
    ) -> None:
        """A position for a unit test. `game` is a `RaceGame`, and `rules` are changes to it."""
        fields = checked_fields(self, fields, "throw", "history")
        game = self._game if game is None else game
        vars(self)["rules"] = _rules_for(game, rules)
        _show_scores(self, fields)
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
        return self.rules._throws.faces[self._throw]

    @property
    @not_compiled("`turn.history` does not compile; counts that are kept on `self` do")
    def history(self) -> tuple[PastTurn, ...]:
        """The game's earlier turns, oldest first."""
        return tuple(
            PastTurn(seat + 1, rolls, OUTCOMES[outcome], total, score)
            for seat, rolls, outcome, total, score in self._log[: self._turns].tolist()
        )

    def _options(self) -> tuple[Option, ...]:
        throws = self.rules._throws
        if self._throw:
            return options_with_dice(throws, throws.faces[self._throw])
        return throws.options[self._offer]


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
        return RaceRules._of(cls.__name__, values, throws_under(made, values), None)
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
        count_of(given, "history.score", 0),
    )


def _show_scores(turn: RaceTurn, given: Mapping[str, Any]) -> None:
    rules, line = turn.rules, turn.rules.finish_line
    if not 0 < (others := len(given.get("rivals", [0]))) < MAX_PLAYERS:
        raise InputError(f"`rivals` must have 1 to {MAX_PLAYERS - 1} scores, but has {others}.")
    players = count_of(given, "players", 1 + others, MAX_PLAYERS, least=2)
    is_chasing = max(given.get("rivals") or [count_of(given, "best_rival", 0)]) >= line
    # Under `equal_turns` the first seat never answers a player who has crossed.
    usual = 2 if is_chasing and rules.catch_up == "equal_turns" else 1
    seat = count_of(given, "seat", usual, players, least=1)
    starts = [*rules._starts(players), *[0] * players][:players]
    rivals = [*starts[seat:], *starts[: seat - 1]]
    if "rivals" in given:
        rivals = [count_of({"rivals": score}, "rivals", 0) for score in given["rivals"]]
    elif "best_rival" in given:
        rivals = [count_of(given, "best_rival", 0)] * (players - 1)
    best = max(rivals, default=0)
    score, total = count_of(given, "score", starts[seat - 1]), count_of(given, "total", 0)
    need = best + (rules.catch == "beat") if best >= line else line
    turn._set(players=players, seat=seat, score=score, total=total, best_rival=best, need=need)
    turn._set(chasing=best >= line, would_lead=score + total >= need)
    turn._set(turn_number=count_of(given, "turn_number", 1), rolls=count_of(given, "rolls", 1))
    turn._rivals[: players - 1] = [*rivals, *[0] * players][: players - 1]


def _show_dice(turn: RaceTurn, given: dict[str, Any], is_any_race: bool) -> None:
    throws, most = turn.rules._throws, turn.rules._throws.dice.most
    if (throw := tuple(sorted(given.pop("throw", ())))) not in throws.faces:
        raise InputError(f"the dice of this game cannot show `throw={throw}`.")
    left = count_of(given, "dice_left", len(throw) or most, MOST_DICE if is_any_race else most)
    is_hot = bool(turn.total and not throw and left == most and throws.hot_dice.any())
    turn._set(_throw=throws.faces.index(throw), dice_left=left)
    turn._set(hot_dice=bool(given.get("hot_dice", is_hot)))
