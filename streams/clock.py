"""Capture times on the host's clock, for samples that arrive late by varying amounts.

A sample can be delayed but never hastened, so the promptest recent arrivals show where the sensor's own timeline lies.
Both clocks here follow that lower edge. They use only the past, never run backwards, and never run ahead of arrival.
"""

import math
from collections import deque
from collections.abc import Iterable
from itertools import pairwise
from statistics import median

import numpy as np
from numpy.typing import ArrayLike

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
# Samples that arrive closer together than this came in one rush.
RUSH_S = 0.002
# Losses are believed between these shares. With more, it cannot be told from a burst that is delivered slowly.
LEAST_LOSS, MOST_LOSS = 0.03, 0.6
LOSS_MEMORY_S, LOSS_REVIEW_S = 5.0, 0.25
# Windows wakes a sender every 15.6 ms, which also gives single and double waits.
COARSEST_TIMER_S = 0.016
# On a link that loses samples, a wait of up to this is a loss. A longer one may be a hold-up, with a rush to follow.
LONGEST_LOSS_S = 0.13
# Lag that lasts is a loss if it is above this, which is more than a radio's jitter.
JITTER_S = 0.08


def period_under_loss(times_s: ArrayLike) -> float | None:
    """The sensor's own period, if these arrival times show that some of its samples are missing.

    Waits then last a whole number of periods, and the long ones are not made up for by short ones.
    """
    times_s = np.asarray(times_s, float)
    waits_s = np.diff(times_s)
    if (
        len(apart_s := waits_s[waits_s > RUSH_S]) < max(20, 0.6 * len(waits_s))
        or times_s[-1] - times_s[0] < 4 * LOSS_REVIEW_S
    ):
        return None
    period_s = float(np.percentile(apart_s, 35, method="lower"))
    for _ in range(3):
        period_s = float(apart_s[np.abs(apart_s / period_s - 1) < 0.5].mean())
    # The promptest sample of each short stretch. The last stretch may end in the middle of a rush.
    starts = np.flatnonzero(np.diff(times_s // LOSS_REVIEW_S, prepend=-np.inf))
    lags_s = times_s - waits_s.mean() * np.arange(len(times_s))
    prompt = np.array([start + lags_s[start:end].argmin() for start, end in pairwise(starts)])
    counts, spans_s = np.diff(prompt), np.diff(times_s[prompt])
    if len(counts) < 2 or not LEAST_LOSS < 1 - period_s * counts.sum() / spans_s.sum() < MOST_LOSS:
        return None
    whole = np.mean(np.abs(apart_s / period_s - np.round(apart_s / period_s)) < 0.25)
    # Delays and coarse timers leave the promptest samples at an even pace. Losses make them jump.
    jumps = np.sum(np.abs(spans_s - counts * np.median(spans_s / counts)) > max(0.8 * period_s, COARSEST_TIMER_S))
    if period_s < COARSEST_TIMER_S:  # Ordinary jitter blurs so short a period.
        return period_s if jumps > 1 else None
    return period_s if whole > (0.55 if jumps > 1 else 0.9) else None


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
        self.time_s = self._window_start_s = -math.inf
        self._least_lag_s = self._debt_s = 0.0

    def restart(self, arrival_s: float) -> float:
        self.pace.interrupt()
        self.arrival_s = self.time_s = self._window_start_s = max(arrival_s, self.arrival_s)
        self._least_lag_s = self._debt_s = 0.0
        return self.time_s

    def move_to(self, time_s: float) -> float:
        """Put the latest sample elsewhere, and owe nothing."""
        self.time_s, self._least_lag_s, self._debt_s = time_s, 0.0, 0.0
        return time_s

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
        self.time_s = min(self.time_s + step_s + paid_s, arrival_s)
        lag_s = arrival_s - self.time_s
        self._debt_s = min(self._debt_s - paid_s, lag_s)
        self._least_lag_s = min(self._least_lag_s, lag_s - self._debt_s)
        return self.time_s


class EvenClock:
    """Evenly spaced times for a sensor that sends no timestamps. The rate is measured, starting from `rate_hz`.

    Samples that were held up fill the wait before them. Samples that were lost leave a gap.
    """

    def __init__(self, rate_hz: float | None = None) -> None:
        # A short window, because a lost sample or two look like lag and there is no other sign of them.
        self._timeline = _Timeline(1 / rate_hz if rate_hz else None, window_s=0.4)
        self._arrivals_s: deque[float] = deque(maxlen=1000)
        self._reviewed_s = -math.inf
        self._lossy_period_s: float | None = None
        self._lag_at_pause_s = 0.0

    def stamp(self, arrival_s: float) -> float:
        timeline = self._timeline
        arrival_s = max(arrival_s, timeline.arrival_s)
        wait_s = arrival_s - timeline.arrival_s
        if wait_s > LOST_AFTER_S:
            self._arrivals_s.clear()
            self._lag_at_pause_s = 0.0
            return timeline.restart(arrival_s)
        self._arrivals_s.append(arrival_s)
        if arrival_s - self._reviewed_s >= LOSS_REVIEW_S:
            while arrival_s - self._arrivals_s[0] > LOSS_MEMORY_S:
                self._arrivals_s.popleft()
            self._reviewed_s, self._lossy_period_s = arrival_s, period_under_loss(self._arrivals_s)
        if (period_s := self._lossy_period_s or timeline.pace.unit_s) and wait_s >= period_s / 2:
            self._skip_lost_samples(period_s)
        last_s = timeline.time_s
        time_s = timeline.advance(1.0, arrival_s)
        if (period_s := self._lossy_period_s) and arrival_s - last_s <= LONGEST_LOSS_S:
            # Whole periods, rounded down more readily than up because delay only adds. The rest is followed slowly.
            due_s = last_s + period_s * max(1, math.floor((arrival_s - last_s) / period_s + 0.3))
            return timeline.move_to(min(arrival_s, due_s + (arrival_s - due_s) / 8))
        return time_s

    def _skip_lost_samples(self, period_s: float) -> None:
        """At a pause, nothing more is waiting to be delivered. Lag that outlasts two pauses will not be made up."""
        timeline = self._timeline
        before_s, lag_s = self._lag_at_pause_s, timeline.arrival_s - timeline.time_s
        if min(before_s, lag_s) > JITTER_S and abs(lag_s - before_s) < period_s / 2:
            timeline.move_to(timeline.time_s + min(before_s, lag_s))
        self._lag_at_pause_s = timeline.arrival_s - timeline.time_s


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
