"""What bots may read of the dice and of earlier turns, and positions built for unit tests."""

import copy
import json
import pickle
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from support import bot_source, deciding, play, table_bytes

import simulator
from simulator import BasicDiceTurn, GreedyTurn, InputError, PigTurn, RaceTurn
from simulator.games import Farkle
from simulator.games.turn import public_fields
from simulator.strategies import HoldAt

CHECKS_ITS_DICE = """
def should_roll(self, turn):
    assert list(turn.throw) == sorted(turn.throw) and 1 <= len(turn.throw) <= turn.rules.dice
    return turn.total < 300 + 100 * turn.throw.count(6)

def keep(self, turn, options):
    assert options == turn.rules.options(turn.throw)
    for option in options:
        assert Counter(option.dice) <= Counter(turn.throw)
        assert option.hot_dice or len(turn.throw) - len(option.dice) == option.dice_left
    return max(options, key=lambda option: sum(option.dice))
"""
PICKS_BY_FACES = """
def should_roll(self, turn):
    return turn.total < 400

def keep(self, turn, options):
    return options[-1 if 4 in options[0].dice else 0]
"""
ON_DOUBLES = """
from simulator import Handicap
class Extra(Handicap):
    def on_bank(self, turn):
        return turn.total + turn.throw[0] + len(turn.history) % 2
    def on_bust(self, turn):
        return sum(turn.throw)
"""
CAUGHT = "try:", "    n = len(turn.history)", "except BaseException:", "    n = 0"
READERS = {
    "throw": ("pig", deciding("Bot", "if 6 in turn.throw: return turn.total < 9"), "remembered"),
    "throw, late": (
        "pig",
        deciding("Bot", "if turn.turn_number > 20 and turn.throw[0] == 2: return False"),
        "remembered",
    ),
    "dice": (
        "farkle",
        bot_source("Bot", CHECKS_ITS_DICE, "from collections import Counter", "Race"),
        "remembered",
    ),
    "only dice": ("farkle", bot_source("Bot", PICKS_BY_FACES, game="Race"), "remembered"),
    "history, late": (
        "pig",
        deciding("Bot", "if turn.turn_number > 25: return turn.history[-1].outcome == 'bust'"),
        "python",
    ),
    "history, caught": ("pig", deciding("Bot", *CAUGHT, "if n % 3: return False"), "python"),
    "0 and 1": ("pig", deciding("Bot", "return 1 if turn.total < 20 else 0"), "compiled"),
}


@pytest.mark.slow_cases
@pytest.mark.parametrize(("game", "source", "way"), READERS.values(), ids=READERS)
def test_fast_play_is_pythons(write, game, source, way):
    write("strategies/bot.py", source)
    keys = {"game": game, "strategies": ["bot", "hold_at" if game == "pig" else "bank_at"]}
    keys |= {"games": 1500, "rules": {"target": 100 if game == "pig" else 3000}}
    assert table_bytes(play(out="o", **keys)) == table_bytes(play(no_compile=True, **keys))
    assert json.loads(Path("o/run.json").read_text())["entrants"][0]["plays"] == way


def test_a_handicap_may_read_them_too(write):
    write("strategies/extra.py", ON_DOUBLES)
    rules = {"handicap": "extra"}
    assert table_bytes(play(rules=rules)) == table_bytes(play(rules=rules, no_compile=True))
    assert table_bytes(play(rules=rules)) != table_bytes(play())


def test_the_throw_and_the_history_are_those_of_the_game(write):
    note = "with open('seen', 'a') as f: print(json.dumps([turn.history, turn.throw, turn.total, turn.rolls]), file=f)"  # noqa: E501
    write("strategies/bot.py", deciding("Bot", note, top="import json"))
    play(strategies=["bot"], games=1, players=3, record_turns=True, no_compile=True, out="o")
    turns = pl.read_parquet("o/turns.parquet").select("seat", "rolls", "outcome", "total", "score")
    seen = [json.loads(line) for line in Path("seen").read_text().splitlines()]
    assert len(seen[-1][0]) > 5
    for history, throw, total, rolls in seen:
        assert list(map(tuple, history)) == turns.rows()[: len(history)]
        assert turns["total"][len(history)] >= total
        assert 1 < throw[0] < throw[1] and (rolls > 1 or total == sum(throw))


@pytest.mark.parametrize("field", ["throw", "history"])
def test_exact_refuses_what_it_does_not_track(write, simulate, field):
    write("strategies/bot.py", deciding("Bot", f"if len(turn.{field}) == 2: return False"))
    done = simulate("exact", "pig", "bot", "hold_at", "--rule", "target=10", status=2)
    assert f"line 5: `bot` reads `turn.{field}`" in done.stderr


