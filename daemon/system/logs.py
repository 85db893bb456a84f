"""Log lines for a terminal or the journal. They are written by a thread, since a full pipe would stall the engine."""

import logging
import os
import queue
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ...drivers.throttle import Allowance

# Each source of messages limits its own. This is the net beneath them, well under journald's 10,000 in 30 s.
_LINES_PER_S, _BURST = 5, 200
_SYSLOG_PRIORITY = {logging.CRITICAL: 2, logging.ERROR: 3, logging.WARNING: 4, logging.INFO: 6}


class _BackgroundHandler(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._journal = _stderr_is_the_journal()
        # One for each level, so that chatter cannot crowd out a warning.
        self._allowances: dict[int, Allowance] = defaultdict(lambda: Allowance(_LINES_PER_S, _BURST))
        self._left_out = 0
        self._lines: queue.Queue[str | None] = queue.Queue(4 * _BURST)
        self._thread = threading.Thread(target=self._write, name="log", daemon=True)
        self._thread.start()

    def emit(self, record: logging.LogRecord) -> None:
        if self._lines.full() or not self._allowances[record.levelno].take(time.monotonic()):
            self._left_out += 1
            return
        text = self.format(record) + (f" ({self._left_out} other lines were left out)" if self._left_out else "")
        self._left_out = 0
        if self._journal:  # It adds the time, and takes the priority from the start of each line.
            opening = f"<{_SYSLOG_PRIORITY.get(record.levelno, 7)}>"
        else:
            level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
            opening = time.strftime("%H:%M:%S ") + level
        self._lines.put_nowait("".join(f"{opening}{line}\n" for line in text.splitlines()))

    def close(self) -> None:
        with suppress(queue.Full):
            self._lines.put_nowait(None)
        self._thread.join(1.0)
        super().close()

    def _write(self) -> None:
        for text in iter(self._lines.get, None):
            # With no terminal, or one that has been closed, the show goes on. Writing past sys.stderr's buffer
            # means that a stuck write holds no lock that the interpreter needs in order to exit.
            with suppress(OSError):
                os.write(2, text.encode(getattr(sys.stderr, "encoding", None) or "utf-8", "backslashreplace"))


def _stderr_is_the_journal() -> bool:
    try:
        status = os.fstat(2)
    except OSError:
        return False
    return os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"


@contextmanager
def background_log() -> Iterator[None]:
    handler, logger = _BackgroundHandler(), logging.getLogger("downbow")
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        handler.close()
