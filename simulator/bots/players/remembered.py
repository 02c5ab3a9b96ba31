"""A pure bot in a seat: Python is asked once about each position, and play goes by its answers."""

import copy
import time
from collections.abc import Callable
from typing import Any, NoReturn

from simulator.bots.faults import Fault, fault_from, place_of
from simulator.bots.players.answers import PATTERN_SHIFT, UNKEPT, Answers, Budget, Field
from simulator.bots.players.player import FAILED, REMEMBERED, Player, family_for
from simulator.bots.players.spy import STATE_SHIFT, Spy
from simulator.bots.players.watched_state import codes_of
from simulator.bots.purity.fills import PurityWithFills
from simulator.bots.purity.probe import Impure, Purity
from simulator.bots.purity.reach import Impurity
from simulator.bots.purity.reset import Resetter
from simulator.bots.purity.suspects import Cause
from simulator.games.board import MAX_PLAYERS
from simulator.games.dice import MOST_DICE
from simulator.games.families import Question
from simulator.games.race_rules import OUT_OF_REACH
from simulator.games.race_turn import RaceRules
from simulator.games.strategy import Strategy
from simulator.games.turn import Turn, words_of

LUCK = {"_address", "_luck_low", "_luck_high", "_draws", "_reads"}  # no two decisions share these
_MANY_ANSWERS = 3_000_000
# Chance that comes from where `Purity` cannot look shows when a question is put again.
_FIRST_REPEATED, _REPEATS, _THEN_EVERY, _REPEAT_SECONDS = 64, 24, 64, 0.002


def mask_of(view: type[Turn], names: set[str]) -> int:
    """A bit for the first word of each field."""
    return sum(1 << words[0] for name, words in words_of(view).items() if name in names)


def deciding_fields(names: set[str], is_plain: bool = True) -> set[str]:
    """Less those that follow from the others in a race. `is_plain`: the best rival sets `need`."""
    if "_rivals" in names:
        names = names - {"best_rival"}
    if not is_plain:
        return names
    knows_need = not names.isdisjoint(("need", "best_rival", "_rivals"))
    if knows_need and {"score", "total"} <= names:
        names = names - {"would_lead"}
    return names - {"need", "chasing"} if {"best_rival", "_rivals"} & names else names


