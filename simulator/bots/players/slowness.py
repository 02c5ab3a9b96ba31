"""Why a bot plays no faster, in words that name its line and a cure."""

import dataclasses

from simulator.bots.faults import Fault, said_at
from simulator.bots.players.player import PYTHON, REMEMBERED, PlayMode, family_for
from simulator.bots.players.referees import require_harmless
from simulator.bots.players.warnings import IF_A_CACHE
from simulator.bots.purity.reach import Impurity
from simulator.bots.purity.suspects import Cause
from simulator.compiler.values import Uncompilable
from simulator.games.strategy import Strategy

_CURES = {
    Cause.DEFAULTS: "a `defaultdict` grows as it is read, so read it with `.get(key, default)`",
    Cause.CHANCE: "draw from `turn.random()` instead",
    Cause.RIVALS: "`turn.best_rival` makes far fewer",
    Cause.FIELDS: "read fewer fields",
    Cause.OTHER: "do that in `prepare`, and keep the result",
}


def not_compiled(refusal: Uncompilable) -> PlayMode:
    return PlayMode(REMEMBERED, said_at((refusal.file, refusal.line), refusal.reason))


def _why_slow(mode: PlayMode, impurity: Impurity) -> str:
    if impurity.cause in (Cause.STATE, Cause.OWN_STREAM):
        file, line = impurity.place
        where = f"line {line}" if mode.why_not_compiled.startswith(file) else f"{file}, line {line}"
        needs = f"It has to compile to be fast, since on {where} it {impurity.what}"
        cure = f". {IF_A_CACHE}" if impurity.cause is Cause.STATE else ""
        return f"{mode.why_not_compiled}. {needs}{cure}"
    if impurity.cause is Cause.UNKEPT:
        return said_at(impurity.place, f"it {impurity.what}, so no two positions are alike")
    return said_at(impurity.place, f"it {impurity.what}; {_CURES[impurity.cause]}")


def not_remembered(bot: Strategy, mode: PlayMode, impurity: Impurity) -> PlayMode:
    if family_for(bot).is_referee:
        require_harmless(bot, impurity)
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
    why = said_at((file, 1), "it reads what another bot changes; keep that on `self`")
    return PlayMode(PYTHON, mode.why_not_compiled or why, why)
