"""A worker ends when its pipe from the parent closes, whatever its bot is doing.

A bot stuck in native code may never let go of the interpreter, so the thread that reads the pipe
runs machine code, which needs no interpreter. A parent that is killed closes the pipe too.
"""

import ctypes
import os
import signal
import sys
import threading

from simulator.compiler.machine_code import addresses

# while (size = read(from, buffer)) != 0: write(to, buffer, size)
# raise(signal); end(who, how)
_RELAY = """
define void @relay(ptr %read, ptr %write, ptr %raise, ptr %end,
                   i32 %from, i32 %to, i32 %signal, i32 %who, i32 %how) nounwind {
  %buffer = alloca [2048 x i8]
  br label %wait
wait:
  %size = call i32 %read(i32 %from, ptr %buffer, i64 2048)
  switch i32 %size, label %pass [i32 -1, label %wait  i32 0, label %closed]
pass:
  %wide = zext i32 %size to i64
  call i32 %write(i32 %to, ptr %buffer, i64 %wide)
  br label %wait
closed:
  call i32 %raise(i32 %signal)
  call void %end(i32 %who, i32 %how)
  ret void
}
"""


def relayed(pipe: int, last_signal: int) -> int:
    """A file that gives what `pipe` does. When that closes, the signal is raised and all ends.

    So does any process that a bot started.
    """
    if sys.platform == "win32":
        _take_children_along()
        library, names, ending = ctypes.CDLL("ucrtbase"), "_read _write raise _exit", (1, 0)
    else:
        library, names = ctypes.CDLL(None), "read write raise kill"
        ending = -os.getpid(), signal.SIGKILL  # the group that this process leads
    (address,) = addresses(_RELAY, ["relay"], lambda: None)
    relay = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4, *[ctypes.c_int] * 5)(address)
    reading, writing = os.pipe()
    arguments = *(library[name] for name in names.split()), pipe, writing, last_signal, *ending
    threading.Thread(target=relay, args=arguments, daemon=True).start()
    return reading


if sys.platform == "win32":

    def _take_children_along() -> None:
        """Join a job whose processes are killed when its one handle closes, as this one ends."""
        kernel, extended_limits, kill_on_close = ctypes.WinDLL("kernel32"), 9, 0x2000
        limits = (ctypes.c_uint32 * 36)(0, 0, 0, 0, kill_on_close)
        job, this_process = (
            ctypes.c_void_p(kernel.CreateJobObjectW(None, None)),
            ctypes.c_void_p(-1),
        )
        kernel.SetInformationJobObject(job, extended_limits, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, this_process)
