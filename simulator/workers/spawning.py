"""Start a worker process. This imports little, so that one can start while its parent does."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

HEARTBEAT_BYTES = 1024  # the room for it, ahead of a worker's last words
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
# Everywhere alike, a bot's sets of text are in one order, and it can print anything.
_ALIKE = {"PYTHONHASHSEED": "0", "PYTHONIOENCODING": "utf-8:replace"}
# Importing and compiling make many objects, and little garbage.
_MAIN = "import gc; gc.set_threshold(50_000); from simulator.workers.child import main; main()"
_early: list["Process"] = []


class Process(subprocess.Popen[bytes]):
    def __init__(self) -> None:
        self.last_words = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.last_words.write(bytes(HEARTBEAT_BYTES))
        search_path = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
        super().__init__(
            [sys.executable, "-Pc", _MAIN],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.last_words,
            env=_ONE_THREAD | os.environ | _ALIKE | {"PYTHONPATH": search_path},
            # Away from the terminal, on POSIX and on Windows: Ctrl-C is for the parent to handle.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def stop(self) -> None:
        if sys.platform == "win32":
            self.kill()
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
        self.wait()


def start_early() -> None:
    _early.append(Process())


def next_process() -> Process:
    with suppress(IndexError):
        return _early.pop()
    return Process()


def stop_unused() -> None:
    while _early:
        with _early.pop() as process, process.last_words:
            process.stop()
