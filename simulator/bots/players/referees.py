"""A handicap, or a game that is asked between turns, must follow from the position alone."""

from itertools import product

from simulator.bots.faults import place_of, said_at
from simulator.bots.players.player import family_for
from simulator.bots.purity.fills import PurityWithFills
from simulator.bots.purity.probe import Impure
from simulator.bots.purity.reach import Impurity, keeps_state
from simulator.bots.purity.reset import Resetter
from simulator.bots.purity.suspects import Cause
from simulator.errors import InputError
from simulator.games.race_turn import RaceRules, RaceTurn
from simulator.games.strategy import Strategy
from simulator.games.turn import new_position


def require_pure_referee(referee: Strategy, rules: RaceRules) -> None:
    """So that it is refused before play, and whichever way it would be played."""
    if not family_for(referee).questions_for(type(referee), rules):
        problem = "the handicap does nothing. Give it `on_bank` or `on_bust`."
        raise InputError(said_at(place_of(type(referee), ""), problem))
    turn = new_position(RaceTurn, rules)
    try:
        purity = _purity_of(referee, turn)
        if purity.lasting_writes:
            raise Impure(keeps_state(*purity.lasting_writes[0]))
        if purity.reach.first_draw:
            raise Impure(Impurity("draws random numbers", purity.reach.first_draw))
        if purity.may_fill:
            _try_out(Resetter(referee, trusting=False).own_copy()[0], turn)
    except Impure as impure:
        raise _impure_referee(referee, impure.impurity) from None


def require_harmless(referee: Strategy, impurity: Impurity) -> None:
    """Of what has shown in play. It may read the past, or fill what may be a cache."""
    is_state = impurity.cause in (Cause.STATE, Cause.DEFAULTS)
    may_be_a_cache = is_state and _purity_of(referee, new_position(RaceTurn, None)).may_fill
    if not (may_be_a_cache or impurity.cause is Cause.UNKEPT):
        raise _impure_referee(referee, impurity)


def _purity_of(referee: Strategy, turn: RaceTurn) -> PurityWithFills:
    methods = [question.method for question in family_for(referee).questions]
    return PurityWithFills(referee, methods, turn)


def _try_out(referee: Strategy, turn: RaceTurn) -> None:
    """Its code cannot tell a cache from state, so it is asked about some positions."""
    purity, target = _purity_of(referee, turn), turn.rules.target
    questions = family_for(referee).questions_for(type(referee), turn.rules).values()
    asks = [purity.guarded(question.ask) for question in questions]
    scores, totals = (0, target * 2 // 5, target * 4 // 5), (max(target // 10, 1), target // 4)
    turn._set(players=2, need=turn.rules.finish_line, rolls=2, dice_left=turn.rules.dice)
    for seat, score, rival, total, ask in product((1, 2), scores, scores, totals, asks):
        turn._set(seat=seat, score=score, best_rival=rival, _rivals=(rival,), total=total)
        turn._set(would_lead=score + total >= turn.need, turn_number=1 + score // totals[0])
        try:
            ask(referee, turn)
        except Impure:
            raise
        except (Exception, SystemExit):  # a fault is for play to find, in a position that comes up
            continue
    purity.audit()


def _impure_referee(referee: Strategy, impurity: Impurity) -> InputError:
    noun = family_for(referee).name
    own = "house rules" if noun == "game" else "parameters"
    cure = f"A {noun} must follow from `turn` and its {own} alone"
    return InputError(said_at(impurity.place, f"the {noun} {impurity.what}. {cure}."))
