"""Capture times on the host's clock, for samples that arrive late by varying amounts.

A sample can be delayed but never hastened, so the promptest recent arrivals show where the sensor's own timeline lies.
Both clocks here follow that lower edge. They use only the past, never run backwards, and never run ahead of arrival.
"""

import math
from collections import deque
from collections.abc import Iterable
from statistics import median

from .liveness import LOST_AFTER_S

# The pace is the median over stretches of about 0.8 s within the last 5 s, so one gap or burst does not move it.
MARK_EVERY_S = 0.1
MARKS = 50
MARKS_PER_STRETCH = 8
# Crystals are within 0.01% of their rating, and jitter moves the measured pace by about 1%.
PACE_TOLERANCE = 0.03
# While the timeline catches up, no step is stretched by more than this share, unless it is hopelessly behind.
CATCH_UP = 0.25
HOPELESS_S = LOST_AFTER_S


class _Pace:
    """Host seconds per unit of the sensor's own count."""

    def __init__(self, nominal_s: float | None) -> None:
        self._nominal_s = nominal_s
        self._marks: deque[tuple[float, float]] = deque(maxlen=MARKS)
        self._count = 0.0
        self._arrival_s = -math.inf
        self.unit_s = nominal_s

    def see(self, step: float, arrival_s: float) -> None:
        # The sample before a pause ends a burst, and so is the one that was least delayed.
        wait_s = arrival_s - self._arrival_s
        since_mark_s = self._arrival_s - self._marks[-1][1] if self._marks else math.inf
        paused = wait_s >= step * (self.unit_s or MARK_EVERY_S / 20) / 2
        if wait_s < math.inf and since_mark_s >= MARK_EVERY_S and (paused or since_mark_s >= 2 * MARK_EVERY_S):
            self._marks.append((self._count, self._arrival_s))
            self._measure()
        self._count += step
        self._arrival_s = arrival_s

    def interrupt(self) -> None:
        self._marks.clear()
        self._arrival_s = -math.inf

    def _measure(self) -> None:
        marks = list(self._marks)
        if self._nominal_s is not None and len(marks) < 3 * MARKS_PER_STRETCH:
            return
        stretch = min(MARKS_PER_STRETCH, max(1, len(marks) // 2))
        pairs = zip(marks, marks[stretch:], strict=False)
        paces = [(end_s - start_s) / (end - start) for (start, start_s), (end, end_s) in pairs if end > start]
        if paces:
            measured_s = median(paces)
            as_rated = self._nominal_s is not None and abs(measured_s / self._nominal_s - 1) <= PACE_TOLERANCE
            self.unit_s = self._nominal_s if as_rated else measured_s


class _Timeline:
    """Advances by the sensor's steps. Lag that not one sample of a whole window escaped is paid off."""

    def __init__(self, nominal_s: float | None, window_s: float) -> None:
        self._nominal_s = nominal_s
        self.pace = _Pace(nominal_s)
        self.arrival_s = -math.inf
        self._window_s = window_s
        self._time_s = self._window_start_s = -math.inf
        self._least_lag_s = self._debt_s = 0.0

    def restart(self, arrival_s: float) -> float:
        self.pace.interrupt()
        self.arrival_s = self._time_s = self._window_start_s = max(arrival_s, self.arrival_s)
        self._least_lag_s = self._debt_s = 0.0
        return self._time_s

    def advance(self, step: float, arrival_s: float) -> float:
        self.arrival_s = arrival_s = max(arrival_s, self.arrival_s)
        self.pace.see(step, arrival_s)
        if arrival_s - self._window_start_s >= self._window_s:
            self._debt_s += self._least_lag_s
            self._window_start_s, self._least_lag_s = arrival_s, math.inf
            if self._debt_s > HOPELESS_S:
                self.pace = _Pace(self._nominal_s)
        step_s = math.inf if self.pace.unit_s is None else step * self.pace.unit_s
        paid_s = self._debt_s if self._debt_s > HOPELESS_S else min(self._debt_s / 4, CATCH_UP * step_s)
        self._time_s = min(self._time_s + step_s + paid_s, arrival_s)
        lag_s = arrival_s - self._time_s
        self._debt_s = min(self._debt_s - paid_s, lag_s)
        self._least_lag_s = min(self._least_lag_s, lag_s - self._debt_s)
        return self._time_s


class EvenClock:
    """Evenly spaced times for a sensor that sends no timestamps. The rate is measured, starting from `rate_hz`."""

    def __init__(self, rate_hz: float | None = None) -> None:
        # A short window, because lost samples look like lag and there is no other sign of them.
        self._timeline = _Timeline(1 / rate_hz if rate_hz else None, window_s=0.4)

    def stamp(self, arrival_s: float) -> float:
        if arrival_s - self._timeline.arrival_s > LOST_AFTER_S:
            return self._timeline.restart(arrival_s)
        return self._timeline.advance(1.0, arrival_s)


class DeviceClock:
    """Host times for a sensor's own timestamps, which may drift, start again, or wrap round every `wrap_s`."""

    def __init__(self, wrap_s: float | None = None) -> None:
        self._timeline = _Timeline(1.0, window_s=1.0)
        self._wrap_s = wrap_s
        self._device_s = math.nan

    @property
    def speed(self) -> float:
        """Device seconds per host second. It is exactly 1 unless the device's ticks are not as documented."""
        return 1 / (self._timeline.pace.unit_s or 1.0)

    def stamp(self, device_s: float, arrival_s: float) -> float:
        step_s, self._device_s = device_s - self._device_s, device_s
        if self._wrap_s and step_s < -self._wrap_s / 2:
            step_s += self._wrap_s
        if not 0 < step_s < math.inf:
            return self._timeline.restart(arrival_s)
        return self._timeline.advance(step_s, arrival_s)


def even_times(arrivals_s: Iterable[float], rate_hz: float | None = None) -> list[float]:
    """The times that a live `EvenClock` would have given to samples logged on arrival."""
    clock = EvenClock(rate_hz)
    return [clock.stamp(arrival_s) for arrival_s in arrivals_s]
