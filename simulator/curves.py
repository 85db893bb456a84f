"""Smooth signals on the simulator's time grid."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.floating]
Rng = np.random.Generator
Range = tuple[float, float]

# Central differences at this rate lose under 5% of the fastest tremolo (8.5 Hz).
RATE_HZ = 100.0


def steps(seconds: float) -> int:
    return round(seconds * RATE_HZ)


def seeded(seed: int, *stream: int) -> Rng:
    """Streams with different numbers are independent."""
    return np.random.default_rng([seed % 2**64, *stream])


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def ease(phase: ArrayLike) -> Array:
    """The minimum-jerk step from 0 to 1, which is how people move a limb from one place to another."""
    x = np.clip(np.asarray(phase, dtype=np.float64), 0.0, 1.0)
    return x * x * x * (10.0 + x * (6.0 * x - 15.0))


def wander(rng: Rng, count: int, hz: float, columns: int = 1) -> Array:
    """(count, columns) of smooth noise with unit spread and little power above `hz`: a random cubic B-spline."""
    position = np.arange(count) * (2.0 * hz / RATE_HZ) + rng.random()
    index = position.astype(np.intp)
    x = (position - index)[:, None]
    knots = rng.standard_normal((index[-1] + 4, columns)) * (1.44 / 6.0)
    a, b, c, d = (knots[k : len(knots) - 3 + k] for k in range(4))
    cubic, square, linear, constant = d - a + 3 * (b - c), 3 * (a + c) - 6 * b, 3 * (c - a), a + 4 * b + c
    return ((cubic[index] * x + square[index]) * x + linear[index]) * x + constant[index]


def smooth(signal: Array, sigma_s: float) -> Array:
    """A Gaussian blur of a one-dimensional signal."""
    half = max(1, steps(4.0 * sigma_s))
    kernel = np.exp(-0.5 * (np.arange(-half, half + 1) / (sigma_s * RATE_HZ)) ** 2)
    padded = np.concatenate([np.full(half, signal[0]), signal, np.full(half, signal[-1])])
    return np.convolve(padded, kernel / kernel.sum(), "valid")


def resonate(drive: Array, hz: float, damping: float) -> Array:
    """The response of a damped spring, with unit gain at rest, to each column of `drive`."""
    omega = 2.0 * np.pi * hz
    time_s = np.arange(steps(6.0 / (damping * omega)) + 2) / RATE_HZ
    kernel = np.exp(-damping * omega * time_s) * np.sin(omega * np.sqrt(1.0 - damping**2) * time_s)
    kernel /= kernel.sum()
    return np.stack([np.convolve(column - column[0], kernel)[: len(column)] + column[0] for column in drive.T], 1)


def rate_of(signal: Array) -> Array:
    return np.asarray(np.gradient(signal, 1.0 / RATE_HZ, axis=0))


def acceleration_of(signal: Array) -> Array:
    inner = np.diff(signal, 2, axis=0) * RATE_HZ**2
    return np.concatenate([inner[:1], inner, inner[-1:]])


def sample(signal: Array, time_s: Array) -> Array:
    """The rows of `signal` at the given times."""
    position = np.clip(time_s * RATE_HZ, 0.0, len(signal) - 1.0)
    index = np.minimum(position.astype(np.intp), len(signal) - 2)
    return signal[index] + (signal[index + 1] - signal[index]) * (position - index)[:, None]


class Moves:
    """One quantity that is sent from target to target; moves that overlap add up, as a limb's do."""

    def __init__(self, count: int, start: float) -> None:
        self.target = start
        self._start = start
        self._change = np.zeros(count)

    def to(self, target: float, start_s: float, seconds: float, skew: float = 1.0) -> None:
        """A `skew` under 1 puts the peak speed early, and one over 1 puts it late."""
        first = max(0, steps(start_s))
        span = self._change[first : first + steps(seconds) + 1]
        path = ease((np.arange(len(span) + 1) / (seconds * RATE_HZ)) ** skew)
        span += (target - self.target) * (path[1:] - path[:-1])
        self.target = target

    def curve(self) -> Array:
        return self._start + np.cumsum(self._change)
