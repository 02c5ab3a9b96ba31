"""A whole card, as sentences and as a bot. Both are read off one list, so they cannot differ."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from simulator.cards.rules import Lines
from simulator.games.race import RaceRules

LIMIT, MARGIN, BONUS, ANSWER = "limit", "margin", "bonus", "answer"


class Goal(NamedTuple):
    """The score that would win, unless the rival answers it."""

    code: str
    words: str
    chase_code: str = ""  # whether it must be reached in this turn
    chase_words: str = ""


def goal_of(rules: RaceRules) -> Goal:
    line, beats = rules.finish_line, rules.catch == "beat"
    if rules._race.rounds:
        words = "On the very last turn, also of a play-off, your goal is to pass your rival."
        return Goal("turn.need", words, "turn.chasing", "Roll until a bank would reach it.")
    if rules.catch_up == "none" and not rules._plays_off:
        return Goal(str(line), f"Your goal is a score of {line:,}.")
    return Goal(
        f"max({line}, turn.best_rival{' + 1' * beats})",
        f"Your goal is a score of {line:,}.",
        f"turn.best_rival >= {line}",
        f"If your rival is there already, it is to {'pass' if beats else 'match'} their score, "
        "and you roll until a bank would do that.",
    )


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
            methods["goal(self, turn)"] = [Step("", [f"return {self.goal.code}"])]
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
                words = "Once a bank would reach your goal, forget the limit. Roll until it would "
                words += "pass the goal by your margin, which is {}."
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
        words = [
            goal.words,
            goal.chase_words,
            "Always bank once that reaches your goal." * is_plain,
        ]
        code = ["past = turn.score + turn.total - self.goal(turn)", "if past >= 0:"]
        code += ["    return False" if is_plain else "    return past < self.margin(turn)"]
        code += [f"return {f'{goal.chase_code} or ' * bool(goal.chase_code)}turn.total < limit"]
        yield Step(" ".join(filter(None, words)), code)

    def _steps(self, name: str, opening: str, *closing: str) -> list[Step]:
        dial, start, changes = self.dials[name]
        steps = [Step(opening.format(start.words(dial)), start.code(dial))]
        steps += [Step(change.words(dial), change.code(dial)) for change in changes]
        return [*steps, Step("", list(closing))]
