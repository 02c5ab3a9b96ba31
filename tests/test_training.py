"""`simulator.env`: its games are a run's, it suits both libraries, and a policy can be entered."""

import copy
import gc
import inspect
import pickle
import random
import runpy
import shutil
import subprocess
import sys
import weakref
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test
from support import bot_source, deciding, play

import simulator
from simulator import InputError, PigStrategy, RaceGame, RunError
from simulator.games import GAMES

EXAMPLES = Path(__file__).parent.parent / "docs" / "examples"
SHORT = {"preset": "classic", "target": 20}
QUIETLY = {"workers": 0, "quiet": True}


def example(file):
    members = runpy.run_path(str(EXAMPLES / f"{file}.py"))
    return members[file.title().replace("_", "")]


def whim(observation):
    """Goes by every number, so that the same play means the same observations."""
    legal = observation["action_mask"].nonzero()[0]
    return legal[zlib.crc32(observation["observation"].tobytes()) // 7 % len(legal)]


def until_ten(observation):
    _, total, _, would_lead = observation["observation"][:4]
    return total < 10 and not would_lead


def one_seat(env, policy=whim, seed=None):
    """The last step of a game."""
    step = env.reset(seed=seed)[0], 0, False, False
    while not (step[2] or step[3]):
        assert step[0] in env.observation_space and step[1] == 0
        step = env.step(policy(step[0]))
    return step


def every_seat(env, policy=whim):
    """Plays on, and gives each seat's reward, whether it was truncated, and its info."""
    ends = {}
    for agent in env.agent_iter():
        observation, reward, terminated, truncated, info = env.last()
        if terminated or truncated:
            ends[agent] = reward, truncated, info
        env.step(None if agent in ends else policy(observation))
    return [ends[agent] for agent in env.possible_agents]


def recorded(game, strategies, **keys):
    run = play(game, strategies, seed=7, games=12, record_games=True, out="out", **keys)
    return run.games.collect().sort("game").to_dicts()


def end_of(row, seat):
    info = {key: row.get(f"{key}_{seat}") for key in ("place", "score")}
    return info["place"] == 1, {key: value for key, value in info.items() if value is not None}


TABLES = [
    ("greedy", 3, {"target": 1500}, "keep_few"),
    ("pig", 2, None, "coin_flip"),
    ("pig", 4, {"handicap": "underdog", "head_start": 3}, "keep_pace"),
    ("pig", 2, {**SHORT, "finish": "exact"}, "hold_at"),
    ("pig", 2, SHORT, "optimal"),
    ("big_pig", 8, {"rounds": 3, "catch_up": "none"}, "hold_at"),
    ("farkle", 2, {"target": 2000}, "best_average"),
    ("farkle", 2, {"preset": "zilch", "target": 2000}, "bank_at"),
    ("hog", 3, {"preset": "classroom"}, "take_bacon"),
    ("zombie_dice", 3, None, "by_lives_left"),
    ("basic_dice", 2, None, "go_high"),
    ("basic_dice", 5, {"ties": "first", "max_rolls": 4}, "stand_on"),
    ("basic_dice", 3, {"max_rolls": 1}, "stand_on"),
    ("reroll_pig", 2, {"target": 40}, "hold_at"),
    ("midnight", 3, None, "hold_at"),
    ("piggyback_farkle", 2, {"target": 2000, "largest_pot": 400}, "bank_at"),
]


@pytest.mark.slow_cases
@pytest.mark.parametrize(("game", "players", "rules", "rival"), TABLES)
def test_its_games_are_those_of_a_run(folder, game, players, rules, rival):
    game = game if game in GAMES else example(game)
    keys = {"players": players, "rules": rules, "no_compile": True}

    env = simulator.env(game, players, rules)
    for row in recorded(game, [env.entrant(whim)], **keys):
        env.reset(seed=7 if row["game"] == 1 else None)
        ends = [(reward, info) for reward, _, info in every_seat(env)]
        assert ends == [end_of(row, seat + 1) for seat in range(players)]

    env = simulator.env(game, players, rules, rival)
    for row in recorded(game, [env.entrant(whim)], against=rival, **keys):
        _, reward, _, _, info = one_seat(env, seed=7 if row["game"] == 1 else None)
        del info["action_mask"]
        seat = next(n for n in range(1, players + 1) if row[f"strategy_{n}"] == "whim")
        assert (reward, info) == end_of(row, seat)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.slow_cases
@pytest.mark.parametrize("game", ["farkle", *sorted(GAMES.keys() - {"farkle"}), "reroll_pig"])
def test_it_passes_the_tests_of_both_libraries(game):
    rival = GAMES[game].reference_bot if game in GAMES else "hold_at"
    game = game if game in GAMES else example(game)
    api_test(simulator.env(game, 3), 300)
    seed_test(lambda: simulator.env(game), 100)
    check_env(simulator.env(game, against=rival))


class ByName(simulator.RaceStrategy):
    """Does as `whim` would, by the manual's words alone."""

    def should_roll(self, turn):
        return self.act(turn, "should_roll", (False, True))

    def keep(self, turn, options):
        return self.act(turn, "keep", options)

    def choose(self, turn, choices):
        return self.act(turn, "choose", choices)

    def act(self, turn, method, answers):
        numbers = np.array([self.field(turn, *name.split(".")) for name in self.fields], np.int64)
        mask = np.array([one == method and answer in answers for one, answer in self.actions])
        return self.actions[whim({"observation": numbers, "action_mask": mask})][1]

    def field(self, turn, name, part=None, kind=None):
        value = getattr(turn, name)
        if part is not None:
            value = value[int(part)] if name == "rivals" else getattr(value, part)
        return value.count(kind) if kind else value * (value != 2**31 - 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "rules"),
    [("greedy", {"bust_limit": 3}), ("hog", {"preset": "classroom"}), ("zombie_dice", None)],
)
def test_fields_and_actions_mean_what_they_say(folder, game, rules):
    env, bot = simulator.env(game, 3, rules), ByName()
    bot.fields, bot.actions = env.fields, env.actions
    for row in recorded(game, [bot], players=3, rules=rules, no_compile=True):
        env.reset(seed=7 if row["game"] == 1 else None)
        assert [info for _, _, info in every_seat(env)] == [end_of(row, n)[1] for n in (1, 2, 3)]


