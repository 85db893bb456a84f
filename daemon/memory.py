"""The scene, switches and recording, kept on disk so that a show can go on after a crash. A clean stop forgets them."""

import hashlib
import json
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_state_path

from ..drivers.throttle import ThrottledLog
from ..streams.atomic import atomic
from ..streams.errors import DownbowError
from .engine import State

log = logging.getLogger(__name__)
FORMAT = 1
# The file's time says when the show was last alive.
_TOUCH_S = 1.0


class Memory:
    """Its thread starts at the first change, so a show that is never armed keeps no state."""

    def __init__(self, show: Path) -> None:
        # systemd names the one folder that the service may write in.
        folder = Path(os.environ.get("STATE_DIRECTORY", "").split(os.pathsep)[0] or user_state_path("downbow", False))
        self._path = folder / f"{hashlib.sha256(os.fsencode(show.resolve())).hexdigest()[:16]}.json"
        self._show = show
        self._state: State | None = None
        self._lock: BinaryIO | None = None
        self._wake, self._closing = threading.Event(), False
        self._thread: threading.Thread | None = None

    def require_alone(self) -> None:
        """Two runs of one show would fight over its rig. Where no lock can be made, that cannot be told."""
        try:
            self._claim()
        except BlockingIOError:
            raise DownbowError(
                f"{self._show} is already running, or in use with --rig. Stop that first, as both would drive its rig."
            ) from None
        except OSError:
            pass

    @contextmanager
    def borrowing_rig(self) -> Iterator[None]:
        """For a command with `--rig`. It cannot run beside the show, and leaves the show's state as it is."""
        self.require_alone()
        with self._lock or nullcontext():
            yield

    def recall(self, within_s: float) -> State | None:
        try:
            age_s = time.time() - self._path.stat().st_mtime
            self._claim()  # A show that is still running has not crashed.
            stored = json.loads(self._path.read_bytes())
            if stored["format"] == FORMAT and -_TOUCH_S < age_s < within_s and within_s:
                switches = tuple(name for name in ("arm", "hold", "panic") if name in stored["switches"])
                return State(str(stored["scene"]), switches, stored.get("recording"))
            log.info("The last run did not stop cleanly, but that was %.0f s ago, so this one starts disarmed.", age_s)
            self._path.unlink()
        except FileNotFoundError:
            pass
        except (OSError, ValueError, KeyError, TypeError) as error:
            log.warning("Starting disarmed: %s is damaged, or this show is already running (%s).", self._path, error)
        return None

    def keep(self, state: State) -> None:
        """Returns at once."""
        self._state = state
        self._wake.set()
        if self._thread is None:
            self._thread = threading.Thread(target=self._run, name="memory", daemon=True)
            self._thread.start()

    def forget(self) -> None:
        self._closing = True
        self._wake.set()
        if self._thread:
            self._thread.join(2.0)
        if self._lock:
            with suppress(OSError):
                self._path.unlink(missing_ok=True)
                self._lock.close()
                self._path.with_suffix(".lock").unlink()

    def _claim(self) -> None:
        """The system lets go of the lock when this process dies."""
        if self._lock:
            return
        self._path.parent.mkdir(parents=True, exist_ok=True)
        lock = self._path.with_suffix(".lock").open("ab")
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            lock.close()
            if sys.platform == "win32":  # It calls a lock that is taken a lack of permission.
                raise BlockingIOError from error
            raise
        self._lock = lock

    def _run(self) -> None:
        written, warnings = None, ThrottledLog(log, every_s=600.0)
        while not self._closing:
            self._wake.clear()
            state = self._state
            try:
                self._claim()
                if state and state != written:
                    with atomic(self._path) as draft:
                        draft.write_text(json.dumps({"format": FORMAT, **asdict(state)}), encoding="utf-8")
                    written = state
                os.utime(self._path)
            except OSError as error:
                written = None  # The file is left to grow old, so that a stale state is not resumed for long.
                warnings.warning("write", "Cannot write %s (%s), so a crash will disarm the show.", self._path, error)
            self._wake.wait(_TOUCH_S)
