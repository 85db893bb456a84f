"""A driver run in a process of its own, where a hang or a crash in native code can be ended and harms nothing else.

Each line on the child's input opens the device once, and the end of that input stops the child, so it does not outlive
a killed daemon. Each message on its output is a reading, or the text of a failure.
"""

import faulthandler
import importlib
import os
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import closing, suppress
from typing import IO, TYPE_CHECKING

from ..streams import wire
from ..streams.errors import DownbowError
from .driver import POLL_S, Depth, Driver, Measurement, Notice, Reading, Readings, Sight, explain
from .inbox import Inbox

if TYPE_CHECKING:
    from ..streams.samples import Sensor

# Long enough to disconnect an armband. libfreenect2 may take 4 s to close on macOS, and is killed instead.
CLOSE_WITHIN_S = 0.5
# A child that is stuck holding the interpreter's lock cannot see its parent go, so it ends itself after this.
STUCK_AFTER_S = 60.0
# One whole frame, so that it crosses in one read.
PIPE_BYTES = 1 << 19
# Starting Python costs far more than looking for a device, but a library may remember having found none.
LOOKS_PER_PROCESS = 30

_TABLE = "DOWNBOW_DRIVER_TABLE"
# Shows that the driver is waiting and not hung.
_WAITING = Notice("")


class Child:
    """Stands in for an isolated driver in its supervisor's thread."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._process: subprocess.Popen[bytes] | None = None
        self._received = Inbox()
        self._looks = 0

    @property
    def running(self) -> bool:
        return self._process is not None

    def readings(self, sensor: "Sensor") -> Readings:
        if self._looks >= LOOKS_PER_PROCESS:
            self.close()
        process = self._process or self._spawn()
        self._looks += 1
        assert process.stdin
        with suppress(OSError):  # A dead child is reported by its output ending.
            os.write(process.stdin.fileno(), f"{sensor}\n".encode())
        delivered = reusable = False
        heard_s = time.monotonic()
        try:
            while True:
                reading = self._received.get(POLL_S)
                if isinstance(reading, DownbowError):
                    reusable = (self._driver.reopens or not delivered) and process.poll() is None
                    raise reading
                delivered = delivered or isinstance(reading, Measurement)
                heard_s = heard_s if reading is None else time.monotonic()
                if delivered and time.monotonic() - heard_s > self._driver.patience.hung_s:
                    raise DownbowError("Its driver hung, and is being restarted.")
                yield None if reading == _WAITING else reading
        finally:
            if not reusable:
                if delivered and time.monotonic() - heard_s > CLOSE_WITHIN_S:
                    process.kill()
                self.close()

    def close(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            with suppress(OSError):
                process.stdin.close()
            try:
                process.wait(CLOSE_WITHIN_S)
            except subprocess.TimeoutExpired:
                process.kill()
                # A process inside a stuck USB call cannot die until the call returns.
                with suppress(subprocess.TimeoutExpired):
                    process.wait(CLOSE_WITHIN_S)

    def _spawn(self) -> subprocess.Popen[bytes]:
        kind = type(self._driver)
        self._process = subprocess.Popen(
            # -P keeps files in the working folder from being imported in place of a library.
            [sys.executable, "-P", "-m", __name__, kind.__module__, kind.__name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pipesize=PIPE_BYTES,
            # The table may hold a camera's password, and any user can read a command line.
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1", _TABLE: self._driver.model_dump_json(round_trip=True)},
            # Ctrl-C is for the daemon, which then closes its sensors in order.
            # Not a new session, which Linux would schedule as an equal whatever its priority.
            process_group=0 if os.name == "posix" else None,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._received, self._looks = Inbox(), 0
        threading.Thread(target=_receive, args=(self._process, self._received), daemon=True).start()
        return self._process


def _receive(process: subprocess.Popen[bytes], received: Inbox) -> None:
    assert process.stdout and process.stderr
    last_words: deque[tuple[float, bytes]] = deque(maxlen=1)
    listener = threading.Thread(target=_keep_last_line, args=(process.stderr, last_words), daemon=True)
    listener.start()
    with process.stdout:
        while (reading := wire.read(process.stdout, Reading)) is not None:
            reading = DownbowError(reading) if isinstance(reading, str) else reading
            received.put(reading, type(reading), limit=8 if isinstance(reading, Depth | Sight) else 256)
    code = process.wait()
    listener.join(POLL_S)
    recent = (line for said_s, line in last_words.copy() if time.monotonic() - said_s < 1)
    said = "".join(f": {line.decode(errors='replace').strip()}" for line in recent)
    how = f"signal {-code}" if code < 0 else f"exit status {code}"
    received.put(
        DownbowError(f"Its driver crashed ({how}{said}). If this goes on, check the device's cable and power.")
    )


def _keep_last_line(pipe: IO[bytes], last: deque[tuple[float, bytes]]) -> None:
    with pipe:
        last.extend((time.monotonic(), line) for line in iter(lambda: pipe.readline(300), b"") if line.strip())


def _write(pipe: IO[bytes], message: Reading | str) -> None:
    pipe.write(wire.encode(message))
    pipe.flush()


def _serve(driver: Driver) -> None:
    # Libraries print, from Python and from C, so the readings get a descriptor of their own.
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    requests, stopping = Inbox(), threading.Event()

    def follow_parent() -> None:
        while line := os.read(0, 16):
            requests.put(line.decode().strip())
        stopping.set()
        requests.put(None)
        time.sleep(CLOSE_WITHIN_S)
        os._exit(0)

    def prove_unstuck() -> None:
        while True:
            faulthandler.dump_traceback_later(STUCK_AFTER_S, exit=True)
            time.sleep(STUCK_AFTER_S / 4)

    for task in (follow_parent, prove_unstuck):
        threading.Thread(target=task, daemon=True).start()
    waited_s = 0.0
    while not stopping.is_set():
        if sensor := requests.get(STUCK_AFTER_S):
            try:
                with closing(driver.readings(sensor)) as readings:
                    for reading in readings:
                        if stopping.is_set():
                            break
                        if reading is not None:
                            _write(pipe, reading)
                        elif time.monotonic() - waited_s >= POLL_S:
                            waited_s = time.monotonic()
                            _write(pipe, _WAITING)
            except Exception as error:
                with suppress(OSError):
                    _write(pipe, explain(error))
    # A library's own threads and finalisers could hold up an ordinary exit.
    os._exit(0)


if __name__ == "__main__":
    module, name = sys.argv[1:]
    _serve(getattr(importlib.import_module(module), name).model_validate_json(os.environ.pop(_TABLE)))