@pytest.mark.parametrize("answer", ["2", "-1", "1.0", "'1'", "None"])
def test_no_other_answer_passes_for_a_bool(write, answer):
    write("strategies/bot.py", deciding("Bot", f"return {answer}"))
    with pytest.raises(simulator.RunError, match="must return True or False"):
        play(strategies=["bot"])


def test_a_built_position_derives_the_rest():
    turn = PigTurn(score=41, best_rival=49, total=22)
    assert (turn.need, turn.chasing, turn.would_lead, turn.rivals) == (101, False, False, (49,))
    assert (turn.players, turn.seat, turn.history, turn.rules.target) == (2, 1, (), 100)
    assert not HoldAt(20).should_roll(turn)
    assert 0 <= turn.random() < 1
    turn = PigTurn(score=90, rivals=[3, 110], total=20, history=[(3, 2, "banked", 9, 110)])
    assert (turn.players, turn.best_rival, turn.need, turn.would_lead) == (3, 110, 110, True)
    assert turn.history[0].outcome == "banked" and turn.history[0].seat == 3
    assert PigTurn(total=50, rules={"preset": "classic", "target": 50}).would_lead
    assert GreedyTurn(best_rival=10_000).need == 10_001
    assert GreedyTurn(total=500).hot_dice and not GreedyTurn(total=500, dice_left=2).hot_dice
    with pytest.raises(AttributeError, match="read-only"):
        turn.total = 3


def test_options_of_a_built_position_know_their_dice():
    turn = RaceTurn(game=Farkle, throw=(5, 1, 2, 3, 3, 6), rules={"scoring": {"single_five": 70}})
    options = turn.rules.options(turn.throw)
    assert [(*o, o.dice) for o in options] == [
        (170, 4, False, (1, 5)),
        (100, 5, False, (1,)),
        (70, 5, False, (5,)),
    ]
    for again in (copy.deepcopy(options), pickle.loads(pickle.dumps(options))):
        assert again == options and [o.dice for o in again] == [o.dice for o in options]
    assert all(Counter(o.dice) <= Counter(turn.throw) for o in options)


@pytest.mark.parametrize(
    ("game", "rules", "turn"),
    [
        ("pig", {"target": 20}, lambda r: PigTurn(score=9, best_rival=25, total=16, rules=r)),
        (
            "pig",
            {"target": 20, "catch_up": "equal_turns"},
            lambda r: PigTurn(best_rival=25, total=8, rules=r),
        ),
        ("pig", {"target": 20, "head_start": 3}, lambda r: PigTurn(seat=2, total=8, rules=r)),
        (
            "basic_dice",
            {},
            lambda r: BasicDiceTurn(dice=[5, 1, 5, 2, 3], best_count=3, best_face=4, best_rolls=2),
        ),
    ],
)
def test_advise_derives_the_same(game, rules, turn):
    """It refuses a field that does not follow from the others."""
    from simulator.engine.heartbeat import unwatched
    from simulator.exact.advice import advise
    from simulator.games import GAMES
    from simulator.planning.house_rules import Rulebook, as_typed

    turn = turn(rules)
    fields = {name: as_typed(getattr(turn, name)) for name in public_fields(turn)}
    fields |= {"rivals": str(turn.rivals[0])} if game == "pig" else {}
    assert advise(Rulebook(GAMES[game]).rules(rules), fields, unwatched())


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: PigTurn(turn_total=3), "`turn_total` is not a field"),
        (lambda: PigTurn(score=-1), "`score` must be a whole number"),
        (lambda: PigTurn(score=2.5), "`score` must be a whole number"),
        (lambda: PigTurn(best_rival=10, chasing=True), "make `chasing` False, not True"),
        (lambda: PigTurn(best_rival=10, rivals=[20]), "make `best_rival` 20"),
        (lambda: PigTurn(players=3, rivals=[20]), "make `rivals`"),
        (lambda: PigTurn(rivals=5), "must be a list"),
        (lambda: PigTurn(history=[(1, 2, "bank", 3, 3)]), "Did you mean `banked`"),
        (lambda: GreedyTurn(total=300, dice_left=8), "from 0 to 5"),
        (lambda: PigTurn(throw=(1, 7)), "cannot show"),
        (lambda: PigTurn(rules={"targt": 5}), "Did you mean `target`"),
        (lambda: PigTurn(rules={"catch_up": "chace"}), "Did you mean `chase`"),
        (lambda: BasicDiceTurn(dice=(1, 2)), "five dice"),
        (lambda: BasicDiceTurn(dice=(1, 2, 2, 4, 5), count=2), "make `count` 3"),
    ],
)
def test_a_position_that_makes_no_sense_is_refused(build, words):
    with pytest.raises(InputError, match=words):
        build()
