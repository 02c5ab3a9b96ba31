"""Generated bots: compiled, each gives Python's answers and comes to Python's state, or gives up.

For a long run, set FUZZ_PROGRAMS, and FUZZ_SEED for other programs.
"""

import ctypes
import math
import os
import runpy
from collections import Counter

import numpy as np
import pytest
from grammar import GAME_FORMS, Writer
from hypothesis import HealthCheck, Phase, given, note, seed, settings
from hypothesis import strategies as st

from simulator.bots.compiled import CompiledBot
from simulator.bots.muting import muted
from simulator.bots.players import FAILED, NEW_GAME, PythonPlayer
from simulator.compiler.values import Uncompilable
from simulator.config.house_rules import Rulebook
from simulator.games import GAMES
from simulator.games.turn import first_draw, new_position

PROGRAMS = int(os.environ.get("FUZZ_PROGRAMS", "20"))
SEED = int(os.environ.get("FUZZ_SEED", "0"))
RULES = {game: Rulebook(GAMES[game]).rules({}) for game in GAME_FORMS}
Call = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 3)


def place_at_random(position, rules, players, chance):
    position.players, position.rolls = players, chance.randint(1, 6)
    position._address, position._luck_low = chance.getrandbits(20), chance.getrandbits(32)
    if hasattr(position, "_dice"):
        position._dice = sum(chance.randint(1, 6) << 4 * place for place in range(5))
        position.count, position.face = chance.randint(1, 5), chance.randint(2, 6)
        position.best_count, position.best_face = chance.randint(0, 5), chance.randint(2, 6)
        return
    scores = [chance.choice([0, 1, chance.randrange(120)]) for _ in range(players + 2)]
    position.total, position.score, position.need, *rivals = scores
    position._rivals[: players - 1], position.best_rival = rivals, max(rivals)
    position.chasing, position.would_lead = chance.random() < 0.3, chance.random() < 0.3
    position._offer = chance.randrange(2, len(rules._throws.options))


def exactly(value):
    """Tells 1 from 1.0 and True, and 0.0 from -0.0."""
    if isinstance(value, list | np.ndarray):
        return list(map(exactly, value))
    is_real = isinstance(value, float | np.floating)
    return type(value), (float(value).hex() if is_real and not math.isnan(value) else str(value))


def state_of(bot, read):
    """All that the generated code can change. `read` gives what a holder has under a name."""
    names = "count level last later mood flag sights seen items steps rows reals wholes grid"
    places = [(bot, name) for name in names.split()]
    places += [(bot.inner, "level"), (bot.inner, "calls"), (bot.slotted, "level")]
    places += [(bot.tally, key) for key in bot.tally]
    return [(name, exactly(read(holder, name))) for holder, name in places]


def in_python(holder, name):
    return holder[name] if isinstance(holder, dict) else getattr(holder, name, "unset")


def compiled_state(player):
    context, words = player.bot._context, player._state

    def number(tag, bits):
        return "unset" if tag == 4 else context.python._untagged(int(tag), int(bits))

    def read(holder, name):
        first, block = in_python(holder, name), context.block
        if (id(holder), name) in block.written:
            return number(*words[block._offsets[id(holder), name] // 8 :][:2])
        if id(first) not in block.written:
            return first
        like = context.tables[id(first)].array
        array = np.ndarray(like.shape, like.dtype, words, block._offsets[id(first)])
        if isinstance(first, np.ndarray):
            return array
        return np.frompyfunc(number, 2, 1)(array["tag"], array["bits"])

    return state_of(player.bot._bot, read)


def hold_to_python(bot, game, players, chance, tally):
    rules = RULES[game]
    bot.prepare(rules, players)
    try:
        compiled = CompiledBot(bot, rules, players, lambda: None).player()
    except Uncompilable as refusal:
        if refusal.__cause__:  # the compiler itself has failed
            raise
        assert refusal.line > 1
        tally["refused"] += 1
        tally[str(refusal)] += 1
        return
    position = new_position(GAMES[game].turn, rules)
    python = PythonPlayer(bot, rules, position, trusting=False)

    def ask_compiled(question):
        address, state = compiled.calls[question].tolist()
        return Call(address)(state, ctypes.addressof(position))

    for _ in range(8):
        python.answer[NEW_GAME]()
        if compiled.bot.keeps_state:
            ask_compiled(NEW_GAME)
        for question in chance.choices(list(compiled.bot.addresses), k=6):
            place_at_random(position, rules, players, chance)
            position._draws = first_draw(question)
            expected, answer = python.answer[question](), ask_compiled(question)
            if answer < 0:
                tally["raised" if expected == FAILED else "gave up"] += 1
                tally[
                    "XX"
                    + compiled.bot.why_failed(answer).reason[:40]
                    + type(python.error).__name__ * (expected == FAILED)
                ] += 1
                break
            assert answer == expected, repr(python.error)
            assert compiled_state(compiled) == state_of(python.fresh.bot, in_python)
            tally["agreed"] += 1


@pytest.mark.filterwarnings("ignore")
def test_generated_bots_mean_what_python_means(tmp_path):
    tally = Counter()

    @seed(SEED)
    @settings(
        max_examples=PROGRAMS,
        derandomize=False,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.sampled_from(list(GAME_FORMS)), st.integers(2, 4), st.randoms(use_true_random=True))
    def check(game, players, chance):
        tally["programs"] += 1
        file = tmp_path / f"bot_{tally['programs']}.py"
        note(f"{file}, at a table of {players}")
        file.write_text(Writer(game, chance.choice).bot(), encoding="utf-8")
        hold_to_python(runpy.run_path(str(file))["Bot"](), game, players, chance, tally)

    with muted():
        check()
    print(tally)
    assert tally["refused"] < tally["programs"] / 10
    assert tally["agreed"] > 15 * tally["programs"]
    assert tally["gave up"] < tally["agreed"] / 10
