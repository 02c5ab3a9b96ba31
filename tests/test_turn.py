"""`turn`, held to a walk that is written apart from the simulator."""

from collections import Counter
from functools import cache
from itertools import product
from types import SimpleNamespace

import pytest
from exact_support import Gamble, Pickings, Rubber
from plain_race import new_score, options_of

import simulator
from simulator import WIPE, InputError, RaceStrategy
from simulator.errors import SimulatorFault
from simulator.games import Greedy, Pig, ZombieDice
from simulator.games.die import as_draw, throws_of
from simulator.strategies import HoldAt

CLASSIC = {"preset": "classic"}


def turn(game, bot, rules=None, **fields):
    return simulator.turn(game, bot, rules=rules, workers=0, quiet=True, **fields)


def chances(answer):
    assert sum(result.chance for result in answer.points) == pytest.approx(1, abs=1e-12)
    return {result.points: result.chance for result in answer.points}


def gains(answer):
    rows = (line.split() for line in repr(answer).partition("  total")[2].splitlines()[1:-2])
    return {int(total): [float(cell.strip("*~")) for cell in cells] for total, *cells in rows}


class Picky(RaceStrategy):
    def should_roll(self, turn):
        return turn.rolls < 4 and turn.total < turn.need // 4 + turn.dice_left

    def keep(self, turn, options):
        return options[-1] if turn.rolls == 1 else options[0]


class NeverBanks(RaceStrategy):
    def should_roll(self, turn):
        return True


def walked(game, bot, handicap=None, score=0, best_rival=0, total=0, rolls=0, dice=()):
    need, found = game.target + (game.finish == "over"), Counter()
    need = best_rival + (game.catch == "beat") if best_rival >= need else need
    least = max(game.least_bank, game.entry * (score <= 0))

    def at(total, left, rolls):
        fields = {"score": score, "best_rival": best_rival, "need": need, "seat": 1}
        return SimpleNamespace(total=total, dice_left=left, rolls=rolls, **fields)

    def end(position, outcome, chance):
        found[new_score(position, outcome, handicap, 0) - score] += chance

    @cache
    def throws(left):
        every = Counter(tuple(sorted(throw)) for throw in product(game.faces, repeat=left))
        return [(options_of(game, throw), ways / every.total()) for throw, ways in every.items()]

    waiting = {(total, len(dice) or game.dice): 1.0}
    while sum(waiting.values()) > 1e-13:
        rolling, waiting, rolls = waiting, Counter(), rolls + 1
        for (total, left), before in rolling.items():
            for options, share in [(options_of(game, dice), 1)] if dice else throws(left):
                position, chance = at(total, left, rolls), before * share
                if options is not WIPE and game.finish == "exact":
                    options = [o for o in options if score + total + o.points <= need]
                if options is WIPE or not options:
                    end(position, "wiped" if options else "bust", chance)
                    continue
                option = bot.keep(position, options)
                position = at(total + option.points, option.dice_left, rolls)
                may_bank = position.total >= least and not option.must_roll
                if not option.dice_left or (may_bank and not bot.should_roll(position)):
                    end(position, "banked" if may_bank else "bust", chance)
                else:
                    waiting[position.total, option.dice_left] += chance
        dice = ()
    return found


def test_classic_pig_has_nellers_chances_and_breaks_even_at_20():
    answer = turn("pig", "hold_at(20)", CLASSIC)
    by_todd_neller = 0.624541, 0.099713, 0.094991, 0.074189, 0.054196, 0.035198, 0.017173
    assert list(chances(answer)) == [0, *range(20, 26)]
    assert list(chances(answer).values()) == pytest.approx(by_todd_neller, abs=5e-7)
    assert answer.mean == pytest.approx(8.1418, abs=1e-4)
    assert gains(answer) == {total: [round((20 - total) / 6, 2)] for total in range(2, 26)}


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "rules", "fields"),
    [
        (Gamble, {"handicap": Rubber()}, {"score": 9, "best_rival": 20}),
        (Gamble, {"handicap": Rubber(), "catch_up": "chase"}, {"score": 9, "best_rival": 30}),
        (Pig, {}, {"score": 41}),
        (Pig, {"finish": "exact", "catch_up": "none"}, {"score": 85}),
        (Pickings, {"hot_dice": False, "least_bank": 5}, {}),
        (Greedy, {"target": 2000}, {}),
        (Greedy, {"target": 2000}, {"score": 500, "dice": (1, 1, 2, 3, 5)}),
        (Greedy, {"target": 2000}, {"total": 150, "dice": (1, 2, 5), "rolls": 2}),
    ],
)
def test_the_chances_are_those_of_a_plain_walk(game, rules, fields):
    found = chances(turn(game, Picky, rules, seat=1, **fields))
    before = fields | {"rolls": fields.get("rolls", 1) - 1}
    plain = walked(game(**rules), Picky(), rules.get("handicap"), **before)
    assert {p: found.get(p, 0) for p in {*found, *plain}} == pytest.approx(
        {p: plain[p] for p in {*found, *plain}}, abs=1e-11
    )


