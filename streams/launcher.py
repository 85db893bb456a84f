"""The one way to start a child process and talk to it. Both ends are here.

`ChildProcess("a.module", x, y)` starts Python, which calls that module's `serve(parent, x, y)`. Messages are lists of
values in the `wire` format. They travel through the child's own input and output pipes, which no other program can
open. The child ends when `serve` returns or when its input closes, so it does not outlive a parent that is killed.

This module does not import numpy, so that a child which needs none stays small.
"""

import faulthandler
import importlib
import os
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress
from queue import Full, Queue
from typing import IO, Any

from . import wire

# Long enough to disconnect an armband. libfreenect2 may take 4 s to close on macOS, and is killed instead.
CLOSE_WITHIN_S = 0.5
# A child that is stuck holding the interpreter's lock cannot see its parent go, so it ends itself after this.
STUCK_AFTER_S = 60.0
# One whole depth frame, so that it crosses in one read. Only Linux lets us choose.
PIPE_BYTES = 1 << 19
# A third of an ordinary thread's share. At 10, two busy programs a core would leave no camera frame in time.
NICENESS = 5


class _Sender:
    def __init__(self, pipe: IO[bytes]) -> None:
        self._outgoing, self._writing = pipe, threading.Lock()

    def send(self, *message: Any) -> None:
        """Waits while the pipe is full, so the engine's thread must not call it. If the other end has gone, the
        message is dropped, and `messages` ends."""
        data = wire.encode(message)
        with self._writing, suppress(OSError, ValueError):
            self._outgoing.write(data)
            self._outgoing.flush()


class ChildProcess(_Sender):
    """The parent's end. The child has `close_within_s` to tidy up after `close`, or after the parent's death.

    `label` only tells children apart in a list of processes.
    """

    def __init__(
        self,
        module: str,
        *args: Any,
        label: str = "",
        low_priority: bool = False,
        close_within_s: float = CLOSE_WITHIN_S,
    ) -> None:
        self._process = process = subprocess.Popen(
            # -P keeps files in the working folder from being imported in place of a library.
            [sys.executable, "-P", "-m", __name__, module, label],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pipesize=PIPE_BYTES,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYTHONIOENCODING": "utf-8"},
            # Ctrl+C is for the parent, which then closes its children in order.
            # Not a new session, which Linux would schedule as an equal whatever its priority.
            process_group=0 if os.name == "posix" else None,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert process.stdin and process.stdout
        super().__init__(process.stdin)
        self._incoming, self._close_within_s, self._last_line = process.stdout, close_within_s, (0.0, "")
        self._error_reader = threading.Thread(target=self._keep_last_line, args=(process.stderr,), daemon=True)
        self._error_reader.start()
        self.send(args, low_priority, close_within_s)  # Any user can read a command line, and these may be passwords.

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def messages(self, kinds: Any = None) -> Iterator[list[Any]]:
        """Until the child ends. Call it once. `kinds` is the union of the dataclasses that the messages may hold."""
        with self._incoming:
            yield from iter(lambda: wire.read(self._incoming, kinds), None)

    def last_words(self) -> str:
        """Once `messages` has ended: the exit status, and the last error line if the child wrote it just before."""
        code = self._process.wait()
        self._error_reader.join(0.5)
        how, (written_s, line) = f"signal {-code}" if code < 0 else f"exit status {code}", self._last_line
        return f"{how}: {line}" if line and time.monotonic() - written_s < 1 else how

    def close(self) -> None:
        """Ask the child to end, and kill it if it does not."""
        self._close_input()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(self._close_within_s)
        self.kill()

    def kill(self) -> None:
        # In a Windows venv this kills a launcher, and Windows then ends the real Python with it.
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):  # A process in a stuck USB call cannot die until the call returns.
            self._process.wait(CLOSE_WITHIN_S)
        self._close_input()

    def _close_input(self) -> None:
        if self._writing.acquire(timeout=CLOSE_WITHIN_S):  # A sender holds it while a stuck child's pipe is full.
            with suppress(OSError):
                self._outgoing.close()
            self._writing.release()

    def _keep_last_line(self, pipe: IO[bytes]) -> None:
        with pipe:
            for line in filter(bytes.strip, iter(lambda: pipe.readline(1000), b"")):
                self._last_line = time.monotonic(), line.decode(errors="replace").strip()


class Parent(_Sender):
    """The child's end. `gone` is set when the parent has closed the child or has died."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], close_within_s: float) -> None:
        super().__init__(outgoing)
        self.gone, self._received = threading.Event(), Queue[wire.Packet | None](maxsize=8)
        threading.Thread(target=self._receive, args=(incoming, close_within_s), daemon=True).start()

    def messages(self, kinds: Any = None) -> Iterator[list[Any]]:
        """Until the parent has gone. `kinds` is the union of the dataclasses that the messages may hold."""
        return (wire.decode(packet, kinds) for packet in iter(self._received.get, None))

    def _receive(self, pipe: IO[bytes], close_within_s: float) -> None:
        with suppress(Full):  # A child that takes no messages could not see its parent go.
            while packet := wire.read_packet(pipe):
                self._received.put(packet, timeout=STUCK_AFTER_S)
        self.gone.set()
        threading.Timer(close_within_s, os._exit, [0]).start()
        self._received.put(None)


def lower_priority() -> None:
    """On Linux for this thread and those that it starts; elsewhere for the whole process."""
    if sys.platform == "win32":
        import ctypes

        below_normal = 0x4000
        ctypes.windll.kernel32.SetPriorityClass(ctypes.c_void_p(-1), below_normal)
    else:
        os.nice(NICENESS)


def _exit_when_stuck() -> None:
    while True:
        faulthandler.dump_traceback_later(STUCK_AFTER_S, exit=True)
        time.sleep(STUCK_AFTER_S / 4)


def _run_child(module: str) -> None:
    # The pipes move off the standard streams before any library is loaded. Libraries print, from Python and from C.
    # And on Windows, importing numpy hangs while another thread waits on standard input (numpy issue 24290).
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for standard in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    args, low_priority, close_within_s = wire.read(incoming) or sys.exit()
    if low_priority:
        lower_priority()
    parent = Parent(incoming, outgoing, close_within_s)
    threading.Thread(target=_exit_when_stuck, daemon=True).start()
    # A library's own threads and finalisers could hold up an ordinary exit.
    try:
        importlib.import_module(module).serve(parent, *args)
        os._exit(0)
    except BaseException as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        text = f"\n{type(error).__name__}: {' '.join(str(error).split())[:600]}, at {place.filename}:{place.lineno}"
        print(text, file=sys.stderr, flush=True)
    finally:
        os._exit(1)


if __name__ == "__main__":
    _run_child(sys.argv[1])
