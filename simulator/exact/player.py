"""A bot or a referee under questioning: it is refused unless the position decides its play."""

import ast
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from simulator.bots.faults import BotFailed, said_at
from simulator.bots.loading.recipe import Recipe
from simulator.bots.players.answers import Budget
from simulator.bots.players.compiled import CompiledBot
from simulator.bots.players.player import CALLS, FAILED, Player, PlayMode, PythonPlayer
from simulator.bots.players.referees import require_pure_referee
from simulator.bots.players.remembered import LUCK, RememberedPlayer, RememberedWithFills
from simulator.bots.players.slowness import not_remembered
from simulator.bots.purity.probe import Impure
from simulator.bots.purity.reach import Impurity
from simulator.compiler.intrinsics import address_of, array_at, call
from simulator.compiler.user_code import UserCode
from simulator.compiler.values import Struct, Uncompilable
from simulator.engine.heartbeat import (
    BEATS,
    ENTRANT,
    PLAYING,
    PREPARING,
    SPAN,
    THROW,
    Heartbeat,
    watching,
)
from simulator.errors import InputError, RunError
from simulator.exact.phrases import failure_of, key_fields
from simulator.games.board import REFEREES
from simulator.games.turn import Turn, words_of

_REMEMBERED_BYTES = 120_000_000
_NO_QUESTION = -1


class _SeeingGaps(UserCode):
    """`turn.need - turn.score` and `turn.score > 0` tell of a start no more than `would_lead` can.

    So a bot that reads its score only in these has far fewer turns that must be told apart.
    """

    def expression(self, node: ast.expr) -> Any:
        match node:
            case ast.BinOp(ast.Attribute(turn, "need"), ast.Sub(), ast.Attribute(other, "score")):
                holders = [turn, other]
            case ast.Compare(ast.Attribute(turn, "score"), [ast.Gt()], [ast.Constant(0)]):
                holders = [turn]
            case _:
                return super().expression(node)
        if not all(isinstance(h, ast.Name) and isinstance(self.value(h), Struct) for h in holders):
            return super().expression(node)
        reads, self.context.reads = self.context.reads, {}
        value, self.context.reads = super().expression(node), reads
        reads["would_lead"] = self.place()
        return value


class _Entrant(CompiledBot):
    _translator = _SeeingGaps


