"""The house rules of a race as a bot sees them, and which of them go together."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from simulator.config.origin import Refusal
from simulator.games.board import HANDICAP, THE_GAME
from simulator.games.die import lowest_first
from simulator.games.options import Option
from simulator.games.race_game import LATER_RULES, RaceGame
from simulator.games.rules import Rules
from simulator.games.throws import Throws

OUT_OF_REACH = 2**31 - 1  # as a `need`


class RaceRules(Rules):
    """The house rules of a race, with the graph that its game makes under them."""

    target: int
    finish: str
    catch_up: str
    catch: str
    dice: int
    faces: tuple[Any, ...]
    hot_dice: bool
    entry: int
    least_bank: int
    head_start: int | tuple[int, ...]
    handicap: str
    _race: Any  # the `LATER_RULES`, since a game may have taken their names
    _throws: Throws
    _referees: dict[int, Any]  # the recipes of those that are asked between turns

    @staticmethod
    def _of(
        title: str,
        values: Mapping[str, Any],
        throws: Throws,
        own: Collection[str] = (),
        handicap: Any = None,
        game: Any = None,
    ) -> "RaceRules":
        """`own` are the game's `own_names`. `handicap` and `game` are recipes."""
        dice = {die for hand in throws.dice.hands for cup, _ in hand.cups for die in cup}
        faces = tuple(sorted({face for die in dice for face, _ in die.weights}, key=lowest_first))
        always = {"dice": int(throws.dice_left.max()), "faces": throws.dice.faces or faces}
        always |= {"hot_dice": bool(throws.hot_dice.any())}
        race = {n: getattr(RaceGame, n) if n in own else values[n] for n in LATER_RULES}
        referees = {HANDICAP: handicap, THE_GAME: game if throws.rulings else None}
        rules = RaceRules.of(
            f"{title.replace(' ', '')}Rules",
            values,
            **{name: value for name, value in always.items() if name not in values},
            _race=Rules.of("Race", race),
            _throws=throws,
            _referees={number: recipe for number, recipe in referees.items() if recipe},
        )
        _require_harmony(rules)
        return rules

    @property
    def finish_line(self) -> int:
        """The least score that crosses."""
        return self.target + (self.finish == "over")

    def options(self, dice: Sequence[int]) -> tuple[Option, ...]:
        """What `keep` would be offered after this roll: for building tables in `prepare`."""
        throws = self._throws
        if throws.has_state:
            raise TypeError("`rules.options` needs a game with no state")
        return throws.offered(throws.number_of(len(dice), dice))

    @property
    def _handicap(self) -> Any:
        return self._referees.get(HANDICAP)

    @property
    def _plays_off(self) -> bool:
        return bool(self._race.rounds or self._race.ties == "play_off")

    def _title_of(self, referee: int) -> str:
        return f"the handicap `{self.handicap}`" if referee == HANDICAP else "the game"

    def _goes_beyond(self, *known: str) -> bool:
        """Whether a later rule is in force besides these, for code that takes a short cut."""
        later = (name for name in LATER_RULES if name not in known)
        return any(getattr(self._race, name) != getattr(RaceGame, name) for name in later)

    def _starts(self, players: int) -> tuple[int, ...]:
        given = self.head_start
        return given if isinstance(given, tuple) else tuple(given * s for s in range(players))

    def _identity(self) -> Any:
        referees = tuple(recipe.identity for recipe in self._referees.values())
        return super()._identity(), self._race, self._throws.digest, referees


def _require_harmony(rules: RaceRules) -> None:
    race, is_exact, may_catch = rules._race, rules.finish == "exact", rules.catch_up != "none"
    if race.rounds and is_exact:
        raise Refusal("under `rounds` there is no target to hit. Drop it, or `finish: exact`.")
    if race.rounds and may_catch:
        raise Refusal(
            "under `rounds` there is no finish line to catch up at. Add `catch_up: none`."
        )
    if is_exact and may_catch:
        raise Refusal("under `finish: exact` nobody can pass the leader. Add `catch_up: none`.")
    if race.ties == "play_off" and rules.catch == "match" and not race.rounds:
        problem = "under `catch: match` an equal score takes the lead, so no tie is played off"
        raise Refusal(f"{problem}. Add `catch: beat`.")
    for name in "entry", "least_bank":
        if is_exact and getattr(rules, name) > rules.target:
            raise Refusal(f"under `finish: exact` nobody can bank a `{name}` over the target.")