def test_the_layout_stays_as_policies_were_trained_on():
    race = "score total best_rival would_lead chasing seat dice_left need"
    assert " ".join(simulator.env("pig").fields) == race
    hog = simulator.env("hog", 3, {"free_bacon": True, "max_dice": 2, "bust_limit": 2, "rounds": 3})
    rest = "busts turn_number rivals.0 rivals.1 state.bacon state.dice state.sides"
    assert " ".join(hog.fields) == f"{race} {rest}"
    assert [answer for _, answer in hog.actions] == [False, True, 0, 1, 2]
    keeps = [option for _, option in simulator.env("greedy").actions[2:]]
    assert keeps == sorted(keeps) and len(keeps) == 53


@pytest.mark.slow
@pytest.mark.parametrize("game", ["midnight", "zombie_dice"])
def test_no_two_states_look_alike(game):
    sitting = simulator.env(game if game in GAMES else example(game))._sitting
    (_, rows), states = sitting.layout._states[0], sitting.setting.rules._throws.states
    assert len(set(rows)) == len(set(states))


def test_a_game_that_never_ends_is_truncated():
    class Reckless(PigStrategy):
        def should_roll(self, turn):
            return True

    env = simulator.env("pig")
    env.reset(seed=1)
    assert every_seat(env, lambda _: 1) == [(0, True, {"score": 0})] * 2
    assert one_seat(simulator.env("pig", against=Reckless), lambda _: 1, 1)[1:4] == (0, False, True)


