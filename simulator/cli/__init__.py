"""The `simulate` command. Each command imports what it needs when it runs, to start quickly."""

import atexit
import gc
import os
import signal
import sys

from simulator.errors import InputError, RunError
from simulator.workers.spawning import start_early, stop_unused

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
_WITH_WORKERS = {"run", "duel", "tune", "balance", "solve", "exact", "advise", "turn"}


def main() -> None:
    # Importing is most of a short run. Idle threads and hunts for garbage add a third to it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for name in ("SIGTERM", "SIGBREAK"):  # the second is Ctrl-Break, on Windows
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        if _WITH_WORKERS.intersection(sys.argv[1:2]):
            start_early()
        from simulator.cli.app import app

        app()
    except (InputError, RunError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else FAILED)
    except MemoryError:
        print("Error: there is not enough memory.", file=sys.stderr)
        sys.exit(FAILED)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        stop_unused()
