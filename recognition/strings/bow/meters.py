"""The continuous values: energy, speed and rate."""

import math
from collections import deque

from ...front_end import SignalValue
from ..signals import ENERGY, RATE, SPEED
from .smoothing import share

ATTACK_S, RELEASE_S = 0.04, 0.3
SPEED_EVERY_S = 0.015  # every sample at 50 Hz, and no flood from a faster sensor
RATE_EVERY_S = 0.1
RATE_OVER_S = 1.5
SILENCE: list[SignalValue] = [(ENERGY, 0.0), (SPEED, 0.0), (RATE, 0.0)]


class Meters:
    """Speeds and efforts are shares of full scale."""

    def __init__(self) -> None:
        self._energy = 0.0
        self._changes_s: deque[float] = deque(maxlen=9)
        self._read_s = self._speed_s = self._rate_s = -math.inf

    def stroke(self, time_s: float) -> None:
        changes = self._changes_s
        changes.append(time_s)
        # Down and up bows often differ in length, so the latest pair is always kept.
        while len(changes) > 3 and time_s - changes[0] > RATE_OVER_S:
            changes.popleft()

    def read(self, time_s: float, speed: float, effort: float, bowing: bool) -> list[SignalValue]:
        if not bowing:
            speed = effort = 0.0
            self._changes_s.clear()
        elapsed_s, self._read_s = max(time_s - self._read_s, 0.0), time_s
        target = math.tanh(effort)
        self._energy += share(elapsed_s, ATTACK_S if target > self._energy else RELEASE_S) * (target - self._energy)
        messages: list[SignalValue] = [(ENERGY, self._energy if self._energy > 1e-3 else 0.0)]
        if time_s - self._speed_s >= SPEED_EVERY_S:
            self._speed_s = time_s
            messages.append((SPEED, max(-1.0, min(1.0, speed))))
        if time_s - self._rate_s >= RATE_EVERY_S - 1e-6:
            self._rate_s = time_s
            messages.append((RATE, self._rate(time_s)))
        return messages

    def _rate(self, time_s: float) -> float:
        changes = self._changes_s
        if len(changes) < 2:
            return 0.0
        length_s = (changes[-1] - changes[0]) / (len(changes) - 1)
        # A stroke that is clearly overdue slows the rate before it ends.
        return 1.0 / max(length_s, (time_s - changes[-1]) / 1.3, 0.02)
