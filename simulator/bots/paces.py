"""Why a bot plays no faster, in words that name its line and a cure."""

import dataclasses

from simulator.bots.faults import Fault, Place, place_of
from simulator.bots.players import PYTHON, REMEMBERED, Pace, family_for
from simulator.bots.purity import Impure, Purity
from simulator.bots.reach import Doubt
from simulator.compiler.values import Uncompilable
from simulator.errors import InputError
from simulator.games.race import Handicap
from simulator.games.strategy import Strategy

_CURES = {
    "draws": "draw from `turn.random()` instead",
    "reads `turn.rivals`": "`turn.best_rival` makes far fewer",
    "reads `turn": "read fewer fields",
    "": "do that in `prepare`, and keep the result",
}


def _at(place: Place, reason: str) -> str:
    return f"{place[0]}, line {place[1]}: {reason}"


def not_compiled(refusal: Uncompilable) -> Pace:
    return Pace(REMEMBERED, _at((refusal.file, refusal.line), refusal.reason))


def _why_slow(pace: Pace, doubt: Doubt) -> str:
    if "keeps state" in doubt.what or "turn.random()" in doubt.what:
        needs = f"It has to compile to be fast, since on line {doubt.place[1]} it {doubt.what}"
        once = ". What it sets up only once can go in `prepare`" * ("state" in doubt.what)
        return f"{pace.why_not_compiled}. {needs}{once}"
    cure = next(cure for start, cure in _CURES.items() if doubt.what.startswith(start))
    return _at(doubt.place, f"it {doubt.what}; {cure}")


def not_remembered(bot: Strategy, pace: Pace, doubt: Doubt) -> Pace:
    if isinstance(bot, Handicap):
        raise _impure_handicap(doubt)
    return Pace(PYTHON, pace.why_not_compiled, _why_slow(pace, doubt))


def remembered_in_part(pace: Pace, doubt: Doubt) -> Pace:
    return dataclasses.replace(pace, why_slow=pace.why_slow or _why_slow(pace, doubt))


def after_failure(pace: Pace, fault: Fault) -> Pace:
    """For a bot that failed at a faster pace, but not in Python."""
    reason = (
        f"it fails only when its answers are kept ({fault.message}); read `turn` field by field"
    )
    why = _at((fault.file, fault.line), reason)
    return Pace(PYTHON, pace.why_not_compiled or why, why)


def require_pure_handicap(handicap: Handicap) -> None:
    """By its code, so that it is refused before play, and whichever way it would be played."""
    methods = [question.method for question in family_for(handicap).questions]
    if not family_for(handicap).questions_for(type(handicap)):
        problem = "the handicap does nothing. Give it `on_bank` or `on_bust`."
        raise InputError(_at(place_of(type(handicap), ""), problem))
    try:
        purity = Purity(handicap, methods)
    except Impure as impure:
        raise _impure_handicap(impure.doubt) from None
    if purity.lasting_writes:
        target, place = purity.lasting_writes[0]
        raise _impure_handicap(Doubt(f"keeps state, in `{target}`", place))
    if purity.reach.first_draw:
        raise _impure_handicap(Doubt("draws random numbers", purity.reach.first_draw))


def _impure_handicap(doubt: Doubt) -> InputError:
    cure = "A handicap must follow from `turn` and its parameters alone"
    return InputError(_at(doubt.place, f"the handicap {doubt.what}. {cure}."))
