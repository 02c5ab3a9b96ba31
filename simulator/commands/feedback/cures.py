"""What to do about a fault, for someone who is new to Python."""

import re

from simulator.bots.faults import Fault

# The first pattern that is found in "kind: message" has the cure.
_CURES = {
    r"^timeout: importing": "Keep only imports, classes and functions at the top of the file. Put "
    'anything that plays or waits under `if __name__ == "__main__":`.',
    r"^timeout: `prepare`": "Do less work in `prepare`, and see that each of its loops ends.",
    r"^timeout": "See that the loop at this line can end. `should_roll` answers for one roll only: "
    "the game calls it again after the next, and `turn` does not change while it runs.",
    r"^exit": "Remove the call that ends the program. A bot only returns its answer.",
    r"^crash": "Remove what reaches outside Python at this line, or uses up memory or the stack.",
    r"^illegal: it returned None": "Make every path through the method end in a `return` with the "
    "answer. One that reaches the end without it returns None.",
    r"^illegal: .*True or False": "Return True to roll again and False to stop, without quotes. "
    "A comparison such as `turn.total < 20` gives one of the two.",
    r"^illegal": "Have the method return just what the message asks for.",
    r": (Indentation|Tab)Error": "Indent each block by four spaces more than the line that opens "
    "it, and use no tabs.",
    r": SyntaxError": "Python cannot read this line. Look on it, and on the one before, for a "
    "missing colon, bracket or quote, or for `=` in place of `==`.",
    r": (ModuleNotFound|Import)Error": "Check the spelling of the import. A file of your own must "
    "be handed in too, and a library must be one that the contest has.",
    r": EOFError": "Remove `input()`. Nobody is at the keyboard in a contest: decide from `turn`.",
    r": FileNotFoundError": "Hand the file in too, and open it as `Path(__file__).parent / NAME`.",
    r": ZeroDivisionError": "Check for 0 before you divide. Scores and totals start at 0.",
    r": RecursionError": "Give the function that calls itself a case in which it stops, or use a "
    "loop.",
    r": UnboundLocalError": "Give the variable a value on every path before it is used. To keep a "
    "value between calls, put it on `self`.",
    r": NameError": "Check the name's spelling, and define or import it before its use. Facts of "
    "the game begin with `turn.`, and the bot's own with `self.`.",
    r"turn is read-only": "Do not assign to `turn`. Use a variable, or an attribute of `self`.",
    r": AttributeError: '\w*Turn'": "Check the field's spelling. `print(turn)` shows them all.",
    r": AttributeError": "Check the attribute's spelling, and give it a value before it is read: "
    "in the class, or in `prepare`.",
    r": (Index|Key)Error": "Make the list or dictionary cover every value that can come up, or "
    "check before looking one up. Scores and totals can pass the finish line.",
    r"no should_roll": "Name the method exactly `should_roll(self, turn)`, inside the class.",
    r": TypeError: .*argument": "Match the call to the definition. The method that decides is "
    "`should_roll(self, turn)`, and every parameter of a bot needs a default.",
    r": TypeError": "One value here is not of the kind that the line needs. Print each to see it.",
    r"^prepare": "Give each parameter a default, and correct what the message names at this line.",
    r"": "Correct what the message names at this line. Printing its values will show the cause.",
}


def cure_for(fault: Fault) -> str:
    said = f"{fault.kind}: {fault.message}"
    return next(cure for pattern, cure in _CURES.items() if re.search(pattern, said))