class RememberedPlayer(Player):
    """Raises `Impure`. A failed answer leaves an `impurity`, or else an `error`."""

    way = REMEMBERED

    def __init__(
        self,
        bot: Strategy,
        rules: Any,
        players: int,
        position: Turn,
        budget: Budget,
        on_compile: Callable[[], None],
    ) -> None:
        super().__init__()
        self._family, self._rules, self._players = family_for(bot), copy.deepcopy(rules), players
        self._bot, _ = Resetter(bot, trusting=False).own_copy()
        self._position, self._words = position, words_of(self._family.turn)
        questions = self._family.questions_for(type(bot), rules)
        methods = [question.method for question in questions.values()]
        self.purity = self._purity_of(methods or ["prepare"])
        self.impurity: Impurity | None = None
        self.error: BaseException | None = None
        spy = Spy(bot, self._rules, position, self._give_up)
        self.places = spy.places
        self._failed_in, self._asked, self._audited, self._has_unkept = "", 0, 0, False
        self.state_read = 0  # a bit for each field of the game's state
        self._answers: dict[int, Answers] = {}
        self._codes: list[Any] = []  # which keeps alive the tables that keys point to
        for number, question in questions.items():
            answers = Answers(self._asker(number, question, spy), budget, on_compile)
            self._answers[number] = answers
            self.calls[number] = answers.recall.address, answers.recall.state

    def _purity_of(self, methods: list[str]) -> Purity:
        return Purity(self._bot, methods)

    def _give_up(self, impurity: Impurity) -> NoReturn:
        self.impurity = impurity  # since the bot may catch the exception
        raise Impure(impurity)

    def forget(self) -> None:
        for answers in self._answers.values():
            answers.forget()

    def audit(self) -> None:
        """Must come before anything that was played from new answers is relied on."""
        if self._asked > self._audited and not self.impurity:
            self._audited = self._asked
            try:
                self.purity.audit()
            except Impure as impure:
                self.impurity = impure.impurity

    def fault(self) -> Fault:
        assert self.error is not None
        return fault_from(self.error, "error", place_of(type(self._bot), self._failed_in))

    def why_slow(self) -> Impurity | None:
        """If many of its decisions still have to go to Python."""
        if "_luck_low" in self.places:
            place = self.places["_luck_low"]
            return Impurity("draws from `turn.random()`", place, Cause.OWN_STREAM)
        is_full = any(answers.is_full for answers in self._answers.values())
        is_crowded = "_rivals" in self.places and self._players > 3
        has_too_many = is_full or is_crowded or self._has_unkept or self._asked > _MANY_ANSWERS
        if not (self.places and has_too_many):
            return None
        widest = ("_rivals", "turn_number", "best_rival", "score", *self.places)
        name = next(name for name in widest if name in self.places)
        shown = "state" if name == "_node" else name.strip("_")
        what = f"reads `turn.{shown}`, which makes too many positions to remember"
        cause = Cause.RIVALS if name == "_rivals" else Cause.FIELDS
        return Impurity(what, self.places[name], cause)

    def _asker(self, number: int, question: Question, spy: Spy) -> Callable[[], int]:
        bot, turn = self._bot, spy.turn
        ask, patterns = self.purity.guarded(question.ask), dict[int, int]()

        def confirm(answer: int, times: int) -> None:
            until, first_seen = time.perf_counter() + _REPEAT_SECONDS, spy.seen
            for _ in range(times):
                spy.seen = 0
                if (ask(bot, turn), spy.seen) != (answer, first_seen):
                    place = place_of(type(bot), question.method)
                    raise Impure(Impurity("gives different answers in one position", place))
                if time.perf_counter() > until:
                    break

        def answer() -> int:
            spy.seen = 0
            self._asked = asked = self._asked + 1
            try:
                given = ask(bot, turn)
                if self.impurity:
                    return FAILED
                if (pattern := patterns.get(spy.seen)) is None:
                    pattern = patterns[spy.seen] = self._new_pattern(number, spy.seen)
                if pattern != UNKEPT and asked <= _FIRST_REPEATED:
                    confirm(given, _REPEATS)
                elif pattern != UNKEPT and asked % _THEN_EVERY == 0:
                    confirm(given, 1)
            except Impure as impure:
                self.impurity = impure.impurity
                return FAILED
            except BaseException as error:  # nothing can be raised through machine code
                self.error, self._failed_in = error, question.method
                return FAILED
            return pattern << PATTERN_SHIFT | given

        return answer

    def _new_pattern(self, number: int, seen: int) -> int:
        names = {name for name, words in self._words.items() if seen >> words[0] & 1}
        in_state = seen >> STATE_SHIFT
        self.state_read |= -1 if "_node" in names else in_state
        reads = names | {"_node"} if in_state else names
        self.reads[number] |= reads
        if names & LUCK:
            return UNKEPT
        if isinstance(rules := self._rules, RaceRules):
            is_plain = not (rules._plays_off or rules._throws.rulings)
            names = deciding_fields(names - {"players"}, is_plain)
        fields = [
            Field(word, *self._span(name))
            for name in sorted(names)
            for word in self._words[name][: self._players - 1]
        ]
        if in_state:
            codes = codes_of(rules._throws.states, in_state)
            self._codes.append(codes)
            width = max(int(codes.max()).bit_length(), 1)
            fields.append(Field(self._words["_node"][0], width, codes=codes.ctypes.data))
        pattern = self._answers[number].new_pattern(mask_of(self._family.turn, reads), fields)
        self._has_unkept |= pattern == UNKEPT
        return pattern

    def _span(self, name: str) -> tuple[int, int]:
        """The bits that a field has in a key, and its least value."""
        if isinstance(getattr(self._position, name), bool):
            return 1, 0
        if not isinstance(rules := self._rules, RaceRules):
            return {"_dice": 20, "rolls": 9}.get(name, 4), 0
        throws, lowest = rules._throws, rules._race.lowest_score
        if name in ("score", "best_rival", "need", "total", "_rivals", "_landed"):
            turns = 16 + (rules._race.rounds or 0)
            highest = 2 * rules.finish_line + turns * int(throws.usual_run[0])
            highest = OUT_OF_REACH if name == "need" and rules._plays_off else highest
            return (highest - lowest).bit_length(), lowest
        largest = {"_throw": throws.first_throw[-1], "_node": len(throws.states)}
        largest |= {"_offer": throws.choices + MAX_PLAYERS, "turn_number": 2000, "rolls": 500}
        kept = len(throws.starts) * (rules._race.bust_limit + 1)
        largest |= dict.fromkeys(("busts", "_memory", "_table", "_kept", "_rival_kept"), kept)
        return int(largest.get(name, MOST_DICE)).bit_length(), 0


class RememberedWithFills(RememberedPlayer):
    """For where a bot cannot fall back on Python, so that a dict as a cache must be let through."""

    def _purity_of(self, methods: list[str]) -> Purity:
        return PurityWithFills(self._bot, methods, self._position)
