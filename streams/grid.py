"""Puts a stream of any rate and regularity onto evenly spaced times, using only the past."""

import math

import numpy as np

from .liveness import LOST_AFTER_S
from .samples import Floats

# A reading this close to a grid time, in periods, is used as it is: no blur, and no wait for the next reading.
SNAP = 0.2


class Grid:
    """Slower streams and short gaps are interpolated; faster streams are averaged, so that they do not alias.

    Grid times are on the session clock, so streams stay aligned however their own clocks drift. A repeated reading is
    a radio freeze and is bridged like a gap. After a long gap the grid begins again.
    """

    def __init__(self, rate_hz: float) -> None:
        self._period_s = 1.0 / rate_hz
        self._last_s = -math.inf
        self._last: Floats = np.empty(0)
        self._sum, self._count = self._last, 0
        self._origin_s, self._next = 0.0, 0

    @property
    def time_s(self) -> float:
        """The time of the newest row given out."""
        return self._origin_s + (self._next - 1) * self._period_s

    def push(self, time_s: float, reading: Floats) -> tuple[list[Floats], bool]:
        """The rows that this reading completes, and whether the grid has begun again with it."""
        gap_s = time_s - self._last_s
        if gap_s <= 0 or reading.tobytes() == self._last.tobytes():
            return [], False
        before, self._last, self._last_s = self._last, reading, time_s
        if gap_s > LOST_AFTER_S + self._period_s:
            self._origin_s, self._next, self._count = time_s, 1, 0
            return [reading], True

        self._sum = self._sum + reading if self._count else reading
        self._count += 1
        rows: list[Floats] = []
        while (age_s := time_s - self.time_s - self._period_s) >= -SNAP * self._period_s:
            if self._count > 1 and gap_s < 0.7 * self._period_s:
                rows.append(self._sum / self._count)
            elif age_s <= SNAP * self._period_s:
                rows.append(reading)
            else:
                rows.append(reading + (before - reading) * min(age_s / gap_s, 1.0))
            self._next, self._count = self._next + 1, 0
        return rows, False
