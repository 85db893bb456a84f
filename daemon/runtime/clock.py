"""The one clock of a live run."""

import time
from collections.abc import Callable

Clock = Callable[[], float]
# A little longer than a 50 Hz sensor's step, so that ticks come only when samples do not.
TICK_S = 0.025


def start_clock() -> Clock:
    """Seconds since this call. `monotonic` would do, but on Windows it moves in steps of 16 ms."""
    origin_s = time.perf_counter()
    return lambda: time.perf_counter() - origin_s