def test_one_more_roll_counts_forced_rolls_and_wipes():
    class Banks(Picky):
        def should_roll(self, turn):
            return False

    for total, (gain,) in gains(turn("pig", "hold_at(9)", score=30)).items():
        plain = walked(Pig(), Banks(), score=30, total=total)
        assert gain == pytest.approx(sum(p * c for p, c in plain.items()) - total, abs=0.0051)


@pytest.mark.slow
def test_a_bots_answer_and_the_games_own_points_are_counted():
    found = chances(turn("hog", "throw_dice(2)", {"pig_out": 1}))
    pips = Counter(map(sum, product(range(2, 7), repeat=2)))
    assert found == pytest.approx({1: 11 / 36} | {total: n / 36 for total, n in pips.items()})


@pytest.mark.slow
def test_a_game_with_a_state_is_walked_state_by_state():
    game, found = ZombieDice(**(rules := {"green": 3, "yellow": 1, "red": 1})), Counter()
    waiting = {(0, *game.starts()): 1.0}
    while sum(waiting.values()) > 1e-13:
        rolling, waiting = waiting, Counter()
        for (total, table), before in rolling.items():
            every = throws_of(as_draw(game.hand(table)))
            for throw, ways in every:
                chance, keep = before * ways / sum(n for _, n in every), game.score(throw, table)
                if keep and keep.then.shots < 2 and total + keep.points < 6:
                    waiting[total + keep.points, keep.then] += chance
                else:
                    found[keep and total + keep.points] += chance

    class Wary(RaceStrategy):
        def should_roll(self, turn):
            return turn.state.shots < 2 and turn.total < 6

    assert chances(turn("zombie_dice", Wary, rules)) == pytest.approx(found, abs=1e-11)


@pytest.mark.slow
def test_optimal_banks_a_win():
    rules = CLASSIC | {"target": 20}
    assert chances(turn("pig", "optimal", rules, score=19))[0] == pytest.approx(1 / 6)


def test_a_bot_that_never_banks_scores_nothing():
    assert chances(turn("pig", NeverBanks, CLASSIC)) == {0: 1}


def test_many_results_fit_a_narrow_ascii_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    answer = turn("greedy", "bank_at(1000)")
    lines = repr(answer).encode("ascii").splitlines()
    assert len(answer.points) > 50 and max(map(len, lines)) < 40
    bars = [line.partition(b"%")[0].split()[-1] for line in lines[4:] if b"%" in line]
    assert len(bars) <= 25 and sum(map(float, bars)) == pytest.approx(100, abs=1)


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "bot", "fields", "message"),
    [
        ("basic_dice", "stand_on", {}, "ends in a hand"),
        ("pig", "coin_flip", {}, "draws random numbers"),
        ("pig", "fixed_rolls", {"total": 8}, "Add `rolls=2`"),
        ("pig", "hold_at", {"scor": 8}, "Did you mean `score`"),
        ("pig", "hold_at", {"total": 10**9}, "too long to follow"),
    ],
)
def test_what_cannot_be_calculated_is_refused(game, bot, fields, message):
    with pytest.raises(InputError, match=message):
        turn(game, bot, **fields)


def test_wrong_machine_code_gives_no_answer(monkeypatch):
    def compiled(method):
        return lambda *arguments: 0  # which leaves every end with no points

    monkeypatch.setattr("simulator.exact.one_turn.CompiledMethod", compiled)
    with pytest.raises(SimulatorFault, match="a turn's points"):
        turn("pig", HoldAt(5), CLASSIC)
