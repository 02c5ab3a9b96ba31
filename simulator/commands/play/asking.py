"""Put a choice to a person, and make sense of what they type."""

import re
import sys
from collections.abc import Sequence
from typing import Any

from simulator.common.words import listed
from simulator.exact.phrases import COACH
from simulator.exact.positions import faces_in
from simulator.games.basic_dice_hands import KEEP_ALL
from simulator.games.board import CHOOSE, KEEP, SHOULD_ROLL
from simulator.report.columns import columns
from simulator.workers.jobs import Prompt

BANK, ROLL = range(2)
_STOP, _ROLL = ("b", "bank", "s", "stand", "hold"), ("r", "roll")
_LEAVE, _HELP, _HINT = ("q", "quit", "exit"), ("?", "help"), ("h", "hint")
_KEEP_AND_THEN = re.compile(rf"(.*?)\s*((?<![a-z])(?:{'|'.join(_STOP + _ROLL)})|)")


def typed(question: str) -> str:
    """Raises `EOFError` if the person leaves, or the input ends."""
    if sys.stdin is None:
        raise EOFError
    try:
        line = input(question)
    except UnicodeDecodeError:
        line = "?"
    if not sys.stdin.isatty():
        print(line)  # as a terminal would have
    if (line := line.strip().lower()) in _LEAVE:
        raise EOFError(line)
    return line


class Person:
    def __init__(self, is_race: bool) -> None:
        self._is_race = is_race
        # A bank or a roll that was typed along with the dice to keep, and its throw.
        self._next: tuple[int, int] | None = None

    def move(self, prompt: Prompt) -> int:
        early, self._next = self._next, None
        if early and early[1] == prompt.throw and prompt.question == SHOULD_ROLL:
            return early[0]
        question, keys = self._question(prompt)
        if self._is_race and prompt.question == KEEP:
            moves = prompt.decision.moves
            rows = [(f"  {move + 1}.", moves[move], prompt.sequels.get(move, "")) for move in moves]
            print(*columns(rows, "><<"), sep="\n")
        while True:
            line = typed(f"  [{prompt.standing}] {question} ")
            if (move := self._understood(prompt, line)) is not None:
                return move
            if line in _HINT:
                print(_hint(prompt))
            else:
                slip = "That is not a move here. " if line and line not in _HELP else ""
                hint = "h gives a hint, and " if prompt.decision.chances else ""
                print(f"  {slip}{keys}\n  {hint}q leaves the game.")

    def _question(self, prompt: Prompt) -> tuple[str, str]:
        """With the longer help for it."""
        decision = prompt.decision
        if not self._is_race:
            kept = " ".join(map(str, decision.kept[prompt.usual]))
            return (
                f"(s)tand, (r)oll keeping {kept}, or which dice to keep?",
                "Type s to stand, r to roll the dice that do not count, the dice to keep "
                f"(such as `{kept}`), or `none` to roll all five.",
            )
        if prompt.question == CHOOSE:
            answers = _answers(prompt)
            rows = [(f"  {answer}", prompt.sequels[move]) for move, answer in enumerate(answers)]
            keys = ["Type one of these answers:", *columns(rows, "<<")]
            return f"choose {listed(answers, joint='or')}?", "\n".join(keys)
        if prompt.question == KEEP:
            dice = " ".join(map(str, decision.kept[0]))
            or_dice = f", or the dice as in `keep {dice}`" if dice else ""
            return (
                f"which, 1 to {len(decision.moves)}?",
                f"Type a number from the list{or_dice}. "
                "Add r or b to roll or bank at once, as in `1r`. Alone, they take number 1.",
            )
        left = decision.position.get("dice_left")
        dice = f" {left} {'die' if left == 1 else 'dice'}" if left else ""
        return f"(r)oll{dice} or (b)ank?", "Type r to roll again, or b to bank the turn's total."

    def _understood(self, prompt: Prompt, line: str) -> int | None:
        if not self._is_race:
            if line in _STOP + _ROLL:
                return KEEP_ALL if line in _STOP else prompt.usual
            return 0 if line in ("n", "none", "0") else _keeping(prompt, line)
        if prompt.question == CHOOSE:
            answers = {answer.lower(): move for move, answer in enumerate(_answers(prompt))}
            return answers.get(line.removeprefix("choose "))
        parts = _KEEP_AND_THEN.fullmatch(line)
        if prompt.question != KEEP or not line or not parts:
            return _bank_or_roll(line)
        choice, then = parts.groups()
        numbered = {str(move + 1): move for move in prompt.decision.moves} | {"": 0}
        # One digit alone is a number on the list, never a die.
        is_a_number = choice in numbered or len(choice) == 1
        move = numbered.get(choice) if is_a_number else _keeping(prompt, choice)
        if move is not None and (early := _bank_or_roll(then)) is not None:
            self._next = early, prompt.throw
        return move


def _answers(prompt: Prompt) -> list[str]:
    return [move.removeprefix("choose ") for move in prompt.decision.moves.values()]


def _bank_or_roll(word: str) -> int | None:
    if word in _STOP:
        return BANK
    return ROLL if word in _ROLL else None


def _keeping(prompt: Prompt, line: str) -> int | None:
    """The first move that keeps these dice."""
    text = re.sub(r"^k(eep)?(?![a-z])", "", line)
    faces = _faces(text, prompt.decision.position["dice"])
    kept = prompt.decision.kept.items()
    return next((move for move, dice in kept if faces and _words(*dice) == faces), None)


def _words(*faces: Any) -> list[str]:
    return sorted(word for face in faces for word in str(face).lower().split())


def _faces(text: str, thrown: Sequence[Any]) -> list[str]:
    """As `_words`."""
    if any(isinstance(face, str) for face in thrown):
        return _words(re.sub(r",|(?<=\w)-", " ", text))
    return _words(*faces_in(text, thrown))


def _hint(prompt: Prompt) -> str:
    decision = prompt.decision
    if not decision.chances:
        return "  There are no hints without --coach, or where the coach knows no best move."
    return COACH + decision.verdict(decision.best)