class ExactPlayer:
    """It is prepared first, and then seated at a position, which whoever asks writes to."""

    def __init__(
        self, entrant: int, name: str, recipe: Recipe, rules: Any, heartbeat: Heartbeat
    ) -> None:
        self.name, self._entrant, self._rules, self._heartbeat = name, entrant, rules, heartbeat
        self.calls = np.zeros((CALLS, 2), np.int64)
        self.reads: frozenset[str] = frozenset()  # the fields that any answer has depended on
        self._failed = np.full(1, _NO_QUESTION)
        # Python may never come back from a question, so the heartbeat is told where that is.
        self._told_words = np.zeros(1, np.int64)
        heartbeat[ENTRANT] = entrant
        try:
            with watching(heartbeat, PREPARING):
                self._bot = recipe.prepared(rules, 2)
        except BotFailed as failure:
            error = InputError if entrant in REFEREES else RunError
            raise error(failure_of(name, failure.fault)) from None

    def seat(self, position: Turn, tracked: Collection[str]) -> None:
        """`tracked` are the fields that the calculation keeps right."""
        self._position, self._tracked = position, set(tracked)
        words = words_of(type(position))
        self._key_words = np.array([words[name][0] for name in key_fields(self._rules)])
        self._heartbeat[ENTRANT] = self._entrant
        with watching(self._heartbeat, PREPARING):
            if self._entrant in REFEREES:
                require_pure_referee(self._bot, self._rules)
            self._use(self._compiled() or self._remembered())

    def _compiled(self) -> Player | None:
        """Machine code cannot be watched, so it serves only where there is nothing to see."""
        with suppress(Uncompilable):
            kind = CompiledBot if self._entrant in REFEREES else _Entrant
            bot = kind(self._bot, self._rules, 2, lambda: None)
            # Of a referee, it must be seen which fields of the state matter.
            seen = self._tracked - {"_node"} if self._entrant in REFEREES else self._tracked
            if not bot.keeps_state and all(seen >= set(reads) for reads in bot.reads.values()):
                return bot.player()
        return None

    def _remembered(self) -> Player:
        budget = Budget(_REMEMBERED_BYTES)
        try:
            return RememberedWithFills(
                self._bot, self._rules, 2, self._position, budget, lambda: None
            )
        except Impure as impure:
            self._refuse(impure.impurity)

    def _use(self, player: Player) -> None:
        self._player, self.calls[:] = player, player.calls
        self._told_words[0] = len(self._key_words) if isinstance(player, RememberedPlayer) else 0
        self.reads = self.reads.union(*player.reads)

    def reads_for(self, *questions: int) -> set[str]:
        """So far."""
        return {name for question in questions for name in self._player.reads[question]}

    @property
    def is_compiled(self) -> bool:
        """If so, all that it can ever read is known."""
        return not isinstance(self._player, RememberedPlayer)

    @property
    def state_read(self) -> int:
        return self._player.state_read if isinstance(self._player, RememberedPlayer) else 0

    def has_opinion(self, question: int) -> Any:
        return self.calls[question, 0] != 0

    def ask(self, question: int) -> int:
        """For compiled code, which `settled` must run."""
        heartbeat = self._heartbeat
        heartbeat[BEATS] += 1
        heartbeat[ENTRANT], heartbeat[SPAN] = self._entrant, self._told_words[0]
        words = array_at(address_of(self._position), "int64")
        for field in range(self._told_words[0]):
            heartbeat[THROW + field] = words[self._key_words[field]]
        answer: int = call(self.calls[question, 0], self.calls[question, 1], self._position)
        if answer < 0:
            self._failed[0] = question
            raise RuntimeError
        return answer

    @cached_property
    def _python(self) -> PythonPlayer:
        self._heartbeat[ENTRANT] = self._entrant
        with watching(self._heartbeat, PREPARING):
            return PythonPlayer(self._bot, self._rules, self._position, trusting=False)

    def _ask_in_python(self, question: int) -> int:
        python, heartbeat = self._python, self._heartbeat
        heartbeat[ENTRANT], heartbeat[SPAN] = self._entrant, 0
        with watching(heartbeat, PLAYING):
            answer = python.answer[question]()
        if answer == FAILED:
            where = {name: getattr(self._position, name) for name in key_fields(self._rules)}
            raise RunError(failure_of(self.name, python.fault(), where))
        return answer

    def in_python(self) -> Any:
        """Its stand-in, for running as Python a method that is otherwise compiled.

        A difference between the two may be the bot's own doing, unless it has passed `audit`.
        """
        return SimpleNamespace(ask=self._ask_in_python, has_opinion=self.has_opinion)

    def review(self) -> bool:
        """After some questions: whether they must be put again."""
        player, question = self._player, int(self._failed[0])
        if not isinstance(player, RememberedPlayer):
            if question != _NO_QUESTION:  # only Python can tell whether that was a fault
                self._failed[0], self._heartbeat[ENTRANT] = _NO_QUESTION, self._entrant
                with watching(self._heartbeat, PREPARING):
                    self._use(self._remembered())
            return question != _NO_QUESTION
        self._failed[0], before = _NO_QUESTION, self.reads
        if not self._tracked.issuperset(player.places):
            self._refuse_field(player, next(n for n in player.places if n not in self._tracked))
        self.reads = before.union(player.places)
        if "rolls" in self.reads - before:  # they were not counted
            return True
        if question != _NO_QUESTION:
            self.audit()
            self._blame(player, question)
        return False

    def audit(self) -> None:
        """No answer may be relied on before this."""
        if isinstance(self._player, RememberedPlayer):
            self._player.audit()
            if self._player.impurity:
                self._refuse(self._player.impurity)

    def _blame(self, remembered: RememberedPlayer, question: int) -> NoReturn:
        self._ask_in_python(question)  # which raises the bot's fault, if it is one
        fault = remembered.fault()
        what = f"fails only when it is watched ({fault.message})"
        self._refuse(Impurity(what, (fault.file, fault.line)))

    def _refuse_field(self, player: RememberedPlayer, field: str) -> NoReturn:
        if field in LUCK:
            self._refuse(
                Impurity("draws random numbers, from `turn.random()`", player.places[field])
            )
        what = f"reads `turn.{field.strip('_')}`, which the calculation does not track"
        self._refuse(Impurity(what, player.places[field]), is_impure=False)

    def _refuse(self, impurity: Impurity, is_impure: bool = True) -> NoReturn:
        if is_impure:
            not_remembered(self._bot, PlayMode(), impurity)  # refuses a referee for every use
        problem = (
            f"`{self.name}` {impurity.what}. An exact chance needs answers that depend only on "
            "the position; `simulate duel` compares any two bots."
        )
        raise InputError(said_at(impurity.place, problem))


def settled(
    ask: Callable[[], int], exact_players: Iterable[ExactPlayer], heartbeat: Heartbeat
) -> int:
    """The result of compiled code that asks them questions, once all their answers stand."""
    while True:
        with watching(heartbeat, PLAYING):
            result = ask()
        reviews = [exact_player.review() for exact_player in exact_players]  # of every one
        if not any(reviews):
            return result
