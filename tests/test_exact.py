import math

import pytest
from exact_support import ODD_RACES, Gamble, Pickings, Piglet, Rubber, odds, reference_rows

import simulator
from simulator import Handicap, InputError, PigStrategy, RaceStrategy, strategies
from simulator.strategies import BankAt, FixedRolls, GoHigh, HoldAt, KeepFew, KeepPace, StandOn


@pytest.mark.slow
@pytest.mark.parametrize(("game", "rules", "names", "values"), reference_rows(optimal=False))
def test_the_reference_bots_have_the_reference_chances(game, rules, names, values):
    found = odds(game, *names, **rules)
    first_wins = found.win_rate if game == "basic_dice" else found.as_first
    assert first_wins == pytest.approx(values["first_wins"], abs=1e-6)
    if "mean_turns" in values:
        assert found.mean_turns[0] == pytest.approx(values["mean_turns"], abs=1e-6)


def test_classic_pig_has_the_published_chances():
    keep_pace = odds("pig", KeepPace(), "optimal", preset="classic")
    best = odds("pig", "optimal", HoldAt(20), preset="classic")
    assert keep_pace.win_rate == pytest.approx(0.4954, abs=5e-5)
    assert (best.as_first, best.as_second) == pytest.approx((0.571498, 0.508342), abs=1e-6)


def test_piglet_has_the_published_chance():
    assert odds(Piglet, "hold_at(2)", "optimal").as_first == pytest.approx(4 / 7, abs=1e-9)


class Fussy(RaceStrategy):
    def keep(self, turn, options):
        return options[(turn.score + turn.would_lead) % len(options)]

    def should_roll(self, turn):
        return not turn.would_lead and (turn.hot_dice or turn.rolls < 2 + turn.chasing)


class ByTheDice(Handicap):
    def on_bank(self, turn):
        return turn.total + 3 * turn.hot_dice - turn.rolls

    def on_bust(self, turn):
        return 2 * turn.rolls - turn.dice_left + 5 * turn.hot_dice + turn.would_lead


class CountsItsRolls(KeepFew):
    def keep(self, turn, options):
        return options[(turn.rolls + turn.seat + turn.dice_left) % len(options)]

    def should_roll(self, turn):
        return turn.hot_dice or turn.rolls < 3


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "bot", "rival", "rules"),
    [
        ("pig", FixedRolls(2), "optimal", {"target": 30, "catch_up": "one_turn"}),
        ("greedy", CountsItsRolls(), "optimal", {"target": 1000}),
        (
            "greedy",
            KeepFew(),
            "optimal",
            {"target": 1020, "catch_up": "equal_turns", "hot_dice": False},
        ),
        ("basic_dice", GoHigh(), "optimal", {}),
        *((game, Fussy(), "optimal", rules) for game, rules in ODD_RACES),
        (Pickings, Fussy(), "best_average", {"handicap": ByTheDice(), "catch_up": "chase"}),
        (Pickings, Fussy(), "hold_at(9)", {"handicap": ByTheDice(), "hot_dice": False, "entry": 6}),
    ],
)
def test_simulated_play_agrees(game, bot, rival, rules):
    games, exact = 400_000, odds(game, bot, rival, **rules)
    results = simulator.run(
        game=game, strategies=[{"use": bot, "name": "bot"}, rival], rules=rules, seating="fixed",
        games=games, seed=5, workers=0, quiet=True,
    )  # fmt: skip
    (played,) = [r["win_rate"] for r in results.standings.to_dicts() if r["strategy"] == "bot"]
    chance = exact.win_rate if game == "basic_dice" else exact.as_first
    assert played == pytest.approx(chance, abs=4 * math.sqrt(chance * (1 - chance) / games))


def shipped_bots(base):
    files = (path.stem for path in simulator.common.places.SHIPPED_BOTS.glob("*.py"))
    bots = (getattr(strategies, f.title().replace("_", "")) for f in files if "optimal" not in f)
    return sorted((bot for bot in bots if issubclass(bot, base)), key=str)


