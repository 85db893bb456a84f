"""The scene, switches and recording, kept on disk so that a show can go on after a crash. A clean stop forgets them."""

import json
import logging
import os
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ...drivers.throttle import ThrottledLog
from ...streams.atomic import atomic
from ..runtime.engine import State
from .instance_lock import state_file

log = logging.getLogger(__name__)
FORMAT = 1
# The file's time says when the show was last alive.
_TOUCH_S = 1.0


class CrashState:
    """Its thread starts at the first change, so a show that is never armed keeps no state."""

    def __init__(self, show: Path) -> None:
        self._path = state_file(show, ".json")
        self._state: State | None = None
        self._wake, self._closing = threading.Event(), False
        self._thread: threading.Thread | None = None

    def recall(self, within_s: float) -> State | None:
        try:
            age_s = time.time() - self._path.stat().st_mtime
            stored = json.loads(self._path.read_bytes())
            if stored["format"] == FORMAT and -_TOUCH_S < age_s < within_s and within_s:
                switches = tuple(name for name in ("arm", "hold", "panic") if name in stored["switches"])
                return State(str(stored["scene"]), switches, stored.get("recording"))
            log.info("The last run did not stop cleanly, but that was %.0f s ago, so this one starts disarmed.", age_s)
            self._path.unlink()
        except FileNotFoundError:
            pass
        except (OSError, ValueError, KeyError, TypeError) as error:
            log.warning("Starting disarmed: %s is damaged (%s).", self._path, error)
        return None

    def keep(self, state: State) -> None:
        """Returns at once."""
        self._state = state
        self._wake.set()
        if self._thread is None:
            self._thread = threading.Thread(target=self._run, name="crash state", daemon=True)
            self._thread.start()

    def forget(self) -> None:
        self._closing = True
        self._wake.set()
        if self._thread:
            self._thread.join(2.0)
        with suppress(OSError):
            self._path.unlink(missing_ok=True)

    def _run(self) -> None:
        written, warnings = None, ThrottledLog(log, every_s=600.0)
        while not self._closing:
            self._wake.clear()
            state = self._state
            try:
                if state and state != written:
                    with atomic(self._path) as draft:
                        draft.write_text(json.dumps({"format": FORMAT, **asdict(state)}), encoding="utf-8")
                    written = state
                os.utime(self._path)
            except OSError as error:
                written = None  # The file is left to grow old, so that a stale state is not resumed for long.
                warnings.warning("write", "Cannot write %s (%s), so a crash will disarm the show.", self._path, error)
            self._wake.wait(_TOUCH_S)
