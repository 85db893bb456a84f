"""Requests from the operating system. A handler only sets a flag, since it may interrupt code that holds a lock."""

import os
import signal
import sys
from types import FrameType


class OsSignals:
    def __init__(self) -> None:
        self.stop = False
        self.reload = False
        self._had_terminal = sys.stderr is not None and sys.stderr.isatty()
        for name in ("SIGINT", "SIGTERM", "SIGBREAK"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), self._on_stop)
        if hasattr(signal, "SIGHUP"):
            signal.signal(signal.SIGHUP, self._on_hangup)

    def _on_stop(self, number: int, frame: FrameType | None) -> None:
        self.stop = True

    def _on_hangup(self, number: int, frame: FrameType | None) -> None:
        # A closed window also sends SIGHUP, and must not leave an unseen show running and holding the ports.
        if self._had_terminal and not os.isatty(2):
            self.stop = True
        else:
            self.reload = True