@pytest.mark.slow_cases
@pytest.mark.parametrize(
    ("game", "bot", "rules"),
    [
        (game, bot, rules)
        for game, base, rules in [
            ("pig", simulator.PigStrategy, {"target": 30, "catch_up": "none"}),
            ("greedy", simulator.GreedyStrategy, {"target": 1000}),
            ("basic_dice", simulator.BasicDiceStrategy, {}),
        ]
        for bot in shipped_bots(base)
        if bot is not strategies.CoinFlip
    ],
)
def test_no_shipped_bot_beats_optimal(game, bot, rules):
    assert odds(game, bot(), "optimal", **rules).win_rate < 0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "bot", "rules"),
    [
        ("pig", HoldAt(8), {"target": 12, "dice": 1}),
        ("pig", FixedRolls(1), {"target": 10, "catch_up": "equal_turns"}),
        ("greedy", BankAt(), {"target": 150, "entry": 100}),
        ("basic_dice", StandOn(), {}),
        (Gamble, HoldAt(8), {"target": 10, "catch_up": "one_turn", "least_bank": 3}),
        (Pickings, HoldAt(4), {"target": 8, "hot_dice": False, "entry": 5, "handicap": Rubber()}),
    ],
)
def test_the_mistakes_add_up_to_the_loss_and_come_worst_first(game, bot, rules, monkeypatch):
    monkeypatch.setattr("simulator.exact.mistakes.LEAST_COST", 1e-12)
    every = odds(game, bot, "optimal", mistakes=10**6, **rules)
    costs = [mistake.cost for mistake in every.mistakes]
    assert sum(costs) == pytest.approx(0.5 - every.win_rate, abs=1e-7)
    worst = odds(game, bot, "optimal", mistakes=3, **rules).mistakes
    assert [mistake.cost for mistake in worst] == pytest.approx(sorted(costs, reverse=True)[:3])


class NeverBanks(PigStrategy):
    def should_roll(self, turn):
        return True


class StopsHalfWay(HoldAt):
    def should_roll(self, turn):
        return turn.score > 0 or turn.total != 5


class Lacking(RaceStrategy):
    def should_roll(self, turn):
        return turn.total < min(turn.need - turn.score, 6 if turn.score > 0 else 9)


class AlsoScoring(Lacking):
    def should_roll(self, turn):
        return super().should_roll(turn) or (turn.score == 8 and turn.total < 12)


class NotTheGap(RaceStrategy):
    need, score = 9, 2

    def should_roll(self, turn):
        return (
            turn.total < turn.need - self.score - turn.score and turn.total < self.need - self.score
        )


@pytest.mark.slow
@pytest.mark.parametrize("bot", [Lacking, AlsoScoring, NotTheGap])
def test_a_bot_that_reads_what_it_lacks_has_its_chance_in_python(bot):
    class InPython(bot):
        def should_roll(self, turn):
            return bool(str(self)) and super().should_roll(turn)

    rules = {"target": 25, "catch_up": "chase"}
    compiled, asked = (odds("big_pig", one(), "hold_at(7)", **rules) for one in (bot, InPython))
    assert compiled.win_rate == pytest.approx(asked.win_rate, abs=1e-10)


def test_a_bot_that_never_banks_never_wins():
    never = odds("pig", NeverBanks(), HoldAt(), target=20)
    assert never.as_first == never.as_second == 0


@pytest.mark.parametrize("bot", [NeverBanks, StopsHalfWay])
def test_games_that_never_end_are_refused(bot):
    with pytest.raises(InputError, match=r"never ends.*duel"):
        odds("pig", bot(), bot(), target=20)


def test_a_handicap_that_lets_nobody_finish_is_refused():
    class Confiscation(Handicap):
        def on_bank(self, turn):
            return -turn.score

    with pytest.raises(InputError, match="never ends"):
        odds(Piglet, "hold_at(1)", "hold_at(1)", handicap=Confiscation())


def test_rules_too_large_are_refused():
    with pytest.raises(InputError, match=r"too large.*50,020,002 positions"):
        odds("pig", HoldAt(), HoldAt(), target=5000)
