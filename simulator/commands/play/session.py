"""Seat a person with bots, and show them the game as it goes."""

import re
import shutil
import sys
import textwrap
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from simulator.commands.arguments import match_of
from simulator.commands.coach import Coaching, coaching_for
from simulator.commands.play.asking import BANK, ROLL, Person, typed
from simulator.commands.progress import Notices
from simulator.commands.replay import failure_in, told
from simulator.commands.solve_text import share_bar
from simulator.common.words import counted, listed
from simulator.engine.setting import Setting
from simulator.errors import InputError, RunError
from simulator.exact.phrases import COACH, tally_of
from simulator.games.basic_dice_hands import KEEP_ALL
from simulator.games.board import MAX_PLAYERS
from simulator.games.throws import Throws
from simulator.planning.house_rules import as_typed
from simulator.report.notation import ORDINALS
from simulator.report.rule_words import ending
from simulator.workers.jobs import Failed, PlayOn, Prompt
from simulator.workers.pool import Pool

_PAUSE = 0.15  # seconds for each line, so that a rival's turn can be followed
_LONGEST_WAIT = 2.5


def play_against(
    game: str,
    rivals: Sequence[str],
    rules: Mapping[str, Any],
    load: Sequence[Path] | None,
    seed: str | None,
    coach: bool,
) -> None:
    if len(rivals) >= MAX_PLAYERS:
        raise InputError(f"a table seats {MAX_PLAYERS}. Name at most {MAX_PLAYERS - 1} rivals.")
    players = 1 + max(len(rivals), 1)
    with match_of(game, rules, load, Notices(), workers=1, players=players, seed=seed) as match:
        bots = [match.sound_bot(rival) for rival in rivals or [match.game.reference_bot]]
        setting = match.setting()
        coaching = coaching_for(setting, match.pool, share_bar) if coach else Coaching()
        for line in _welcome(setting, rules, coaching):
            print(textwrap.fill(line, shutil.get_terminal_size().columns) if _is_live() else line)
        print()
        recipes, names = [None, *(b.recipe for b in bots)], ["you", *(b.name for b in bots)]
        try:
            _play_games(PlayOn(setting, recipes, names, 0, coach=coaching.is_possible), match.pool)
        except (EOFError, KeyboardInterrupt) as leaving:
            print("\nYou leave the table.")
            if isinstance(leaving, KeyboardInterrupt):
                raise


def _welcome(setting: Setting, typed_rules: Mapping[str, Any], coaching: Coaching) -> list[str]:
    game, rules = setting.game, setting.rules
    lines = [f"{game.title}, seed {setting.seed}. {game.summary}".strip()]
    if typed_rules:
        lines += ["House rules: " + ", ".join(f"{k}={as_typed(v)}" for k, v in typed_rules.items())]
    if game.is_race:
        lines.append(_goal(rules))
    if coaching.note:
        lines.append(coaching.note)
    keys = _race_keys(rules._throws) if game.is_race else ["r rolls", "s stands"]
    if coaching.is_possible:
        keys.append("h gives a hint")
    return [*lines, f"Keys: {listed([*keys, '? helps', 'q leaves'])}."]


def _goal(rules: Any) -> str:
    race = rules._race
    said = ending(rules.target, rules.finish, rules.catch_up, rules.catch, race.ties, race.rounds)
    return " ".join(said)


def _race_keys(throws: Throws) -> list[str]:
    may_bank = not (throws.must_roll | throws.is_end[throws.node]).all()
    keys = ["r rolls", "b banks"] if may_bank else []
    return [*keys, "an answer is typed as shown"] if throws.has_questions else keys


def _play_games(job: PlayOn, pool: Pool) -> None:
    """At a terminal there may be several, and the seats move round by one for each."""
    wins = 0
    while True:
        if _play_game(job, pool) == 1:
            wins += 1
        if job.game:
            print(f"You have won {wins} of {counted(job.game + 1, 'game')}.")
        if not (_is_live() and _wants_another()):
            return
        print()
        recipes, names = [*job.recipes[1:], job.recipes[0]], [*job.names[1:], job.names[0]]
        job = replace(job, recipes=recipes, names=names, game=job.game + 1)


def _wants_another() -> bool:
    while (line := typed("\nPlay again? (y)es or (n)o? ")) not in ("y", "yes", "n", "no"):
        pass
    return line.startswith("y")


def _play_game(job: PlayOn, pool: Pool) -> int:
    """The person's place."""
    is_race = job.setting.game.is_race
    person, losses = Person(is_race), []
    while True:
        story, result = told(job, pool)
        _show(story)
        if not isinstance(result, Prompt):
            break
        move = person.move(result)
        if result.decision.chances:
            print(COACH + result.decision.verdict(move))
            losses.append(result.decision.loss(move))
        answers: tuple[int, ...] = (move,)
        if not is_race:
            answers = (BANK,) if move == KEEP_ALL else (ROLL, move)
        job = replace(job, answers=result.answers + answers)
    if isinstance(result, Failed):
        raise RunError(failure_in(job.names, result))
    if result:
        print("\nYou win!" if result == 1 else f"\nYou come {ORDINALS[result - 1]}.")
    if losses:
        print(f"Your choices: {tally_of(losses)}.")
    return int(result)


def _show(story: str) -> None:
    # A choice may have cut a line in two.
    lines = re.sub(r"^[:,] (and )?", "  ", story.removeprefix("\n")).split("\n")
    for number, line in enumerate(lines):
        if number and _is_live():
            time.sleep(min(_PAUSE, _LONGEST_WAIT / len(lines)))
        is_new_turn = line.startswith("Turn ") and (not number or lines[number - 1])
        print(f"\n{line}" if is_new_turn else line, flush=True)


def _is_live() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
