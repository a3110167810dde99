"""Ending a run that does not answer SIGTERM or Ctrl-C, as when HDF5 loops for ever on a damaged file.

Python runs its signal handlers only between its own instructions, and a library that hangs may hold the interpreter's
lock, so no thread can help. But the interpreter's low-level handler still writes each signal to a pipe. A small process
reads that pipe. If it has not closed a few seconds after a signal, that process sends the signal again, since Python
misses one that comes just before a blocking read or within a finaliser. After as long again, it kills this one.
"""

import os
import signal
import sys

_GRACE_SECONDS = 3
_WATCH = f"""
import os, select, signal, sys, time
if first := os.read(0, 1):
    for number in first[0], signal.SIGKILL:
        deadline = time.monotonic() + {_GRACE_SECONDS}
        while select.select([0], [], [], max(deadline - time.monotonic(), 0))[0]:
            if not os.read(0, 1):
                sys.exit()
        if os.getppid() == int(sys.argv[1]):
            os.kill(os.getppid(), number)
"""


def start() -> None:
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    streams = [(os.POSIX_SPAWN_DUP2, reading, 0), (os.POSIX_SPAWN_CLOSE, 1), (os.POSIX_SPAWN_CLOSE, 2)]
    try:
        os.posix_spawn(
            sys.executable,
            [sys.executable, "-I", "-S", "-c", _WATCH, str(os.getpid())],
            os.environ,
            file_actions=streams,
            # Ctrl-C and schedulers signal the whole group of processes.
            setsigmask=(signal.SIGINT, signal.SIGTERM),
        )
    except OSError:  # At a limit of processes, the run goes unwatched.
        return
    finally:
        os.close(reading)
    signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
