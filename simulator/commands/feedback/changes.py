"""Simple changes to a bot: a few lines at the top of its `should_roll`, and their words."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import decode_source
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from simulator.bots.loading.recipe import Recipe
from simulator.bots.loading.sources import parsed
from simulator.bots.notebooks import place_in
from simulator.engine.counts import usual_top_score
from simulator.engine.setting import Setting

_LIMITS = np.linspace(0, 1, 21)  # places among the totals at which the rival banks
_TRIED, _TRIED_UNJUDGED = 3, 6  # changes, where best play can tell the likely ones and where not


class Condition(NamedTuple):
    code: str
    words: str
    holds: pl.Expr


class Rule(NamedTuple):
    rolls: bool
    conditions: tuple[Condition, ...]
    unless: Condition | None = None

    def words(self, stop: str) -> str:
        when = " and ".join(condition.words for condition in self.conditions)
        unless = f", unless {self.unless.words}" if self.unless else ""
        return f"{'Roll again' if self.rolls else stop.capitalize()} when {when}{unless}."

    def lines(self) -> list[str]:
        tests = [condition.code for condition in self.conditions]
        tests += [f"not {self.unless.code}"] if self.unless else []
        return [f"if {' and '.join(tests)}:", f"    return {self.rolls}"]


Change = tuple[Rule, ...]  # the first that applies decides


class Changed(NamedTuple):
    change: Change
    recipe: Recipe
    lines: list[str]  # as they stand in its file
    file: str  # or a notebook's cell
    before: int  # the line there, above which they go


def _flag(field: str, words: str) -> Condition:
    return Condition(f"turn.{field}", words, pl.col(field))


def _at_least(field: str, subject: str, least: int) -> Condition:
    words = f"{subject} is {least} or more"
    return Condition(f"turn.{field} >= {least}", words, pl.col(field) >= least)


def _under(field: str, subject: str, limit: int) -> Condition:
    return Condition(
        f"turn.{field} < {limit}", f"{subject} is under {limit}", pl.col(field) < limit
    )


def _gap(high: str, low: str, least: int, side: str) -> Condition:
    code, holds = f"turn.{high} - turn.{low} >= {least}", pl.col(high) - pl.col(low) >= least
    return Condition(code, f"you are {least} or more points {side}", holds)


WOULD_LEAD = _flag("would_lead", "banking would put you in front at the finish")
CHASING = _flag("chasing", "you must catch up or lose")
LEADS = _flag("is_lead", "you throw first")
BEATS = Condition(
    "not turn.is_lead and turn.beats_best",
    "you follow and your hand beats the best so far",
    ~pl.col("is_lead") & pl.col("beats_best"),
)
BEATEN = Condition(
    "not turn.is_lead and not turn.beats_best",
    "you follow and your hand does not beat the best so far",
    ~pl.col("is_lead") & ~pl.col("beats_best"),
)


def situations(setting: Setting) -> list[Condition]:
    """Those that the scores of a race make."""
    gap = _round(usual_top_score(setting.rules) / 5)
    return [_gap("best_rival", "score", gap, "behind"), _gap("score", "best_rival", gap, "ahead")]


def _round(number: float) -> int:
    return max(int(float(f"{number:.2g}")), 1)


def _kinds_in_a_race(choices: pl.DataFrame, setting: Setting) -> Iterator[list[Change]]:
    """The changes of one kind differ only in their numbers."""
    chasing = CHASING if choices["chasing"].any() else None
    bank, chase = Rule(False, (WOULD_LEAD,)), Rule(True, (CHASING,), WOULD_LEAD)
    yield [(bank,), (chase,), (bank, chase._replace(unless=None))]
    banked = choices.filter(~pl.col("is_own"), ~pl.col("rolled"))["total"].to_numpy()
    limits: Any = np.unique(np.quantile(banked, _LIMITS, method="nearest")) if len(banked) else []
    high = [_at_least("total", "the turn total", int(limit)) for limit in limits]
    low = [_under("total", "the turn total", int(limit)) for limit in limits]
    top = usual_top_score(setting.rules)
    near = [_at_least("best_rival", "a rival's score", _round(top * n / 10)) for n in (7, 8, 9)]
    groups: list[list[tuple[Condition, ...]]] = [[()], [(one,) for one in near]]
    groups += [[(one,)] for one in situations(setting)]
    for field in choices.select(pl.col(r"^(dice_left|state\..*)$")).columns:
        subject = "the number of dice left" if field == "dice_left" else f"`turn.{field}`"
        values = choices[field].unique().sort()[1:]
        groups += [[(one(field, subject, n),) for n in values] for one in (_at_least, _under)]
    for group in groups:
        bare = [when for when in group if when]
        for rolls, totals, unless in (False, high, chasing), (True, low, WOULD_LEAD):
            whens = bare + [(*when, total) for when in group for total in totals]
            yield [(Rule(rolls, when, unless),) for when in whens]


def _kinds_in_basic_dice() -> Iterator[list[Change]]:
    stand, roll = Rule(False, (BEATS,)), Rule(True, (BEATEN,))
    yield [(stand,), (roll,), (stand, roll)]
    for rolls, one in (False, _at_least), (True, _under):
        counts = (one("count", "the number of matching dice", n) for n in range(2, 6))
        yield [(Rule(rolls, (LEADS, count)),) for count in counts]


def likely_changes(choices: pl.DataFrame, setting: Setting) -> list[Change]:
    """The best of each of the few best kinds, by the choices that were seen. Only play can tell."""
    if choices.is_empty():
        return []
    merit_of, is_race, best = _Judge(choices).merit_of, setting.game.is_race, []
    for kind in _kinds_in_a_race(choices, setting) if is_race else _kinds_in_basic_dice():
        rated = [(merit, change) for change in kind if (merit := merit_of(change))]
        if rated:
            best.append(max(rated, key=itemgetter(0)))
    if choices["gain"].is_null().all():
        return [change for _, change in best[:_TRIED_UNJUDGED]]
    return [change for _, change in sorted(best, key=lambda pair: -pair[0].worth)[:_TRIED]]


class _Merit(NamedTuple):
    worth: float  # by best play, of the bot's choices that it turns
    agreement: int  # with the rival's choices


class _Judge:
    def __init__(self, choices: pl.DataFrame) -> None:
        self._choices, self._known = choices, dict[str, Any]()
        self._is_own, self._rolled = choices["is_own"].to_numpy(), choices["rolled"].to_numpy()
        self._gain = choices["gain"].fill_null(0).to_numpy()

    def merit_of(self, change: Change) -> _Merit | None:
        """None if it turns no choice, or does harm."""
        rolls, applies = self._rolled, np.zeros_like(self._rolled)
        for rule in reversed(change):
            is_met = np.all([self._holds(one) for one in rule.conditions], axis=0)
            if rule.unless:
                is_met &= ~self._holds(rule.unless)
            rolls, applies = np.where(is_met, rule.rolls, rolls), applies | is_met
        is_turned = self._is_own & (rolls != self._rolled)
        worth = round(np.where(rolls, self._gain, -self._gain)[is_turned].sum(), 9)
        agreement = np.where(rolls == self._rolled, 1, -1)[applies & ~self._is_own].sum()
        return _Merit(worth, agreement) if is_turned.any() and worth >= 0 else None

    def _holds(self, condition: Condition) -> Any:
        if condition.code not in self._known:
            column = self._choices.select(condition.holds.fill_null(False)).to_series()
            self._known[condition.code] = column.to_numpy()
        return self._known[condition.code]


def changed(recipe: Recipe, change: Change, number: int) -> Changed | None:
    """The bot as its author would edit it. None if its file has no `should_roll` to edit."""
    if not (source := recipe.source):
        return None
    content = source.files[source.path.name]
    if not (function := _should_roll(parsed(content), recipe.call.name)):
        return None
    has_docstring = ast.get_docstring(function) is not None and len(function.body) > 1
    first, lines = function.body[1 if has_docstring else 0], decode_source(content).split("\n")
    start = min(node.lineno for node in (first, *getattr(first, "decorator_list", ())))
    margin = lines[start - 1][: first.col_offset]
    if margin.strip():  # it is all on the line of its `def`
        return None
    parameters = [*function.args.posonlyargs, *function.args.args]
    required = parameters[: len(parameters) - len(function.args.defaults)]
    turn = required[-1].arg if required else "turn"
    step = "\t" if "\t" in margin else "    "
    added = [line.replace("turn.", f"{turn}.") for rule in change for line in rule.lines()]
    added = [margin + re.sub("^ +", step, line) for line in added]
    text = "\n".join([*lines[: start - 1], *added, *lines[start - 1 :]])
    # Python keeps one text for each path, so this needs its own. Its files stay where they are.
    path = source.path.parent / f"change {number}" / source.path.name
    files = source.files | {path.name: text.encode()}
    edited = replace(source, path=path, files=files, unpacked=source.home)
    return Changed(
        change, replace(recipe, source=edited), added, *place_in(path.name, content, start)
    )


def _should_roll(tree: ast.Module, bot: str) -> ast.FunctionDef | None:
    """That of the class with this name, or the bare one, or the only one. A later `def` wins."""
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    named = [node for node in classes if node.name == bot]
    for scopes in named[-1:], [tree], classes:
        functions = (n for scope in scopes for n in scope.body if isinstance(n, ast.FunctionDef))
        found = [one for one in functions if one.name == "should_roll"]
        if len(found) == 1 or (found and len(scopes) == 1):
            return found[-1]
    return None
