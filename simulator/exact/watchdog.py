"""Calculate in a thread, so that a bot that hangs can be named and Ctrl-C is always heard."""

import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import TypeVar

from simulator.bots.faults import Fault, innermost
from simulator.errors import RunError
from simulator.exact.witness import Witness

T = TypeVar("T")
_LOOKS = 20  # for each timeout. Looks are counted, not seconds, so that a pause blames nobody


def watched(calculate: Callable[[], T], witnesses: Sequence[Witness], timeout: float) -> T:
    """`timeout` is the seconds that one decision may take."""
    result = Future[T]()

    def work() -> None:
        try:
            result.set_result(calculate())
        except BaseException as error:
            result.set_exception(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    before, looks = None, 0
    while not wait([result], timeout / _LOOKS).done:
        deciding = [
            (witness, int(witness.beats[0])) for witness in witnesses if witness.is_deciding
        ]
        before, looks = deciding, (looks + 1 if deciding and deciding == before else 0)
        if looks == _LOOKS:
            raise _too_slow(deciding[0][0], thread, timeout)
    return result.result()


def _too_slow(witness: Witness, thread: threading.Thread, timeout: float) -> RunError:
    frames = traceback.extract_stack(sys._current_frames().get(thread.ident or 0))
    place = innermost([(frame.filename, frame.lineno or 1) for frame in frames], witness.place)
    return witness.failure(Fault("timeout", f"one decision took over {timeout:g} s", *place))
