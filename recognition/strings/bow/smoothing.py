"""Exponential smoothing that means the same at any sample rate."""

import math


def share(elapsed_s: float, memory_s: float) -> float:
    """How far a running mean that remembers `memory_s` moves toward a reading that stands for `elapsed_s`."""
    return 1.0 - math.exp(-elapsed_s / memory_s)


class Mean:
    """The plain mean of the readings so far, until they outlast `memory_s`; from then on the old ones fade."""

    def __init__(self, memory_s: float) -> None:
        self._memory_s = memory_s
        self.value = self.age_s = 0.0

    def push(self, reading: float, elapsed_s: float) -> float:
        self.age_s += elapsed_s
        self.value += (reading - self.value) * elapsed_s / min(self.age_s, self._memory_s + elapsed_s)
        return self.value
