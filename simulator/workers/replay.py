"""Play games as Python for a narrator, and write their story, with whatever their bots print."""

import io
import os
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any

from simulator.bots.faults import BotFailed
from simulator.bots.ownership import is_users
from simulator.bots.players.player import PythonPlayer
from simulator.engine.heartbeat import ENTRANT, Heartbeat
from simulator.engine.narrator import Narrator
from simulator.exact.coach import coach_for
from simulator.workers.bot_cache import BotCache
from simulator.workers.handicap_watch import games_unchanged
from simulator.workers.jobs import (
    PRINTED,
    Failed,
    PlayOn,
    Prompt,
    Replay,
    Study,
    WatchHandicap,
    Weigh,
)
from simulator.workers.narrators import Commentator, Compere
from simulator.workers.studying import habits_of
from simulator.workers.weighing import lines_run

_MOST_PRINTED = 200_000  # characters, with each line counted as at least `_LINE`
_LINE = 100
Players = dict[int, PythonPlayer]


class _Printed(io.TextIOBase):
    """Sets each printed line apart from the story."""

    def __init__(self, story: Any) -> None:
        self._story, self._room, self._at_start = story, _MOST_PRINTED, True

    def write(self, text: str) -> int:
        for line in text[: max(self._room, 0)].splitlines(keepends=True):
            self._story.write(f"\n{PRINTED}" * self._at_start + line.rstrip("\n"))
            self._at_start = line.endswith("\n")
        self._room -= max(len(text), _LINE * text.count("\n"))
        return len(text)


class Teller:
    def __init__(self, bots: BotCache, heartbeat: Heartbeat) -> None:
        self._bots, self._heartbeat = bots, heartbeat
        self._coach = cache(lambda rules, solves: coach_for(rules, heartbeat, solves))
        # The game that waits for a person: what it is, its answers so far, and its bots.
        self._paused: tuple[Any, tuple[int, ...], Players] = None, (), {}

    def tell(self, job: Replay) -> Any:
        file = (job.story or Path(os.devnull)).open("wb", 0)
        with io.TextIOWrapper(file, "utf-8", "replace", "\n", write_through=True) as story:
            printed: Any = _Printed(story)
            with redirect_stdout(printed), redirect_stderr(printed):
                try:
                    players, heard = self._players(job)
                except BotFailed as failure:
                    slot = int(self._heartbeat[ENTRANT])
                    return Failed(job.game, slot, failure.fault, in_play=False)
                if story.tell():  # a bot has printed as it was prepared
                    story.write("\n")
                is_sound, result = self._play(job, players, heard, story.write)
            if is_sound:
                return result
            slot = int(self._heartbeat[ENTRANT])
            story.write(_users_traceback(players[slot].error))
            return Failed(job.game, slot, players[slot].fault())

    def _players(self, job: Replay) -> tuple[Players, int]:
        """By slot, and how many of the job's answers they have been through already."""
        game, answers, players = self._paused
        self._paused = None, (), {}
        if (
            isinstance(job, PlayOn)
            and game == _game(job)
            and job.answers[: len(answers)] == answers
        ):
            return players, len(answers)
        players, trusting = {}, isinstance(job, Study)  # which looks for leaks itself
        for slot, recipe in job.everyone.items():
            self._heartbeat[ENTRANT] = slot
            players[slot] = self._bots.in_python(job.setting, recipe, trusting)
        return players, 0

    def _play(
        self, job: Replay, players: Players, heard: int, write: Callable[[str], object]
    ) -> tuple[bool, Any]:
        """Whether no bot failed, and the job's result."""
        position, heartbeat = self._bots.position(job.setting), self._heartbeat
        if isinstance(job, WatchHandicap):
            return True, games_unchanged(job, players, heartbeat, position)
        coach = self._coach(job.setting.rules, job.coach)
        match job:
            case PlayOn():
                result = Compere(job, players, heartbeat, write, coach, heard).play_on(position)
                if isinstance(result, Prompt):
                    self._paused = _game(job), result.answers, players
                return result is not None, result
            case Study():
                habits = habits_of(job, players, heartbeat, coach, position)
                return habits is not None, habits
        if job.coach:
            narrator: Narrator = Commentator(job, players, heartbeat, write, coach)
        else:
            narrator = Narrator(job.setting, players, job.names, heartbeat, write)
        is_sound = narrator.narrate(job.game, position)
        if is_sound and isinstance(job, Weigh):  # played again, now that its caches are full
            again = Narrator(job.setting, players, job.names, heartbeat, write)
            return lines_run(lambda: again.narrate(job.game, position))
        return is_sound, is_sound and narrator.ending()


def _game(job: Replay) -> Any:
    return job.setting, job.recipes, job.game


def _users_traceback(error: Any) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if is_users(f.filename)]
    return "\n\n" + "".join(traceback.format_list(frames)).rstrip() if frames else ""