@pytest.mark.parametrize("action", [0, 99, -1, None, "roll", 1.5, np.array([2, 3])])
def test_an_illegal_action_is_refused_and_the_game_waits(action):
    env, other = simulator.env("hog"), simulator.env("hog")
    env.reset(seed=1)
    other.reset(seed=1)
    with pytest.raises(InputError, match="`action_mask` allows: 2, 3, 4"):
        env.step(action)
    assert every_seat(env) == every_seat(other)


def test_in_gymnasium_a_masked_action_loses_the_game():
    env = simulator.env("hog", against="throw_dice")
    env.reset(seed=1)
    with pytest.raises(InputError, match="returned 99"):
        env.step(99)
    with pytest.warns(UserWarning, match="that game is lost"):
        assert env.step(0)[1:4] == (0, True, False)
    with pytest.raises(InputError, match="Call `reset`"):
        env.step(2)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: simulator.env("pgi"), "`pig`"),
        (lambda: simulator.env("pig", 9), "from 2 to 8"),
        (lambda: simulator.env("pig", [2, 3]), "from 2 to 8"),
        (lambda: simulator.env("pig", rules={"targte": 5}), "`target`"),
        (lambda: simulator.env("pig", 3, {"head_start": [0, 4]}), "head_start"),
        (lambda: simulator.env("pig", against="hold_ta"), "`hold_at`"),
        (lambda: simulator.env("pig", against=whim), "`env.entrant"),
        (lambda: simulator.env("pig").reset(seed=-1), "`seed` must be"),
        (lambda: simulator.env("pig").step(0), "Call `reset`"),
        (lambda: simulator.env("pig").last(), "Call `reset`"),
        (lambda: simulator.env("pig").observe("player_0"), "Call `reset`"),
        (lambda: simulator.env("pig").observe("player_2"), "`player_1`"),
        (lambda: simulator.env("pig").entrant({}), "must be a function"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_it_needs_its_extra_only_when_it_is_called():
    code = (
        "import sys; sys.modules.update(gymnasium=None, pettingzoo=None, greenlet=None)\n"
        "from simulator import *\nenv('pig')"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "InputError" in done.stderr and "its `env` extra" in done.stderr


def test_a_game_in_play_can_be_copied_or_moved_to_another_thread():
    env = simulator.env("greedy", rules={"target": 1500})
    copy.deepcopy(env).reset()
    env.reset(seed=1)
    env.reset()
    for _ in range(9):
        env.step(whim(env.last()[0]))
    twins = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    with ThreadPoolExecutor(1) as pool:
        ends = pool.submit(every_seat, env).result()
    assert list(map(every_seat, twins)) == [ends, ends]


def test_an_abandoned_game_is_freed():
    env = simulator.env("pig", against="hold_at")
    env.reset(seed=1)
    host = weakref.ref(env._sitting._host)
    del env
    gc.collect()
    assert host() is None


@pytest.mark.slow
def test_a_rival_with_chance_and_state_plays_as_in_a_run_and_spares_the_learners_chance(write):
    body = """
        def prepare(self, rules, players):
            self.seen = numpy.zeros(1000)
        def should_roll(self, turn):
            self.seen[turn.total] += random.random() + numpy.random.random()
            return bool(self.seen[turn.total] < 1.5 and not turn.would_lead)
    """
    write("strategies/moody.py", bot_source("Moody", body, "import random, numpy"))
    env = simulator.env("pig", 3, SHORT, "moody")
    rows = recorded("pig", [env.entrant(whim)], against="moody", players=3, rules=SHORT)
    before = random.getstate(), np.random.get_state()[1].tolist()
    for row in rows:
        info = one_seat(env, seed=7 if row["game"] == 1 else None)[4]
        seat = next(n for n in (1, 2, 3) if row[f"strategy_{n}"] == "whim")
        assert (info["place"], info["score"]) == (row[f"place_{seat}"], row[f"score_{seat}"])
    assert before == (random.getstate(), np.random.get_state()[1].tolist())


def test_a_rival_that_fails_is_named_with_its_line(write):
    write("strategies/broken.py", deciding("Broken", "1 / 0"))
    with pytest.raises(RunError, match=r"broken failed: .*broken.py, line 5: ZeroDivisionError"):
        one_seat(simulator.env("pig", against="broken"), seed=1)


def test_a_policy_has_the_exact_chances_of_the_bot_that_it_copies():
    policy = simulator.env("pig", rules=SHORT).entrant(until_ten)
    ours, theirs = (
        simulator.odds("pig", bot, "hold_at(6)", rules=SHORT, **QUIETLY).win_rate
        for bot in (policy, "hold_at(10)")
    )
    assert ours == pytest.approx(theirs, abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("greedy", {"target": 150, "entry": 0, "catch_up": "none"}),
        ("hog", {"preset": "classroom", "target": 20}),
        ("reroll_pig", {"target": 6}),
        ("pig", {**SHORT, "target": 8, "bust_limit": 2, "bust_penalty": 3}),
        ("basic_dice", None),
    ],
)
def test_exact_agrees_with_play_for_a_policy_that_reads_everything(game, rules):
    rival = GAMES[game].reference_bot if game in GAMES else "hold_at(5)"
    game = game if game in GAMES else example(game)
    bot = simulator.env(game, rules=rules).entrant(whim)
    chance = simulator.odds(game, bot, rival, rules=rules, **QUIETLY).win_rate
    run = play(game, [bot, rival], rules=rules, games=40_000)
    assert run.standings.filter(strategy="whim")["win_rate"][0] == pytest.approx(chance, abs=0.01)


def test_exact_refuses_a_policy_that_explores():
    bot = simulator.env("pig", rules=SHORT).entrant(lambda _: random.randrange(2))
    with pytest.raises(InputError, match="draws random numbers"):
        simulator.odds("pig", bot, "hold_at", rules=SHORT, **QUIETLY)


@pytest.mark.parametrize(
    ("trained", "policy", "words"),
    [
        (("pig", 2, SHORT), whim, "other dice or other scoring"),
        (("pig", 3), whim, "for 3 players, not for 2"),
        (("pig",), lambda _: 5, "returned 5, but must return an action"),
    ],
)
def test_a_policy_that_does_not_fit_is_a_fault(trained, policy, words):
    with pytest.raises(RunError, match=words):
        play("pig", [simulator.env(*trained).entrant(policy), "hold_at"], no_compile=True)


class Sevens(RaceGame):
    dice, target = 2, 40

    def score(self, throw):
        return 0 if sum(throw) == 7 else sum(throw)


@pytest.mark.slow
def test_a_policy_in_a_file_plays_a_game_of_ones_own_and_its_edited_data_is_seen(write, simulate):
    game = "from simulator import RaceGame\n" + inspect.getsource(Sevens)
    write("strategies/sevens.py", game)
    write(
        "strategies/trained.py",
        """
        from pathlib import Path
        import simulator
        from sevens import Sevens

        LIMIT = int(Path(__file__).with_name("limit.txt").read_text())

        def policy(observation):
            _, total, _, would_lead = observation["observation"][:4]
            return total < LIMIT and not would_lead

        class Trained(simulator.env(Sevens).entrant(policy)):
            pass
        """,
    )
    write("config.yaml", "{game: sevens, strategies: [trained, hold_at(20)], games: 500, seed: 1}")
    for limit in 10, 30:
        write("strategies/limit.txt", str(limit))
        simulate("run", "config.yaml", "--out", "out", "--workers", "1")
        same = play(Sevens, [f"hold_at({limit})", "hold_at(20)"], games=500)
        assert simulator.load("out").standings["win_rate"].equals(same.standings["win_rate"])
    shutil.rmtree("strategies")
    assert "trained" in simulate("replay", "out", "1").stdout
