"""Why a bot plays no faster, in words that name its line and a cure."""

import dataclasses

from simulator.bots.faults import Fault, place_of, said_at
from simulator.bots.players import PYTHON, REMEMBERED, Pace, family_for
from simulator.bots.purity import Impure, Purity
from simulator.bots.reach import Doubt, keeps_state
from simulator.bots.suspects import Cause
from simulator.compiler.values import Uncompilable
from simulator.errors import InputError
from simulator.games.race import Handicap
from simulator.games.strategy import Strategy

_CURES = {
    Cause.CHANCE: "draw from `turn.random()` instead",
    Cause.RIVALS: "`turn.best_rival` makes far fewer",
    Cause.FIELDS: "read fewer fields",
    Cause.OTHER: "do that in `prepare`, and keep the result",
}


def not_compiled(refusal: Uncompilable) -> Pace:
    return Pace(REMEMBERED, said_at((refusal.file, refusal.line), refusal.reason))


def _why_slow(pace: Pace, doubt: Doubt) -> str:
    if doubt.cause in (Cause.STATE, Cause.OWN_STREAM):
        needs = f"It has to compile to be fast, since on line {doubt.place[1]} it {doubt.what}"
        once = ". What it sets up only once can go in `prepare`" * (doubt.cause is Cause.STATE)
        return f"{pace.why_not_compiled}. {needs}{once}"
    return said_at(doubt.place, f"it {doubt.what}; {_CURES[doubt.cause]}")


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
    why = said_at((fault.file, fault.line), reason)
    return Pace(PYTHON, pace.why_not_compiled or why, why)


def require_pure_handicap(handicap: Handicap) -> None:
    """By its code, so that it is refused before play, and whichever way it would be played."""
    methods = [question.method for question in family_for(handicap).questions]
    if not family_for(handicap).questions_for(type(handicap)):
        problem = "the handicap does nothing. Give it `on_bank` or `on_bust`."
        raise InputError(said_at(place_of(type(handicap), ""), problem))
    try:
        purity = Purity(handicap, methods)
    except Impure as impure:
        raise _impure_handicap(impure.doubt) from None
    if purity.lasting_writes:
        raise _impure_handicap(keeps_state(*purity.lasting_writes[0]))
    if purity.reach.first_draw:
        raise _impure_handicap(Doubt("draws random numbers", purity.reach.first_draw))


def _impure_handicap(doubt: Doubt) -> InputError:
    cure = "A handicap must follow from `turn` and its parameters alone"
    return InputError(said_at(doubt.place, f"the handicap {doubt.what}. {cure}."))
