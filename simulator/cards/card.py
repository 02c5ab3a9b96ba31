"""A whole card, as sentences and as a bot. Both are read off one list, so they cannot differ."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from simulator.cards.rules import Lines
from simulator.games.race import RaceRules

LIMIT, MARGIN, BONUS, ANSWER = "limit", "margin", "bonus", "answer"


class Goal(NamedTuple):
    """The score that would win, unless the rival answers it."""

    words: str
    to_go: str = "turn.need - turn.score"  # as code, in the form that `exact` is quickest with
    chasing: str = ""  # as code: whether it must be reached in this turn
    answerable: str = ""  # as code: whether the rival could answer. If not, a margin is no use
    arrival: str = "Once a bank would reach your goal, forget the limit."


def goal_of(rules: RaceRules) -> Goal:
    line, beats = rules.finish_line, rules.catch == "beat"
    if rules._race.rounds:
        words = "On the very last turn, also of a play-off, your goal is to pass your rival: "
        return Goal(words + "never bank short of that.", chasing="turn.chasing")
    words = f"Your goal is a score of {line:,}."
    if rules.catch_up == "none" and not rules._plays_off:
        return Goal(words)
    words += f" If your rival is there already, your goal is to {'pass' if beats else 'match'} "
    if rules._plays_off:  # where `turn.need` would leave the first to play with no goal
        to_go = f"max({line}, turn.best_rival + 1) - turn.score"
        words += "their score: never bank short of that."
        return Goal(words, to_go, f"turn.best_rival >= {line}")
    if rules.catch_up == "chase":
        return Goal(words + "their score: never bank short of that.", chasing="turn.chasing")
    goal = Goal(words + "their score: roll until you can, and then bank.", chasing="turn.chasing")
    if rules.catch_up == "one_turn":
        arrival = "Once a bank would reach your goal first, forget the limit."
        return goal._replace(answerable="not turn.chasing", arrival=arrival)
    arrival = "Once a bank would reach your goal, bank if you play second. "
    arrival += "If you play first, forget the limit."
    return goal._replace(answerable="turn.seat < turn.players", arrival=arrival)


class Step(NamedTuple):
    """A line of the card, and the code that does what it says."""

    words: str
    code: list[str]


class Card(NamedTuple):
    goal: Goal
    dials: dict[str, Lines]  # by name. A game that lacks a kind of choice lacks its dial

    def sentences(self) -> list[str]:
        said = [step.words for steps in self._methods().values() for step in steps if step.words]
        return said or ["This game leaves you nothing to decide."]

    def bot(self, class_name: str) -> str:
        methods = self._methods()
        if LIMIT in self.dials:
            methods["to_go(self, turn)"] = [Step("", [f"return {self.goal.to_go}"])]
        text = f"from simulator import RaceStrategy\n\n\nclass {class_name}(RaceStrategy):\n"
        text += '    """Rules of thumb for two players, from `simulate card`."""\n'
        for head, steps in methods.items():
            text += f"\n    def {head}:\n"
            for words, code in steps:
                comment = [f"# {part}" for part in textwrap.wrap(words, 88)]
                text += "".join(f"        {line}\n" for line in comment + code)
        return text

    def _methods(self) -> dict[str, list[Step]]:
        methods = {"should_roll(self, turn)": [Step("", ["return False"])]}
        if LIMIT in self.dials:
            methods["should_roll(self, turn)"] = [*self._banking()]
            if not self.dials[MARGIN].is_zero:
                words = f"{self.goal.arrival} Roll until it would pass the goal by your margin, "
                words += "which is {}."
                methods["margin(self, turn)"] = self._steps(MARGIN, words, "return margin")
        if BONUS in self.dials and self.dials[BONUS].is_zero:
            words = "Of a throw, keep what scores most."
            methods["keep(self, turn, options)"] = [Step(words, ["return options[0]"])]
        elif BONUS in self.dials:
            code = (
                "return max(options, key=lambda option: option.points + self.bonus(turn, option))"
            )
            methods["keep(self, turn, options)"] = [Step("", [code])]
            words = (
                "To choose what to keep, add a bonus to each option's points. Take the highest, "
            )
            words += "and on a tie the one that scores more. The bonus is {}."
            methods["bonus(self, turn, option)"] = self._steps(BONUS, words, "return bonus")
        if ANSWER in self.dials:
            words = f"When you choose, the {self.dials[ANSWER].dial.noun or ANSWER} is {{}}. "
            words += "If you cannot have a number, take the nearest, and on a tie the lower."
            code = "return min(choices, key=lambda one: abs(one - answer + 0.25))"
            if self.dials[ANSWER].dial.answers:
                words = "When you choose, the answer is {}. If it is not on offer, give the first."
                code = "return answer if answer in choices else choices[0]"
            methods["choose(self, turn, choices)"] = self._steps(ANSWER, words, code)
        return methods

    def _banking(self) -> Iterator[Step]:
        goal, is_plain = self.goal, self.dials[MARGIN].is_zero
        yield from self._steps(LIMIT, "Roll until your turn total reaches your limit, which is {}.")
        rolls_on = "False" if is_plain else "past < self.margin(turn)"
        if goal.answerable and not is_plain:
            rolls_on = f"{goal.answerable} and {rolls_on}"
        code = ["past = turn.total - self.to_go(turn)", "if past >= 0:", f"    return {rolls_on}"]
        if_chasing = f"{goal.chasing} or " if goal.chasing else ""
        code.append(f"return {if_chasing}turn.total < limit")
        arrival = " Once a bank would reach your goal, bank." if is_plain else ""
        yield Step(goal.words + arrival, code)

    def _steps(self, name: str, opening: str, *closing: str) -> list[Step]:
        dial, start, changes = self.dials[name]
        steps = [Step(opening.format(start.words(dial)), start.code(dial))]
        steps += [Step(change.words(dial), change.code(dial)) for change in changes]
        return [*steps, Step("", list(closing))]
