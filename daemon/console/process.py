"""A module of ours run in a child process, where its work cannot hold the engine's interpreter. Both ends are here."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ...drivers.child import PIPE_BYTES
from ...streams import wire
from ...streams.samples import Input


class _Pipes:
    def __init__(self, incoming: Any, outgoing: Any) -> None:
        self._incoming, self._outgoing, self._writing = incoming, outgoing, threading.Lock()

    def send(self, *message: Any) -> None:
        """Waits while the pipe is full. That the other end has gone is learnt from `messages`."""
        data = wire.encode(message)
        with self._writing, suppress(OSError, ValueError):
            self._outgoing.write(data)
            self._outgoing.flush()

    def messages(self) -> Iterator[list[Any]]:
        with self._incoming:
            while (message := wire.read(self._incoming, Input)) is not None:
                yield message


class ChildProcess(_Pipes):
    def __init__(self, module: str, descriptors: Sequence[int] = ()) -> None:
        self._process = subprocess.Popen(
            # -P keeps files in the working folder from being imported in place of a library.
            [sys.executable, "-P", "-m", f"{__package__}.{module}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pipesize=PIPE_BYTES,
            pass_fds=descriptors,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            process_group=0 if os.name == "posix" else None,  # Ctrl-C is for the daemon.
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.pid = self._process.pid
        super().__init__(self._process.stdout, self._process.stdin)

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        with self._writing, suppress(OSError):
            self._outgoing.close()


class Parent(_Pipes):
    """The child's end. Its messages stop when the daemon does, however that dies."""

    def __init__(self) -> None:
        # Libraries print, from Python and from C, so the messages get a descriptor of their own.
        super().__init__(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
