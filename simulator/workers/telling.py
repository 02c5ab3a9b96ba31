"""Write the story of one game, with whatever its bots print."""

import io
import traceback
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from simulator.bots.faults import BotFailed, is_users
from simulator.engine.heartbeat import ENTRANT, PLAYING, Heartbeat, watching
from simulator.engine.narrator import Narrator
from simulator.workers.bot_cache import BotCache
from simulator.workers.jobs import PRINTED, Failed, Tell

_MOST_PRINTED = 200_000  # characters, with each line counted as at least `_LINE`
_LINE = 100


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


def tell(job: Tell, bots: BotCache, heartbeat: Heartbeat) -> Failed | None:
    with io.TextIOWrapper(job.story.open("wb", 0), "utf-8", "replace", write_through=True) as story:
        printed: Any = _Printed(story)
        with redirect_stdout(printed), redirect_stderr(printed):
            players = []
            for slot, recipe in job.everyone.items():
                heartbeat[ENTRANT] = slot
                try:
                    players.append(bots.in_python(job.setting, recipe, trusting=False))
                except BotFailed as failure:
                    return Failed(job.game, slot, failure.fault, in_play=False)
            story.write("\n" * bool(story.tell()))
            narrator = Narrator(job.setting, players, job.names, heartbeat, story.write)
            with watching(heartbeat, PLAYING):
                if narrator.narrate(job.game, bots.position(job.setting)):
                    return None
        slot = int(heartbeat[ENTRANT])
        story.write(_users_traceback(players[slot].error))
        return Failed(job.game, slot, players[slot].fault())


def _users_traceback(error: Any) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if is_users(f.filename)]
    return "\n\n" + "".join(traceback.format_list(frames)).rstrip() if frames else ""
