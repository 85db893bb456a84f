"""Limits on how often something may happen, so that a flood costs little and cannot fill the journal."""

import logging
import time
from collections.abc import Callable, Hashable

REPEAT_AFTER_S = 10.0


class ThrottledLog:
    """Logs each kind of message at most once in `every_s`, with a count. Keys must come from a small fixed set."""

    def __init__(
        self, logger: logging.Logger, every_s: float = REPEAT_AFTER_S, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._logger, self._every_s, self._clock = logger, every_s, clock
        self._quiet: dict[Hashable, tuple[float, int]] = {}

    def log(self, level: int, key: Hashable, message: str, *args: object, error: Exception | None = None) -> None:
        now_s = self._clock()
        until_s, held = self._quiet.get(key, (now_s, 0))
        if now_s < until_s:
            self._quiet[key] = until_s, held + 1
            return
        self._quiet[key] = now_s + self._every_s, 0
        text = message % args if args else message
        self._logger.log(level, "%s", f"{text} ({held} more since the last report)" if held else text, exc_info=error)

    def warning(self, key: Hashable, message: str, *args: object) -> None:
        self.log(logging.WARNING, key, message, *args)

    def info(self, key: Hashable, message: str, *args: object) -> None:
        self.log(logging.INFO, key, message, *args)


class Allowance:
    """A token bucket: `burst` at once, and `per_s` a second in the long run."""

    def __init__(self, per_s: float, burst: float) -> None:
        self._per_s, self._burst = per_s, burst
        self._left, self._then_s = burst, 0.0

    def take(self, now_s: float) -> bool:
        self._left = min(self._burst, self._left + max(0.0, now_s - self._then_s) * self._per_s)
        self._then_s = now_s
        if self._left < 1:
            return False
        self._left -= 1
        return True
