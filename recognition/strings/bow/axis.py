"""Finds the axis about which bowing turns the forearm, however the band is rolled.

The axis lies across the forearm, so it is a direction in the band's y-z plane. It is held as the complex number
y + zj: squaring one makes opposite directions equal, so the mean square of the rotation points at twice the axis.
"""

import cmath
import math

from .smoothing import share

SEARCHING_MEMORY_S = 0.7
FOLLOWING_MEMORY_S = 5.0  # many string crossings long
# Rotation counts by its square up to this speed and no more above it, so that a quick string crossing cannot
# outweigh a slow bow.
FULL_WEIGHT_DPS = 25.0


def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


class Axis:
    def __init__(self, start: complex) -> None:
        self.vector = start
        """Of unit length. It never jumps to its opposite, but which end is a down bow is decided elsewhere."""
        self._mean_square = 0j

    def push(self, across_dps: complex, elapsed_s: float, bowing: bool) -> None:
        weighted = across_dps / max(abs(across_dps), FULL_WEIGHT_DPS)
        step = share(elapsed_s, FOLLOWING_MEMORY_S if bowing else SEARCHING_MEMORY_S)
        self._mean_square += step * (weighted * weighted - self._mean_square)
        if abs(self._mean_square) > 1e-9:
            root = cmath.sqrt(self._mean_square / abs(self._mean_square))
            self.vector = root if dot(root, self.vector) >= 0 else -root

    def expect(self, vector: complex, sure: bool) -> None:
        """Forget how the arm got here, and start from this axis."""
        self.vector = vector / math.copysign(abs(vector), dot(vector, self.vector))
        self._mean_square = (0.5 if sure else 0.1) * self.vector**2
