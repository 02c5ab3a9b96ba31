"""Why a bot plays no faster, in words that name its line and a cure."""

import dataclasses

from simulator.bots.faults import Fault, place_of, said_at
from simulator.bots.players.player import PYTHON, REMEMBERED, PlayMode, family_for
from simulator.bots.purity.probe import Impure, Purity
from simulator.bots.purity.reach import Impurity, keeps_state
from simulator.bots.purity.suspects import Cause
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


def not_compiled(refusal: Uncompilable) -> PlayMode:
    return PlayMode(REMEMBERED, said_at((refusal.file, refusal.line), refusal.reason))


def _why_slow(mode: PlayMode, impurity: Impurity) -> str:
    if impurity.cause in (Cause.STATE, Cause.OWN_STREAM):
        needs = (
            f"It has to compile to be fast, since on line {impurity.place[1]} it {impurity.what}"
        )
        once = ". What it sets up only once can go in `prepare`" * (impurity.cause is Cause.STATE)
        return f"{mode.why_not_compiled}. {needs}{once}"
    return said_at(impurity.place, f"it {impurity.what}; {_CURES[impurity.cause]}")


def not_remembered(bot: Strategy, mode: PlayMode, impurity: Impurity) -> PlayMode:
    if isinstance(bot, Handicap):
        raise _impure_handicap(impurity)
    return PlayMode(PYTHON, mode.why_not_compiled, _why_slow(mode, impurity))


def remembered_in_part(mode: PlayMode, impurity: Impurity) -> PlayMode:
    return dataclasses.replace(mode, why_slow=mode.why_slow or _why_slow(mode, impurity))


def after_failure(mode: PlayMode, fault: Fault) -> PlayMode:
    """For a bot that failed in a faster mode, but not in Python."""
    reason = (
        f"it fails only when its answers are kept ({fault.message}); read `turn` field by field"
    )
    why = said_at((fault.file, fault.line), reason)
    return PlayMode(PYTHON, mode.why_not_compiled or why, why)


def sharing_state(mode: PlayMode, file: str) -> PlayMode:
    why = said_at((file, 1), "it reads what another bot of its file changes; keep that on `self`")
    return PlayMode(PYTHON, mode.why_not_compiled or why, why)


def require_pure_handicap(handicap: Handicap) -> None:
    """By its code, so that it is refused before play, and whichever way it would be played."""
    methods = [question.method for question in family_for(handicap).questions]
    if not family_for(handicap).questions_for(type(handicap)):
        problem = "the handicap does nothing. Give it `on_bank` or `on_bust`."
        raise InputError(said_at(place_of(type(handicap), ""), problem))
    try:
        purity = Purity(handicap, methods)
    except Impure as impure:
        raise _impure_handicap(impure.impurity) from None
    if purity.lasting_writes:
        raise _impure_handicap(keeps_state(*purity.lasting_writes[0]))
    if purity.reach.first_draw:
        raise _impure_handicap(Impurity("draws random numbers", purity.reach.first_draw))


def _impure_handicap(impurity: Impurity) -> InputError:
    cure = "A handicap must follow from `turn` and its parameters alone"
    return InputError(said_at(impurity.place, f"the handicap {impurity.what}. {cure}."))
