"""Exponential smoothing that means the same at any sample rate."""

import math


def share(elapsed_s: float, memory_s: float) -> float:
    """How far a running mean that remembers `memory_s` moves toward a reading that stands for `elapsed_s`."""
    return 1.0 - math.exp(-elapsed_s / memory_s)
